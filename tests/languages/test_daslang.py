import subprocess
from pathlib import Path

from languages.samples import where
from languages.story import LANGUAGES, tell
from support.replies import values
from support.sandbox import wait_until

DASLANG = LANGUAGES["daslang"]
# Nothing else can have taken it, in a network of our own.
USUAL_PORT = 10000


def test_the_story_in_stepping_mode(enclosed):
    start = DASLANG.install(enclosed.sandbox)
    tell(enclosed.agent, DASLANG, **start, adapter_config={"steppingDebugger": True})


def test_attach_by_port_read_every_scope_and_detach(enclosed):
    sandbox, agent, network = enclosed
    DASLANG.install(sandbox)
    argv = ["daslang", "--das-wait-debugger", "-no-optimization", DASLANG.source]
    with subprocess.Popen(
        network.command(argv), cwd=sandbox.workspace, env=sandbox.env, stdout=subprocess.PIPE
    ) as program:
        try:
            assert wait_until(lambda: listens(program))
            place = DASLANG.place("LOOP")
            stop = agent.call(
                "attach_to_process", port=USUAL_PORT, stop_on_entry=False, breakpoints=[place]
            )
            assert where(stop) == place
            found = {}
            for scope in agent.call("get_variables")["scopes"]:
                read = agent.call("get_variables", scope=scope)
                found |= values(read["variable"].get("children", []))
            assert found.items() >= {"prices": "[3, 5, 7]", "price": "3", "sales": "0"}.items()
            assert agent.call("get_variables", path="prices[2]")["variable"]["value"] == "7"
            assert agent.call("stop_debugging")["reason"] == "detached"
            assert b"total 15" in program.stdout.read()
        finally:
            program.kill()


def listens(program):
    return f":{USUAL_PORT:04X} " in Path(f"/proc/{program.pid}/net/tcp").read_text()
