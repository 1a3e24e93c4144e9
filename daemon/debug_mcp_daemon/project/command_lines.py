"""What a shell would run for a command line, where that can be told without running it."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from debug_mcp_daemon.adapters.support.fields import PLATFORM
from debug_mcp_daemon.model import Launch

# A word in which the shell expands nothing.
_WORD = r"""(?:[^\s'"\\$`|&;<>()*?\[{#~]|(?<=\S)[#~]|\\.|'[^']*'|"(?:[^"\\$`]|\\[^$`\n])*")++"""
_COMMAND = re.compile(rf"[ \t]*((?:{_WORD}[ \t]*?)+?)(?:[ \t]+2>&1)?[ \t]*(&&|\s*\Z)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SCRIPTS = (".py", ".pyw", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".sh")


def plain(launch: Launch) -> tuple[list[str], Launch] | None:
    """Of `cd app && NAME=value tool words`: the words, and the launch in that folder and with that
    variable. None for a line with any more to it."""
    line, cwd, env = _for_shlex(launch.command or ""), launch.cwd, dict(launch.env)
    position = 0
    while found := _COMMAND.match(line, position):
        words, position = shlex.split(found[1]), found.end()
        if found[2] == "&&":
            if len(words) != 2 or words[0] != "cd" or not os.path.isdir(cwd / words[1]):  # noqa: PTH112
                return None
            cwd = Path(os.path.normpath(cwd / words[1]))
            continue
        for written in re.findall(_WORD, found[1]):
            if not _ASSIGNMENT.match(written):
                return words, replace(launch, command=None, cwd=cwd, env=env)
            if "~" in written:
                return None
            name, _, env[name] = words.pop(0).partition("=")
    return None


def named_paths(launch: Launch) -> Iterator[Path]:
    """The scripts that it names, and the folders that it changes to."""
    lexer = shlex.shlex(_for_shlex(launch.command or ""), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    cwd, previous = launch.cwd, ""
    with suppress(ValueError):  # the shell will say what is wrong
        for word in lexer:
            path = cwd / word.partition("::")[0]
            if previous == "cd" and os.path.isdir(path):  # noqa: PTH112 (it never raises)
                yield (cwd := path)
            elif path.suffix in _SCRIPTS and os.path.isfile(path):  # noqa: PTH113
                yield path
            previous = word


def _for_shlex(line: str) -> str:
    return line.replace("\\", "/") if PLATFORM == "windows" else line
