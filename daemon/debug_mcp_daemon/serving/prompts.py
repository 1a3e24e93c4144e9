"""MCP prompts: ready-made requests that a person picks from their client's menu."""

from dataclasses import dataclass

from debug_mcp_common.errors import (
    BadInput,
    did_you_mean,
)
from debug_mcp_daemon import Json
from debug_mcp_daemon.project.settings import Mode, Settings

_TARGET = {"target": "The program, test or launch configuration to run"}
_FIND_TARGET = "whatever shows the problem (list_configurations has the project's ways to run)"
_CLOSING = "Answer with the cause, its file and line, and the values that prove it."


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    # Each argument, with its description. All but `target` are required.
    arguments: dict[str, str]
    request: str
    # How to go about it in each mode. The prompt is offered only in these.
    methods: dict[Mode, str]

    @property
    def listing(self) -> Json:
        arguments = [
            {"name": name, "description": text, "required": name not in _TARGET}
            for name, text in self.arguments.items()
        ]
        return {"name": self.name, "description": self.description, "arguments": arguments}


def _when_the_user_drives(place: str, looking: str) -> dict[Mode, str]:
    wait = f"ask me to run it, and wait_for_stop(). {looking}"
    return {
        "assisted": "I start and step the program. Unless get_state() shows it paused there, use "
        f"set_breakpoint(file=..., line=...) {place}, {wait} Test your guess with "
        "evaluate(expression=...).",
        "read-only": "I drive the debugger. Unless get_state() shows it paused there, tell me "
        f"where to put a breakpoint {place}, {wait}",
    }


_PROMPTS = [
    Prompt(
        "debug-crash",
        "Find why a program or test crashes",
        _TARGET,
        "Find why this crashes: {target}.",
        {
            "full": "In Python, why(program=...) or why(test=...) follows the bad value back. In "
            "other languages, unless get_state() shows it paused at the crash, run it with "
            "start_debugging(program=...), or test= or configuration=, and no breakpoints: it "
            "pauses where the exception is raised. Follow the bad value up the stack with "
            "get_variables(frame=1), and into the function that made it with trace(function=...).",
            **_when_the_user_drives(
                "on the line that fails",
                "Follow the bad value up the stack with get_variables(frame=1).",
            ),
        },
    ),
    Prompt(
        "trace-variable",
        "Find where a variable gets a wrong value",
        {"variable": "Its name, or an expression", **_TARGET},
        "Find where {variable} gets its wrong value, in a run of {target}.",
        {
            "full": "In Python, why(expression=..., program=...) lists the lines that it came "
            "through. In other languages, find the function that assigns it with "
            "find_code(file=..., text=...). Then "
            "trace(function=..., watch=[...], program=...) shows each line with what it changed. "
            "If the value was wrong on the way in, trace the caller.",
            **_when_the_user_drives(
                "after each assignment", "Read it at each stop with get_variables(path=...)."
            ),
        },
    ),
    Prompt(
        "inspect-function",
        "See a function's arguments, path and result in a real call",
        {"function": "Its name", **_TARGET},
        "Show what {function} really does, in a run of {target}.",
        {
            "full": "trace(function=..., program=...) gives the arguments, each line that ran and "
            "the result. Choose one call among many with trace(function=..., condition=...).",
            **_when_the_user_drives(
                "on its first line", "Open its arguments with get_variables(depth=2)."
            ),
        },
    ),
    Prompt(
        "debug-loop",
        "Find the iteration in which a loop goes wrong",
        {"location": "A line in the loop, as file:line", **_TARGET},
        "Find the iteration in which the loop at {location} goes wrong, in a run of {target}.",
        {
            "full": "Do not step through it: trace(file=..., line=..., watch=[...], program=...) "
            "tabulates every iteration. Then stop in the first bad one with "
            'start_debugging(program=..., breakpoints=["file:line if CONDITION"]). If it never '
            "ends, pause_execution() shows where it spins.",
            **_when_the_user_drives(
                "in the loop, with a condition that holds in the bad case",
                "Read the loop's state with get_variables().",
            ),
        },
    ),
    Prompt(
        "auto-debug-session",
        "Reproduce a problem, find its cause, fix it and check the fix",
        {"problem": "What goes wrong", **_TARGET},
        "Debug this from start to finish: {problem}\nReproduce it with {target}.",
        {
            "full": "Check get_state() first, and leave a session of mine running. In Python, "
            "begin with why(test=...) or why(program=...). State a guess, "
            "then test it in one call: start_debugging(program=..., breakpoints=[...]) or "
            "trace(function=..., watch=[...]). Repeat until the values show the cause. Fix it, see "
            "the right value with restart_debugging(), and end with stop_debugging()."
        },
    ),
]


def offered(settings: Settings) -> dict[str, Prompt]:
    return {prompt.name: prompt for prompt in _PROMPTS if settings.mode in prompt.methods}


def compose(name: str, given: dict[str, str], settings: Settings) -> str:
    prompts = offered(settings)
    if name not in prompts:
        hint = did_you_mean(name, prompts) or f" There are: {', '.join(prompts)}."
        raise BadInput(f"There is no prompt {name!r} in {settings.mode} mode.{hint}")
    prompt = prompts[name]
    values = {"target": _FIND_TARGET} | {key: text for key, text in given.items() if text}
    for key in given.keys() - prompt.arguments.keys():
        raise BadInput(f"{name} has no argument {key!r}. It takes: {', '.join(prompt.arguments)}.")
    for key in prompt.arguments.keys() - values.keys():
        raise BadInput(f"{name} needs {key}.")
    return "\n\n".join([prompt.request.format_map(values), prompt.methods[settings.mode], _CLOSING])
