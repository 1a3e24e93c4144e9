"""Install, remove or build the extension for VS Code and the editors derived from it."""

import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_installers import editors, launcher, vsix


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, summary in (("install", "install it into"), ("uninstall", "remove it from")):
        action = actions.add_parser(name, help=f"{summary} your editors")
        action.add_argument(
            "--editor",
            action="append",
            default=[],
            metavar="COMMAND",
            help="such as code or cursor; may be repeated (default: every editor found)",
        )
    build = actions.add_parser("build", help="write it to a file, to install by hand")
    build.add_argument("file", type=Path, metavar="FILE.vsix")


def run(arguments: Namespace) -> int:
    if arguments.action == "build":
        vsix.build(arguments.file, _tools())
        print(f"Wrote {arguments.file}.")
        return 0
    chosen = [editors.named(command) for command in arguments.editor] or editors.found()
    if not chosen:
        raise BadInput(
            "Found no editor. Name its command with --editor, or run `debug-mcp extension build "
            'debug-mcp.vsix` and choose "Install from VSIX" in the editor.'
        )
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "debug-mcp.vsix")
        if arguments.action == "install":
            vsix.build(package, _tools(), installed_by=launcher.absolute())
        for editor in chosen:
            try:
                print(f"{editor.title}: {_act(editor, arguments.action, package)}", flush=True)
            except UserError as error:
                print(f"debug-mcp: {editor.title}: {error}", file=sys.stderr)
                failed = True
    return int(failed)


def _act(editor: editors.Editor, action: str, package: Path) -> str:
    if action == "install":
        editor.install(package, vsix.IDENTIFIER)
        return "installed. Reload the windows that are open."
    return "removed." if editor.uninstall(vsix.IDENTIFIER) else "it was not installed."


def _tools() -> list[dict[str, Any]]:
    from debug_mcp_daemon.serving.tool_table import TOOLS

    return [tool.listing for tool in TOOLS.values()]
