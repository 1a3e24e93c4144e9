"""What the launcher and debugpy are told."""

import importlib.util
from pathlib import Path

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.python.debugpy_listener import DebugpyListener
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.model import Launch, Target
from debug_mcp_daemon.recording.store import RECORDER

LAUNCHER = Path(__file__).with_name("debugpy_launcher.py")
PROGRAM_ENV = {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}


def options(target: Target) -> Json:
    usual = {"justMyCode": target.just_my_code, "showReturnValue": True, "breakOnSystemExit": []}
    return usual | target.adapter_config


def plan(
    launch: Launch, config: Json, resources: SessionResources, listener: DebugpyListener
) -> Json:
    """All but what to run."""
    return {
        "debugpy": str(_debugpy_folder()),
        "port": listener.port,
        "token": listener.token,
        "children": bool(config.get("subProcess", True)),
        "stop_at_failures": launch.break_on_exceptions != "none",
        "only": launch.only and (launch.only.suite, launch.only.name),
        "is_in_a_test": False,
        "folders": [str(each.resolve()) for each in resources.folders],
        "record": _recorders_plan(launch, resources),
    }


def _recorders_plan(launch: Launch, resources: SessionResources) -> Json | None:
    if not (record := launch.record):
        return None
    folder = resources.recordings.new_folder()
    project = [*resources.folders, launch.cwd, *([launch.program.parent] if launch.program else [])]
    functions = [each.function for each in resources.breakpoints if each.function]
    return {
        "recorder": str(RECORDER),
        "debugpy": str(_debugpy_folder()),
        "folder": str(folder),
        "cache": str(resources.recordings.code_folder()),
        "cap": record.most_bytes,
        "repeat": record.repeat,
        "function": record.function and record.function.rpartition(".")[2],
        "folders": [str(each.resolve()) for each in project],
        "just_my_code": launch.just_my_code,
        # A breakpoint in a library takes that library in.
        "libraries": [name.partition(".")[0] for name in functions if "." in name],
        "files": [str(each.path) for each in resources.breakpoints if each.path],
    }


def _debugpy_folder() -> Path:
    spec = importlib.util.find_spec("debugpy")
    if not (spec and spec.origin):
        raise Refused("debugpy is missing from debug-mcp's environment. Reinstall debug-mcp.")
    return Path(spec.origin).parent
