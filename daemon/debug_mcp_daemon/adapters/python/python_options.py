"""Run by the project's interpreter: puts our launcher into Python's own command line."""

from __future__ import annotations

TYPE_CHECKING = False  # each import is paid for by every child process
if TYPE_CHECKING:
    from typing import Any, Callable

CHILD = "--debug-mcp="


def on_launcher(
    words: list[str], launcher: str, plan_for: Callable[[dict[str, str]], dict[str, Any] | None]
) -> list[str]:
    """`python OPTIONS TARGET ARGS` as `python OPTIONS LAUNCHER PLAN ARGS`, if there is a plan.

    `plan_for` gets the `program`, the `module` or the `code`.
    """
    options, rest = words[:1], words[1:]
    target: dict[str, str] = {}
    while rest and not target:
        word = rest.pop(0)
        if word.startswith("--") and word != "--check-hash-based-pycs":
            return words
        if word == "-" or not word.startswith("-"):
            target["program"] = word
            continue
        # Short options may be run together, as in `-uBm module`.
        at = next((i for i, letter in enumerate(word) if letter in "cmWX"), len(word))
        at = len(word) - 1 if word.startswith("--") else at
        letter, value = (
            word[at : at + 1],
            word[at + 1 :] or (rest.pop(0) if word[at:] and rest else ""),
        )
        if letter in ("c", "m"):
            options += [word[:at]] if at > 1 else []
            target["code" if letter == "c" else "module"] = value
        else:
            options += [word[: at + 1], value] if letter else [word]
    # These never run a program, or stay for a prompt after it.
    if any(word[0] == "-" and {*word} & {*"Vh?i"} for word in options[1:] if word):
        return words
    if not target and not rest:
        target["program"] = ""  # it reads its input, as with `-`
    if target.get("program") == launcher or (plan := plan_for(target)) is None:
        return words
    plan = {**plan, "tests": None, "module": None, "program": None, "words": None, **target}
    if plan["is_in_a_test"]:
        plan["record"] = None
    elif plan.get("command") and "code" not in target and target.get("program") not in ("", "-"):
        plan["words"] = words
    code, plan["code"] = target.get("code"), "code" in target
    mark = CHILD + ascii(plan).encode().hex()
    return [*options, launcher, mark, *([] if code is None else [code]), *rest]
