"""Check everything from your clients to a real breakpoint, and name the fix for each fault."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from debug_mcp.options import add_workspace
from debug_mcp.terminal import show
from debug_mcp_common.errors import UserError
from debug_mcp_registry.places import Place, locate

if TYPE_CHECKING:
    from debug_mcp.checks import Finding

_STYLES = {"ok": "green", "note": "dim", "warning": "yellow", "fault": "bold red"}
_INDENT = " " * 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="mend entries whose command has moved")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_workspace(parser)


def run(arguments: Namespace) -> int:
    rows: list[dict[str, str | None]] = []
    for check, finding in _examine(locate(arguments.workspace), arguments.fix):
        if not arguments.json:
            _show(finding, heading=None if rows and rows[-1]["check"] == check else check)
        rows.append({"check": check, **vars(finding)})
    faults = sum(row["level"] == "fault" for row in rows)
    if arguments.json:
        print(json.dumps({"ok": not faults, "findings": rows}))
    elif faults:
        show((f"\n{faults} fault{'s' * (faults > 1)}.", _STYLES["fault"]))
    else:
        show(("\nNo faults.", _STYLES["ok"]))
    return int(faults > 0)


def _examine(place: Place, repair: bool) -> Iterator[tuple[str, Finding]]:
    """One check's failure is a finding, and the others still run."""
    from debug_mcp import checks  # `--help` and completion need not import the debuggers
    from debug_mcp_daemon.project.settings import SettingsSource

    settings = SettingsSource(place.root).current()
    for check, findings in {
        "settings": checks.check_settings(settings),
        "clients": checks.check_clients(place, repair),
        "registry": checks.check_registry(),
        "host": checks.check_host(place),
        "debuggers": checks.check_debuggers(settings),
        "breakpoint": checks.check_a_real_stop(place, settings),
    }.items():
        try:
            yield from ((check, finding) for finding in findings)
        except UserError as error:
            yield check, checks.Finding("fault", str(error))
        except OSError as error:
            yield check, checks.Finding("fault", str(error), "Repair that file or folder.")


def _show(finding: Finding, heading: str | None) -> None:
    if heading:
        show((heading, "bold"))
    level = f"  {finding.level}".ljust(len(_INDENT)), _STYLES[finding.level]
    show(level, finding.text.replace("\n", f"\n{_INDENT}"))
    if finding.fix:
        show(_INDENT, (finding.fix, "cyan"))
