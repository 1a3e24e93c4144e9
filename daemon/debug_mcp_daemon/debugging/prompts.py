"""Telling from its output that a program has said its piece, and waits for an answer."""

import re

import anyio

from debug_mcp_daemon.debugging.output import Output

POLL_SECONDS = 0.05
PROMPT_SECONDS = 0.5
AT_A_PROMPT = "seems to wait for input (send_input)"

# `Name: `, `>>> `, `(Pdb) ` and `[y/N] `, but not `Compiling... ` or `[ 42%]`.
_PROMPT = re.compile(r"(?:[:?>$#]|(?<!%)[)\]]) $|\w[:?]$")


async def until_prompt(output: Output, caller: str, silence: float | None = None) -> str | None:
    """Returns at a prompt that is new to the caller, or with None after `silence` seconds."""

    def position() -> tuple[int, str]:
        return output.end, "".join(text for _, text in output.read(output.end))

    seen, since = position(), anyio.current_time()
    while True:
        await anyio.sleep(POLL_SECONDS)
        if (now := position()) != seen:
            seen, since = now, anyio.current_time()
        quiet = anyio.current_time() - since
        if quiet >= PROMPT_SECONDS and _PROMPT.search(seen[1]) and output.has_unseen(caller):
            return AT_A_PROMPT
        if silence and quiet >= silence:
            return None
