"""Telling from its output that a program has said its piece, and waits for an answer."""

import re

import anyio

from debug_mcp_daemon.sessions.output import Output, plain

POLL_SECONDS = 0.05
PROMPT_SECONDS = 0.5
AT_A_PROMPT = "seems to wait for input (send_input)"

# `Name: `, `>>> `, `(Pdb) ` and `[y/N] `, but not `Compiling... ` or `[ 42%]`.
_PROMPT = re.compile(r"(?:[:?>$#]|(?<!%)[)\]]) $|\w[:?]$")


async def until_prompt(
    output: Output, shown: tuple[int, str], silence: float | None = None
) -> str | None:
    """Returns at a prompt past the position `shown`, or with None after `silence` seconds."""
    seen, since = output.position, anyio.current_time()
    while True:
        await anyio.sleep(POLL_SECONDS)
        if output.position != seen:
            seen, since = output.position, anyio.current_time()
        quiet = anyio.current_time() - since
        if quiet >= PROMPT_SECONDS and seen != shown and _PROMPT.search(plain(seen[1])):
            return AT_A_PROMPT
        if silence and quiet >= silence:
            return None
