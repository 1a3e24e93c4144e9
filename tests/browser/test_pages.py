"""Pages in real Chromium."""

import json
import os
import subprocess
import sys

import pytest

from support import debuggers
from support.sandbox import wait_until

pytestmark = pytest.mark.xdist_group("browser")

VITE, FILES = "http://127.0.0.1:5173", "http://127.0.0.1:8001"
CART, IDLE = "web/src/Cart.tsx", "the page is idle"


def place(report):
    location = report["location"]
    return location["file"], location["line"], location["function"]


def variables(report):
    return {each["name"]: each["value"] for each in report["locals"]}


def printed(reply):
    return "\n".join(reply.get("output", []))


@pytest.fixture(scope="module")
def bundles(open_shop):
    """The folder of webpack's builds, by devtool."""
    sandbox = open_shop.sandbox
    build = ["node", "bundle.cjs", "source-map", "eval", "none"]
    subprocess.run(build, cwd=sandbox.workspace / "web", env=sandbox.env, check=True)
    return f"{FILES}/web/dist"


def test_a_click_stops_in_its_tsx_handler_and_continuing_stops_in_the_python_server(shop):
    server = shop.call(
        "start_debugging",
        program="server.py",
        args=["8000", "."],
        breakpoints=["server.py:14"],
        until_output="listening",
    )
    page = shop.call("start_debugging", url="127.0.0.1:5173", breakpoints=[f"{CART}:15"])
    assert (page["state"], page["reason"]) == ("running", IDLE)

    stop = shop.click("buy")["report"]
    assert place(stop) == (CART, 15, "buy")
    assert variables(stop)["order"] == "{item: 'tea', count: 3}"
    assert shop.evaluate("discount(order as Order)")["result"]["value"] == "10"
    assert place(shop.call("step", kind="into")) == ("web/src/prices.ts", 7, "discount")
    assert shop.call("step", kind="out")["returned"]["value"] == "10"

    stop = shop.call("continue_execution")
    assert (stop["session"], *place(stop)) == (server["session"], "server.py", 14, "do_POST")
    assert variables(stop)["order"] == "{'item': 'tea', 'count': 3}"

    shop.call("set_breakpoint", file=CART, line=18)
    stop = shop.call("continue_execution")
    assert (stop["session"], variables(stop)["bill"]) == (page["session"], "{total: 12}")
    assert shop.call("continue_execution")["reason"] == IDLE
    total = shop.evaluate("document.querySelector('output').textContent")
    assert total["result"]["value"] == "'10.8'"

    shop.call("remove_breakpoints", all=True)
    shop.call("set_breakpoint", file="server.py", line=14)
    assert shop.click("buy")["report"]["session"] == server["session"]
    after = shop.call("continue_execution", session=server["session"])
    assert after["reason"] == f"it has not stopped, and in {page['session']} {IDLE}"


def test_a_vue_component_its_errors_and_breakpoints_that_follow_its_edits(shop):
    till, main = "web/src/Till.vue", "web/src/till.ts"
    breakpoints = ["ring", f"{till}:22", f"{main}:5"]
    stop = shop.call("start_debugging", url=f"{VITE}/till.html", breakpoints=breakpoints)
    assert place(stop)[:2] == (main, 5)
    stop = shop.call("continue_execution")
    assert place(stop) == (till, 22, "shown")
    assert "Vue warn" not in printed(stop) + printed(shop.call("continue_execution"))

    assert printed(reply := shop.click("careful")) == "no receipt" and "report" not in reply
    stop = shop.click("refund")["report"]
    assert (place(stop), variables(stop)["receipt"]) == ((till, 12, "refund"), "null")
    assert shop.call("continue_execution")["reason"] == IDLE
    config = "document.getElementById('till').__vue_app__.config"
    shop.evaluate(f"{config}.errorHandler = () => console.log('handled')")
    assert printed(reply := shop.click("refund")) == "handled" and "report" not in reply
    shop.evaluate(f"{config}.errorHandler = undefined")
    # Its parent may handle it, so only Vue's own throw tells that it did not.
    stop = shop.click("open")["report"]
    assert "src/Drawer.vue:3 in open" in stop["exception"]["causes"][0]
    assert shop.call("continue_execution")["reason"] == IDLE

    def lengthen(file, line):
        text = (shop.sandbox.workspace / file).read_text()
        shop.sandbox.write(file, text.replace(line, f"// one\n// two\n// three\n{line}"))
        return shop.call("wait_for_stop")

    stop = lengthen(till, "const sum")  # a hot update
    assert place(stop) == (till, 25, "shown") and "location.reload()" in str(stop["notes"])
    shop.call("continue_execution")
    assert place(shop.click("ring")["report"]) == (till, 10, "ring")
    assert variables(shop.call("continue_execution"))["cents"] == "4"
    shop.call("continue_execution")
    assert place(lengthen(main, "const app"))[:2] == (main, 8)  # a reload
    assert place(shop.call("continue_execution")) == (till, 25, "shown")
    listed = shop.call("list_breakpoints")["breakpoints"]
    assert [(it["verified"], it.get("moved_to")) for it in listed] == [(True, None)] * 3
    for _ in range(2):
        assert '"verified": true' in json.dumps(shop.call("set_breakpoint", file=main, line=7))


def test_errors_beneath_react_stop_unless_something_handles_them(shop):
    shop.call("start_debugging", url=VITE)
    for button, handled_with in (("careful", "no coupon"), ("guarded", "error boundary")):
        reply = shop.click(button)
        assert "report" not in reply and handled_with in printed(reply)
    for button, line in (("redeem", 23), ("redeem-async", 23), ("badge", 50)):
        stop = shop.click(button)["report"]
        assert (stop["exception"]["type"], *place(stop)[:2]) == ("TypeError", CART, line)
        after = shop.call("continue_execution")
        assert after["reason"] == IDLE
        assert "Uncaught TypeError: Cannot read" in printed(after)
        assert f"Cart.tsx:{line}:" in printed(after) and "node_modules" not in printed(after)


def test_a_stop_during_the_load_and_a_trace_through_webpacks_source_map(shop, bundles):
    stop = shop.call(
        "start_debugging",
        url=f"{bundles}/source-map/",
        cwd="web",
        breakpoints=["web/src/main.tsx:5", f"{CART}:14"],
    )
    assert (place(stop)[:2], variables(stop)) == (("web/src/main.tsx", 5), {"item": "'tea'"})
    shop.call("continue_execution")
    stop = shop.click("buy")["report"]
    assert place(stop) == (CART, 14, "buy")
    assert not [name for name in variables(stop) if "webpack" in name.lower() or name == "Badge"]
    imported = shop.evaluate("[discount({ count: 2 } as Order), typeof useState]")
    assert imported["result"]["value"] == "[5, 'function']"
    trace = json.dumps(shop.call("trace", function="discount"))
    assert "web/src/prices.ts" in trace and trace.count("percent += 5") == 2

    # The bundle is not built again, so it keeps its lines.
    text = (shop.sandbox.workspace / CART).read_text()
    shop.sandbox.write(CART, f"// one\n// two\n{text}")
    try:
        shop.call("continue_execution")
        assert place(shop.evaluate("location.reload()")["report"])[:2] == ("web/src/main.tsx", 5)
        shop.call("continue_execution")
        assert place(shop.click("buy")["report"]) == (CART, 14, "buy")
    finally:
        shop.sandbox.write(CART, text)


@pytest.mark.parametrize("devtool", ["none", "eval"])
def test_a_missing_source_map_is_named_and_the_browser_is_closed(shop, bundles, devtool):
    url = f"{bundles}/{devtool}/"
    error = shop.fails("start_debugging", url=url, cwd="web", breakpoints=[f"{CART}:15"])
    assert "source map" in error and "devtool 'source-map'" in error
    assert not shop.browsers()


def test_code_that_webpack_only_names_after_a_file_is_not_shown_as_that_file(shop, bundles):
    shop.call("start_debugging", url=f"{bundles}/eval/", cwd="web")
    assert "no source map" in json.dumps(shop.call("set_breakpoint", file=CART, line=30))
    stop = shop.click("redeem")["report"]
    [line] = [each["text"] for each in stop["source"] if each.get("current")]
    assert (place(stop)[0], line.strip()) == (
        f"{CART}.bundled.js",
        "console.log(coupons[index].code);",
    )


def test_a_running_page_takes_typing_await_and_dialogs_and_reports_failed_requests(shop):
    shop.sandbox.write("plain/later.js", "console.log('later');\n")
    breakpoints = ["plain/app.js:3", "plain/later.js:1"]
    page = shop.call("start_debugging", url=f"{FILES}/plain/", breakpoints=breakpoints)
    assert printed(page) == "ready {items: 2}"
    assert ["later.js:1) is not set yet" in note for note in page["notes"]] == [True]
    [browser] = shop.browsers()
    assert "--headless" in browser and "--disable-background-networking" in browser
    assert "--remote-debugging-port" not in browser
    assert ("--no-sandbox" in browser) == (os.geteuid() == 0)

    typing = "document.querySelector('input').focus(), document.execCommand('insertText', 0, 'Ada')"
    stop = shop.evaluate(typing)["report"]
    assert variables(stop) == {"greeting": "'Hello, Ada'", "name": "'Ada'"}
    assert set(variables(shop.call("step", kind="out"))) == {"event", "this"}
    assert shop.call("step", kind="out")["state"] == "running"
    assert shop.evaluate("document.title")["result"]["value"] == "'Hello, Ada'"

    assert place(shop.evaluate("import('./later.js')")["report"])[:2] == ("plain/later.js", 1)
    shop.call("continue_execution")
    reply = shop.evaluate("(await fetch('/none')).status")
    assert reply["result"]["value"] == "404"
    assert f"request failed: GET {FILES}/none: 404" in printed(reply)
    refused = shop.evaluate("fetch('http://127.0.0.1:8002/').catch(() => {})")
    assert "GET http://127.0.0.1:8002/: net::ERR_CONNECTION_REFUSED" in printed(refused)
    assert printed(shop.evaluate("confirm('Sure?')")) == "confirm was accepted: Sure?"
    assert "TypeError: Cannot read" in shop.fails("evaluate", expression="null.x")

    stop = shop.evaluate("setTimeout(fail, 0, {})")["report"]
    assert (place(stop), variables(stop)) == (("plain/app.js", 7, "fail"), {"stock": "{}"})
    shop.call("continue_execution")
    assert "still running" in shop.fails("evaluate", expression="for (;;);", timeout=0.2)
    assert shop.call("pause_execution")["state"] == "paused"


def test_a_file_opens_with_no_server_and_its_workers_are_sessions(shop):
    page = shop.call("start_debugging", url="plain/index.html", breakpoints=["plain/app.js:11"])
    assert place(page)[:2] == ("plain/app.js", 11)
    shop.call("continue_execution")
    shop.evaluate("void new Worker(URL.createObjectURL(new Blob(['null.x'])))")
    stop = shop.call("wait_for_stop")
    assert stop["session"] != page["session"] and stop["exception"]["type"] == "TypeError"


def test_a_compound_waits_for_its_server_and_msedge_makes_do_with_chromium(shop):
    server = {"type": "debugpy", "program": "server.py", "args": ["8003", "plain"]}
    page = {"type": "msedge", "url": "http://127.0.0.1:8003", "webRoot": "${workspaceFolder}/plain"}
    launch = {
        "configurations": [{"name": "api", **server}, {"name": "web", **page}],
        "compounds": [{"name": "both", "configurations": ["api", "web"]}],
    }
    shop.sandbox.write(".vscode/launch.json", json.dumps(launch))
    stop = shop.call("start_debugging", configuration="both", breakpoints=["plain/app.js:11"])
    assert place(stop)[:2] == ("plain/app.js", 11)
    assert any("Edge was not found" in note for note in stop["notes"])


def test_attaching_to_a_browsers_port_and_leaving_it_running(shop):
    flags = ["--headless", "--no-sandbox", "--remote-debugging-port=9333"]
    flags += [f"--user-data-dir={shop.sandbox.directory / 'profile'}"]
    shop.sandbox.write("copy/app.js", (shop.sandbox.workspace / "plain/app.js").read_text())
    attach = {"name": "tab", "type": "chrome", "request": "attach", "port": 9333}
    shop.sandbox.write(".vscode/launch.json", json.dumps({"configurations": [attach]}))
    with shop.serving(9333, "chromium", *flags, f"{FILES}/plain/") as browser:
        for tool, how in (
            ("attach_to_process", {"port": 9333, "source_paths": {"/plain": "copy"}}),
            ("start_debugging", {"configuration": "tab"}),
        ):
            file = "copy/app.js" if "source_paths" in how else "plain/app.js"
            assert shop.call(tool, breakpoints=[f"{file}:3"], **how)["state"] == "running"
            assert wait_until(lambda: "function" in str(shop.evaluate("typeof greet")))
            assert variables(shop.evaluate("greet('Bo')")["report"])["name"] == "'Bo'"
            assert shop.call("stop_debugging")["reason"] == "detached"
        assert browser.poll() is None
    assert wait_until(lambda: not shop.browsers())


def test_a_page_that_does_not_load_says_why(shop):
    error = shop.fails("start_debugging", url="127.0.0.1:8002")
    assert "127.0.0.1:8002: the connection was refused. Start the page's server" in error
    error = shop.fails("start_debugging", url="https://127.0.0.1:8001")
    assert "did not load: net::ERR_SSL_PROTOCOL_ERROR" in error
    assert not shop.browsers()
    error = shop.fails("attach_to_process", port=8001, adapter="browser", verify_timeout=0.5)
    assert "No page was found at 127.0.0.1:8001" in error


def test_a_browser_or_debugger_that_is_missing_or_broken_says_what_to_do(shop):
    error = shop.fails("start_debugging", url=VITE, env={"PATH": str(shop.sandbox.home)})
    assert "No Chromium, Chrome or Edge was found" in error and "[adapters.browser]" in error

    broken = shop.sandbox.write("broken", f"#!{sys.executable}\nexit('libnss3.so is missing')\n")
    broken.chmod(0o755)
    settings = shop.sandbox.state / "config.toml"
    settings.write_text(f"{debuggers.settings()}[adapters.browser]\ncommand = '{broken}'\n")
    error = shop.fails("start_debugging", url=VITE)
    assert "broken did not start" in error and "libnss3.so is missing" in error

    settings.write_text("")
    assert "adapters install js-debug" in shop.fails("start_debugging", url=VITE)


def test_what_is_no_page_or_is_not_allowed_is_refused(shop):
    for url in ("", "javascript://x", "http://", "http://a:b", "http://[", "a\nb", "file://far/a"):
        assert "is not an http, https or file URL" in shop.fails("start_debugging", url=url)
    assert "does not exist" in shop.fails("start_debugging", url="plain/none.html")
    assert "takes no args" in shop.fails("start_debugging", url=VITE, args=["a"])
    assert "exactly one" in shop.fails("start_debugging", url=VITE, program="server.py")
    settings = shop.sandbox.state / "config.toml"
    settings.write_text(f'allowed_paths = ["web/**"]\n{debuggers.settings()}')
    page = shop.sandbox.workspace / "plain/index.html"
    assert "outside allowed_paths" in shop.fails("start_debugging", url=page.as_uri())
