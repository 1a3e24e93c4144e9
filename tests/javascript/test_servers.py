"""Dev servers: restarts, pauses, and the errors behind a 500."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

from languages.samples import where
from support.replies import values

EXPRESS = """\
const app = require("express")();
app.get("/:id", async ({ params }, response, next) =>
  find(params.id).then((it) => response.json(it), next));
app.use((error, request, response, next) => response.sendStatus(error.missing ? 404 : 500));
app.listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
"""
FASTIFY = """\
const app = require("fastify")();
app.get("/:id", async (request) => find(request.params.id));
app.listen({ port: process.env.PORT, host: "127.0.0.1" }, () => console.log("listening"));
"""
FIND = """\
async function find(id) {
  if (id === "gone") throw Object.assign(new Error("gone"), { missing: true, statusCode: 404 });
  if (id === "file") await require("node:fs/promises").readFile(`missing ${id}`);
  return new Shop().sell(id);
}
class Shop {
  #sold = 4;
  get #next() { return this.#sold + 1; }
  #times(n) { return this.#sold * n; }
  sell(id) { return id.customer.name + this.#times(this.#next); }
}
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def get(port):
    """Gives the status to come."""

    def status(path):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", path)
        with connection.getresponse() as response:
            connection.close()
            return response.status

    with ThreadPoolExecutor() as pool:
        yield lambda path: pool.submit(status, path)


def serve(agent, port, **start):
    agent.call(
        "start_debugging", env={"PORT": str(port)}, until_output="listening", timeout=50, **start
    )


@pytest.mark.parametrize(
    ("packages", "app"), [("older", EXPRESS), ("newer", FASTIFY)], ids=["express 4", "fastify"]
)
def test_a_500_stops_at_its_cause_and_a_404_does_not(
    sandbox, agent, project, port, get, packages, app
):
    project(packages=packages)
    sandbox.write("app.js", FIND + app)
    serve(agent, port, program="app.js")
    assert get("/gone").result() == 404
    answer = get("/7")
    stop = agent.call("wait_for_stop", timeout=50)
    assert (where(stop), stop["exception"]["request"]) == ("app.js:10", "GET /7")
    assert values(stop["locals"])["id"] == "'7'"
    private = agent.call("evaluate", expression="[this.#sold, this?.#next, this.#times(2)]")
    assert private["result"]["value"] == "[4, 5, 8]"
    assert "not set" in agent.fails("evaluate", expression="this.#sold = 1")
    assert "has no #other" in agent.fails("evaluate", expression="this.#other")
    agent.call("continue_execution", timeout=0)
    assert answer.result() == 500

    answer = get("/file")
    stop = agent.call("wait_for_stop", timeout=50)
    assert (where(stop), values(stop["locals"])["id"]) == ("app.js:3", "'file'")
    agent.call("continue_execution", timeout=0)
    assert answer.result() == 500


def test_breakpoints_survive_a_restart_by_tsx_watch(agent, project, port, get):
    store = project("cases/npm-run-dev") / "src/store.ts"
    serve(agent, port, command="npm run dev", breakpoints=["src/store.ts:19"])
    store.write_text(store.read_text().replace("cents: 990", "cents: 991"))
    agent.call("wait_for_stop", until_output="listening", fresh=True, timeout=50)
    answer = get("/orders/2")
    stop = agent.call("wait_for_stop", timeout=50)
    assert (stop["reason"], values(stop["locals"])["sum"]) == ("breakpoint", "991")
    stop = agent.call("continue_execution", timeout=50)
    assert (where(stop), stop["exception"]["request"]) == ("src/store.ts:19", "GET /orders/2")
    agent.call("continue_execution", timeout=0)
    assert answer.result() == 500


def test_a_pause_of_a_configuration_under_npm_and_nodemon_is_the_servers(agent, project, port, get):
    project("cases/npm-run-dev")
    serve(agent, port, configuration="mon")
    agent.call("pause_execution")
    answer = get("/orders/1")
    assert agent.call("wait_for_stop", timeout=50)["reason"] == "pause"
    script = agent.call("evaluate", expression="process.argv[1]")["result"]["value"]
    assert re.search(r"server\.ts'$", script) and not answer.done()
    agent.call("continue_execution", timeout=0)
    assert answer.result() == 200
