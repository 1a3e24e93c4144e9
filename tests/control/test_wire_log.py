SECRET = "hunter2-Zx81"


def debug(sandbox):
    sandbox.write(
        "app.py", "import os\npassword = os.environ['KEY']\nprint(password); int(password)\n"
    )
    agent = sandbox.agent()
    launch = {"program": "app.py", "env": {"KEY": SECRET}, "args": ["--key", SECRET]}
    agent.call("start_debugging", **launch, breakpoints=["app.py:3"])
    agent.call("evaluate", expression=f"password == '{SECRET}', password * 1000")
    agent.call("continue_execution")
    return sandbox.run("logs").stdout


def test_traffic_is_not_logged_unless_asked_for(sandbox):
    assert "setBreakpoints" not in debug(sandbox)


def test_the_log_shows_how_a_breakpoint_fared_and_none_of_the_programs_values(sandbox):
    sandbox.write(".debug-mcp.toml", "log_dap = true")
    log = debug(sandbox)
    sent, answered = [line for line in log.splitlines() if '"setBreakpoints"' in line]
    assert " -> " in sent and '"line": 3' in sent
    assert " <- " in answered and '"verified": true' in answered
    assert '"event": "stopped"' in log
    assert SECRET not in log and SECRET.encode().hex() not in log
    assert max(map(len, log.splitlines())) < 2200
