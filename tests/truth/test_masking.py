"""Masking leaves ordinary values alone, and catches secrets wherever a reply can hold one."""

from pathlib import Path

from debug_mcp_daemon.safety.secrets import mask
from support.masking_corpus import ORDINARY, SECRETS

MANUAL = Path(__file__).parents[2] / "docs" / "security.md"


def rate(count, total):
    return f"{count} of {total} ({count / total:.1%})"


def test_the_manual_gives_the_rates():
    masked = [text for text in ORDINARY if mask(text) != text]
    missed = [text for text, secret in SECRETS if secret in mask(text.replace("@@", secret, 1))]
    assert len(masked) < len(ORDINARY) / 100, masked
    assert rate(len(masked), len(ORDINARY)) in MANUAL.read_text(), masked
    assert rate(len(SECRETS) - len(missed), len(SECRETS)) in MANUAL.read_text(), missed


PROGRAM = """
    import sys
    def main():
        first_pass, PAD_TOKEN, sku = "constant folding", "[unused99]", "sk-2024-blue-large-0001"
        errors, title = {"password": "This field is required."}, "Basic HTML5-compatible page"
        argv, pair = sys.argv[1:], ("password", sys.argv[2])
        password = "swordfish7"
        return argv
    main()
"""


def test_replies_hide_the_secrets_and_nothing_else(sandbox):
    sandbox.write("a.py", PROGRAM)
    task = '{"label": "t", "type": "shell", "command": "echo --password hunter22"}'
    sandbox.write(".vscode/tasks.json", f'{{"version": "2.0.0", "tasks": [{task}]}}')
    agent = sandbox.agent()
    args = ["--password", "hunter22"]
    stop = agent.call("start_debugging", program="a.py", args=args, breakpoints=["a.py:7"])
    for ordinary in ("constant folding", "[unused99]", "sk-2024-blue", "is required", "HTML5-comp"):
        assert ordinary in stop
    assert "redact_secrets" in stop
    stack = agent.call("dap_request", command="stackTrace", arguments={"threadId": 1})
    frame = int(stack.partition('"id":')[2].partition(",")[0])
    later = [
        agent.call("get_variables", depth=3),
        agent.call("list_configurations"),
        agent.call("run_task", name="t"),
        *(
            agent.call("dap_request", command="evaluate", arguments=asked | {"frameId": frame})
            for asked in ({"expression": name} for name in ("password", "argv", "pair"))
        ),
    ]
    for reply in (stop, *later):
        assert "[redacted]" in reply and "hunter22" not in reply and "swordfish7" not in reply
    assert "redact_secrets" not in "".join(later)
    right, wrong = (
        agent.fails("set_breakpoint", file="a.py", text=g) for g in ("swordf", "swordx")
    )
    assert right.replace("swordf", "swordx") == wrong


def test_a_secret_stays_masked_when_it_is_read_alone_or_in_a_class_of_its_own(sandbox, agent):
    source = """
        class Safe(str):
            def __repr__(self): return f"Safe({str.__repr__(self)})"
        word = "hunter" + "22"
        argv, pairs = ["db", "--password", word, "plain"], [("user", "ada"), ("password", word)]
        password, db_password = Safe(word), bytearray(word.encode())
        pass
    """
    sandbox.write("a.py", source)
    agent.call("start_debugging", program="a.py", breakpoints=["a.py:6"])
    paths = ("argv[2]", "argv[-2]", "pairs[1][1]", "password", "db_password")
    for asked in ({"path": "argv", "start": 2}, *({"path": path} for path in paths)):
        reply = str(agent.call("get_variables", **asked)["variable"])
        assert "[redacted]" in reply and "hunter22" not in reply, asked
    for path, text in (("argv[3]", "'plain'"), ("pairs[0][1]", "'ada'")):
        assert agent.call("get_variables", path=path)["variable"]["value"] == text
