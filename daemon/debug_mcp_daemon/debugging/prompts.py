"""Telling from its output that a program has said its piece, and waits for an answer."""

import re

import anyio

from debug_mcp_daemon.debugging.output import Output

POLL_SECONDS = 0.05
PROMPT_SECONDS = 0.4

# `Name: `, `>>> `, `(Pdb) ` and `[y/N] `, but not `Compiling... ` or `[ 42%]`.
_PROMPT = re.compile(r"(?:[:?>$#=]\s*|(?<!%)[)\]] )$")


class Listener:
    """With `fresh`, a prompt that is there already does not count: it has just been answered."""

    def __init__(self, output: Output, silence: float | None = None, fresh: bool = False) -> None:
        self._output = output
        self._silence = silence
        self._answered = self._position() if fresh else None

    async def until_it_waits(self) -> str | None:
        """Returns after a prompt, saying so, or after `silence` seconds without output."""
        seen, since = self._position(), anyio.current_time()
        while True:
            await anyio.sleep(POLL_SECONDS)
            if (position := self._position()) != seen:
                seen, since = position, anyio.current_time()
            quiet = anyio.current_time() - since
            if quiet >= PROMPT_SECONDS and seen != self._answered and _PROMPT.search(seen[1]):
                return "at a prompt (send_input)"
            if self._silence and quiet >= self._silence:
                return None

    def _position(self) -> tuple[int, str]:
        end = self._output.end
        return end, "".join(text for _, text in self._output.read(end))
