"""`exception_types` narrows the exceptions that stop a program, or is refused."""

import pytest

from support import pythons

PYTHON = """
    import json
    class Missing(KeyError): pass
    def attempt(error):
        try:
            raise error
        except BaseException:
            pass
    for _ in range(2000): attempt(ValueError())
    for error in KeyError("a"), Missing("b"), FileNotFoundError("c"), SystemExit("d"):
        attempt(error)
    try: json.loads("")
    except ValueError: pass
    raise Missing("e")
"""
JAVASCRIPT = """
    class Missing extends RangeError {}
    for (const error of [new TypeError("x"), "text", null, new RangeError("a"), new Missing("b")])
      try { throw error } catch {}
    throw new Missing("e")
"""
RUBY = """
    module Shop; class Missing < KeyError; end; end
    [TypeError.new("x"), KeyError.new("a"), Shop::Missing.new("b")].each do |error|
      raise error
    rescue StandardError
    end
    raise Shop::Missing, "e"
"""


def messages(agent, program, types, **arguments):
    """Of each stop. What is not caught may stop it twice: as it is raised, and at the end."""
    stop = agent.call(
        "start_debugging", program=program, exception_types=types, timeout=50, **arguments
    )
    seen = []
    while stop["state"] == "paused":
        seen.append(stop["exception"]["message"].strip("'"))
        stop = agent.call("continue_execution")
    assert stop["exit_code"] == 1
    return list(dict.fromkeys(seen))


@pytest.mark.parametrize("version", ["3.8", pythons.NEWEST])
def test_python(sandbox, agent, version):
    sandbox.write("a.py", PYTHON)
    config = {"adapter_config": pythons.config(version)}
    assert messages(agent, "a.py", ["KeyError"], break_on_exceptions="all", **config) == [*"abe"]
    others = ["IOError", "SystemExit", "json.JSONDecodeError"]
    *raised, in_json = messages(agent, "a.py", others, **config)
    assert raised == ["c", "d"] and in_json.startswith("Expecting value")
    uncaught = {"break_on_exceptions": "uncaught", **config}
    assert messages(agent, "a.py", ["LookupError"], **uncaught) == ["e"]
    assert messages(agent, "a.py", ["ValueError"], **uncaught) == []


def test_a_group_stops_for_its_members_and_a_trace_shows_every_type(sandbox, agent):
    source = """
        def f():
            try:
                int("x")
            except ValueError:
                raise ExceptionGroup("both", [KeyError(), OSError()])
        f()
    """
    sandbox.write("a.py", source)
    assert messages(agent, "a.py", ["KeyError"]) == ["both (2 sub-exceptions)"]
    agent.call("start_debugging", program="a.py", exception_types=["TypeError"], stop_on_entry=True)
    assert "ValueError: invalid literal" in str(agent.call("trace", function="f"))


@pytest.mark.parametrize(
    ("program", "source", "base"),
    [("a.js", JAVASCRIPT, "RangeError"), ("a.rb", RUBY, "IndexError")],
    ids=["JavaScript", "Ruby"],
)
def test_other_languages(sandbox, agent, program, source, base):
    sandbox.write(program, source)
    assert messages(agent, program, [base]) == [*"abe"]
    assert messages(agent, program, ["Missing"], break_on_exceptions="uncaught") == ["e"]
    assert messages(agent, program, ["TypeError"], break_on_exceptions="uncaught") == []


def test_what_cannot_be_honoured_is_refused(sandbox, agent):
    sandbox.write("a.py", "")
    sandbox.write("a.go", "package main\nfunc main() {}\n")
    sandbox.write("a.cpp", "int main() { throw 1; }\n")
    for program in ("a.go", "a.cpp"):
        said = agent.fails("start_debugging", program=program, exception_types=["int"])
        assert "cannot take exception_types" in said
    start = {"program": "a.py", "exception_types": ["KeyError"]}
    assert "goes with" in agent.fails("start_debugging", **start, break_on_exceptions="none")
    start["exception_types"] = ["KeyError, OSError"]
    assert "not a class's name" in agent.fails("start_debugging", **start)
