"""Register debug-mcp with your agent clients."""

import argparse
from pathlib import Path

from debug_mcp import registering, warm_up
from debug_mcp_common.errors import BadInput
from debug_mcp_installers import registrations
from debug_mcp_installers.registrations import Report
from debug_mcp_registry.places import find_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    registering.add_arguments(parser, default_clients="every client found")
    parser.add_argument(
        "--repair", action="store_true", help="only mend entries whose command has moved"
    )


def run(arguments: argparse.Namespace) -> int:
    act = registrations.repair if arguments.repair else registrations.install
    project = find_root(Path.cwd())
    reports = act(arguments.scope, project, arguments.client, dry_run=arguments.dry_run)
    chosen = [report for report in reports if report.found or arguments.client]
    if not (chosen or arguments.repair or arguments.json):
        names = ", ".join(report.client for report in reports)
        raise BadInput(f"Found no agent client. Name one with --client: {names}.")
    if not arguments.dry_run and any(r.client == "codex" and not r.error for r in chosen):
        warm_up.record_opening_answers()
    return registering.show(reports, arguments, _summary(reports, chosen, arguments))


def _summary(reports: list[Report], chosen: list[Report], arguments: argparse.Namespace) -> str:
    changed = [report for report in reports if report.changes]
    settled = [report.title for report in chosen if not (report.changes or report.error)]
    lines = []
    if arguments.repair and not changed:
        lines.append("Found no entry whose command has moved.")
    if settled and not arguments.repair:
        lines.append(f"Already installed: {', '.join(settled)}.")
    if changed and not arguments.dry_run:
        lines.append("A client that is running may need a restart to see the change.")
    return "\n".join(lines)
