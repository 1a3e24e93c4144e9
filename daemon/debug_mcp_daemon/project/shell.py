"""Command lines in which the author's shell syntax works, and a variable's value stays text."""

import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.adapters.support.fields import PLATFORM
from debug_mcp_daemon.project.variables import VARIABLE, Variables

_TOKEN = re.compile(r"\$\(|.", re.DOTALL)
_QUOTED_BY_ITS_AUTHOR = re.compile(r"\"[^\"]*\"|'[^']*'")
_MEANT_AS_TEXT = re.compile(r"[\s'\"]|\$\(|^$")
# These hold lists of flags as often as not, so they split into words as `$FLAGS` would.
_SPLIT = ("env:", "config:", "command:pickArgs")


@dataclass(frozen=True)
class Shell:
    """A POSIX shell."""

    executable: str
    options: Sequence[str] = ("-c",)
    escape = "\\"

    def argv(self, line: str) -> list[str]:
        return [self.executable, *self.options, line]

    def quote(self, text: str) -> str:
        return shlex.quote(text)

    def inside(self, quote: str, text: str) -> str:
        return text.replace("'", "'\\''") if quote == "'" else re.sub(r'([\\"$`])', r"\\\1", text)

    def line(self, pieces: Iterable[tuple[str, str | None]]) -> str:
        """Shell text, with each variable's value quoted to suit the place where it stands."""
        line = ""
        opened = [""]
        for text, variable in pieces:
            if variable is None:
                self._follow_quotes(text, opened)
            elif opened[-1] in ("'", '"'):
                text = self.inside(opened[-1], text)
            elif text:
                words = text.split() if variable.startswith(_SPLIT) else [text]
                text = " ".join(map(self.quote, words))
            line += text
        return line

    def argument(self, written: str, quoting: object, variables: Variables) -> str:
        """One of a task's `args`. Globs and operators such as `&&` are left to the shell."""
        if quoting == "weak":
            pieces = ((t if v else t.replace('"', f'{self.escape}"'), v)
                      for t, v in variables.pieces(written))  # fmt: skip
            return self.line([('"', None), *pieces, ('"', None)])
        is_text = _MEANT_AS_TEXT.search(VARIABLE.sub("x", written))
        if quoting or (is_text and not _QUOTED_BY_ITS_AUTHOR.fullmatch(written)):
            return self.quote(variables.expand(written))
        # One argument stays one, whatever its variables hold.
        return self.line((text, name and "whole") for text, name in variables.pieces(written))

    def _follow_quotes(self, text: str, opened: list[str]) -> None:
        tokens = iter(_TOKEN.findall(text))
        for token in tokens:
            within = opened[-1]
            if token == {"$(": ")", "(": ")"}.get(within, within):
                opened.pop()
            elif within == "'":
                continue
            elif token == self.escape:
                next(tokens, None)
            elif token in ("$(", "`") or (within != '"' and token in ("'", '"', "(")):
                opened.append(token)


@dataclass(frozen=True)
class PowerShell(Shell):
    options: Sequence[str] = ("-NoProfile", "-Command")
    escape = "`"

    def argv(self, line: str) -> list[str]:
        # Without the call operator, a quoted program is only a string.
        return super().argv(f"& {line}" if line.startswith("'") else line)

    def quote(self, text: str) -> str:
        plain = re.fullmatch(r"[\w./\\:-]+", text)
        return text if plain else "'" + self.inside("'", text) + "'"

    def inside(self, quote: str, text: str) -> str:
        if quote == "'":
            return re.sub("(['\u2018-\u201b])", r"\1\1", text)
        return re.sub('([`"$\u201c-\u201e])', r"`\1", text)


@dataclass(frozen=True)
class Cmd(Shell):
    options: Sequence[str] = ("/d", "/c")
    escape = "^"

    def quote(self, text: str) -> str:
        if re.search(r'[\s"%&|<>^()!]', text):
            raise BadInput(f"cmd.exe cannot be given {text[:80]!r} as text. Use a process task.")
        return text

    def inside(self, quote: str, text: str) -> str:
        return self.quote(text)


def find_shell(
    env: Mapping[str, str], executable: str | None = None, options: Sequence[str] = ()
) -> Shell:
    if executable is None and PLATFORM == "windows":
        executable = "powershell.exe"
    elif executable is None:
        own = env.get("SHELL", "")
        choices = [own] if own.endswith(("/bash", "/zsh")) else []
        found = (shutil.which(name, path=env.get("PATH")) for name in (*choices, "bash"))
        executable = next(filter(None, found), "/bin/sh")
    kinds: dict[str, type[Shell]] = {"powershell": PowerShell, "pwsh": PowerShell, "cmd": Cmd}
    kind = kinds.get(PureWindowsPath(executable).stem.lower(), Shell)
    if kind is Shell and options and not re.fullmatch(r"-[a-z]*c", options[-1]):
        options = [*options, "-c"]
    return kind(executable, options) if options else kind(executable)
