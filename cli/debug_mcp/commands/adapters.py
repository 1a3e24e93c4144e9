"""Show which debuggers are usable, and why the others are not; or install js-debug."""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_registry.places import find_root


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    install = parser.add_subparsers(dest="action").add_parser("install", help="download a debugger")
    install.add_argument("name")
    install.add_argument("--url", help="a mirror of the release")
    install.add_argument("--sha256", help="the digest to expect, for another release")


def run(arguments: Namespace) -> int:
    from debug_mcp.terminal import download_progress
    from debug_mcp_daemon.adapters import table
    from debug_mcp_daemon.adapters.javascript import release
    from debug_mcp_daemon.project.settings import SettingsSource

    if arguments.action == "install":
        if arguments.name != "js-debug":
            raise BadInput(
                "Only js-debug is installed this way. `debug-mcp adapters` covers the rest."
            )
        url, sha256 = arguments.url or release.URL, arguments.sha256 or release.SHA256
        with download_progress() as report:
            script = release.install(url, sha256, report)
        print(f"Installed {script}")
        return 0
    settings = SettingsSource(find_root(Path.cwd())).current()
    if settings.problem:
        raise BadInput(settings.problem)
    found = []
    for adapter in table.all_adapters(settings.adapters):
        try:
            found.append({"name": adapter.name, "location": adapter.locate(os.environ)})
        except UserError as error:
            found.append({"name": adapter.name, "problem": str(error)})
    if arguments.json:
        print(json.dumps({"adapters": found}))
    else:
        for each in found:
            print(f"{each['name']:10} {each.get('location') or 'unusable: ' + each['problem']}")
    return 0
