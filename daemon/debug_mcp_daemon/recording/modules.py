"""A recorded module as it was when it ran: its source, and the tables of its rewriting."""

import marshal
from collections import defaultdict
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from debug_mcp_daemon.recording.recorder.tables import Scope, Site, Statement


class Module:
    def __init__(self, number: int, path: str, name: str, tables: str) -> None:
        self.number, self.name, self.given_path = number, name, path
        self._tables_file = Path(tables)
        self._sites: dict[int, Site] = {}

    @cached_property
    def path(self) -> Path:
        return Path(self.given_path).resolve()

    @cached_property
    def lines(self) -> tuple[str, ...]:
        return tuple(decode_source(self._tables[0]).split("\n"))

    @cached_property
    def statements(self) -> list[Statement]:
        return [Statement(*row) for row in self._tables[2]]

    @cached_property
    def scopes(self) -> list[Scope]:
        return [Scope(*row) for row in self._tables[3]]

    def mentions(self, text: str) -> bool:
        return text.encode(errors="replace") in self._tables[0]

    def site(self, number: int) -> Site:
        if number not in self._sites:
            self._sites[number] = Site(*self._tables[1][number])
        return self._sites[number]

    def sites_of(self, statement: int) -> list[int]:
        return self._by_statement[statement]

    def statement_at(self, scope: int, line: int) -> int | None:
        """The first that begins on the line, or else the last that began before it."""
        own = [n for n in self._by_scope[scope][1:] if self.statements[n].line <= line]
        on_it = (n for n in own if self.statements[n].line == line)
        return next(on_it, own[-1] if own else None)

    def source(self, scope: int) -> str:
        last = max(self.statements[number].last_line for number in self._by_scope[scope])
        return "\n".join(self.lines[self.scopes[scope].line - 1 : last])

    def text(self, site: Site) -> str:
        """An expression's source, in one line."""
        first, start, last, end = site.span
        lines = [line.encode() for line in self.lines[first - 1 : last]] or [b""]
        lines[-1] = lines[-1][:end]
        lines[0] = lines[0][start:]
        return " ".join(b" ".join(lines).decode(errors="replace").split())

    @cached_property
    def _tables(self) -> Any:
        return marshal.loads(self._tables_file.read_bytes())

    @cached_property
    def _by_statement(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for number, row in enumerate(self._tables[1]):
            found[row[1]].append(number)
        return found

    @cached_property
    def _by_scope(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for number, statement in enumerate(self.statements):
            found[statement.scope].append(number)
        return found
