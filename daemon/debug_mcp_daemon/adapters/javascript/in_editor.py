"""How js-debug differs when an editor runs it."""

import re
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript.launching import launch_arguments
from debug_mcp_daemon.model import Launch

_TYPES = ("node", "chrome", "msedge", "extensionHost")
_EXIT = re.compile(r"Process exited with code (\d+)\r?\n")
_REPORT_EXIT = Path(__file__).with_name("report_exit.cjs")


def is_js_debug(debug_type: str) -> bool:
    return debug_type.removeprefix("pwa-") in _TYPES


def node_keys(launch: Launch, usual: Json) -> Json:
    """A configuration that runs a script or a test as a headless host would."""
    own = launch_arguments(launch)
    keys: Json = usual | own | {"console": usual["console"], "smartStep": False}
    keys["env"] = usual.get("env", {}) | own.get("env", {})
    if launch.test:  # a failed assertion is thrown in a library, and would be skipped with it
        keys["skipFiles"] = []
    if launch.terminal:
        return keys
    return keys | {
        "outputCapture": "std",
        "runtimeArgs": ["--require", str(_REPORT_EXIT), *keys.get("runtimeArgs", [])],
        "env": keys["env"] | {"DEBUG_MCP_REPORT_EXIT": "1"},
    }


def root_events(output: Json) -> list[tuple[str, Json]]:
    """What an `output` event of the root session means. It has no `exited` event."""
    if output.get("category") not in ("stdout", "stderr"):
        return []  # the command line, and telemetry
    text = output.get("output") or ""
    if output["category"] == "stderr" and (ended := _EXIT.search(text)):
        rest = output | {"output": text.replace(ended[0], "")}
        return [("output", rest), ("exited", {"exitCode": int(ended[1])})]
    return [("output", output)]
