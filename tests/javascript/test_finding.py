"""What `command` in `[adapters.js-debug]` may name."""

import json

from support import debuggers


def test_a_folder_is_taken_if_it_holds_the_server(sandbox, agent):
    sandbox.write("a.js", "process.exitCode = 3;\n")
    settings = sandbox.state / "config.toml"
    usual = settings.read_text()

    def name(folder):
        settings.write_text(f"[adapters.js-debug]\ncommand = {json.dumps(str(folder))}\n")

    try:
        name(sandbox.workspace)
        assert "without dapDebugServer.js" in agent.fails("start_debugging", program="a.js")
        name(debuggers.js_debug().parent)
        assert agent.call("start_debugging", program="a.js", timeout=50)["exit_code"] == 3
    finally:
        settings.write_text(usual)
