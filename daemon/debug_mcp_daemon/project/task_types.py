"""The kinds of task that an editor and its usual extensions provide, as plain commands."""

import os
import re
from pathlib import Path

from debug_mcp_common import jsonc
from debug_mcp_common.errors import (
    BadInput,
    did_you_mean,
)
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.fields import NeedsEditor, as_list, as_table, merged

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def task_names(body: Json) -> list[str]:
    """Its label, then the names that an editor would give it."""
    names = [body.get("label"), body.get("taskName"), body.get("identifier")]
    match body:
        case {"type": "npm", "script": str(script)}:
            path = str(body.get("path") or "").rstrip("/")
            names += [path and f"npm: {script} - {path}", f"npm: {script}"]
        case {"type": "typescript", "tsconfig": str(tsconfig)}:
            names.append(f"tsc: {body.get('option') or 'build'} - {tsconfig}")
        case {"type": "cargo", "command": str(command)}:
            names += [f"rust: cargo {command}", f"cargo {command}"]
        case {"command": str(command)} if not any(names):
            names.append(command)
    return [str(name) for name in names if name]


def detected_task(name: str) -> Json | None:
    """A task that an editor offers without its being in tasks.json."""
    if found := re.fullmatch(r"npm: (.+?)(?: - (.+))?", name):
        return {"type": "npm", "script": found[1], "path": found[2]}
    if found := re.fullmatch(r"tsc: (build|watch) - (.+)", name):
        return {"type": "typescript", "option": found[1], "tsconfig": found[2]}
    if found := re.fullmatch(r"(?:rust: )?cargo (build|check|test|clippy|clean|run)", name):
        return {"type": "cargo", "command": found[1]}
    return None


def with_defaults(task: Json, file: Json) -> Json:
    """The task with what it inherits from the top of its tasks.json."""
    shared: Json = {key: file[key] for key in ("type", "options", "problemMatcher") if key in file}
    body = merged(shared, task)
    if isinstance(body.get("type"), str):
        body["type"] = body["type"].strip().lower()
    plain = body.get("type") in (None, "shell", "process")
    if plain and "command" in file and not {"command", "dependsOn"} & task.keys():
        args = as_list(file.get("args")) + as_list(task.get("args"))
        body |= {"command": file["command"], "args": args}
    return body


def as_command(body: Json, folder: Path) -> Json:
    """The same task as one of type `shell` or `process`."""
    match body.get("type"):
        case None | "process" | "shell":
            return body
        case "cppbuild":
            return body | {"type": "shell"}
        case "cargo":
            args = [body.get("command"), *as_list(body.get("args"))]
            options = {"options": {"env": body.get("env"), "cwd": body.get("cwd")}}
            return merged(options, body) | {"type": "process", "command": "cargo", "args": args}
        case "npm":
            return _npm(body, folder)
        case "typescript":
            return _typescript(body, folder)
        case other:
            raise NeedsEditor(f"Its type, {other}, needs an editor with that extension.")


def _npm(body: Json, folder: Path) -> Json:
    package = folder / str(body.get("path") or "")
    script = body.get("script")
    if not isinstance(script, str):
        raise BadInput("An npm task needs a script.")
    scripts = as_table(as_table(jsonc.read(package / "package.json")).get("scripts"))
    if script not in scripts and script != "install":
        hint = did_you_mean(script, scripts)
        raise BadInput(f"{package / 'package.json'} has no script {script!r}.{hint}")
    managers = (
        manager
        for place in (package, folder)
        for lock, manager in _LOCK_FILES.items()
        if (place / lock).exists()
    )
    args = ["install"] if script == "install" else ["run", script]
    command = {"type": "shell", "command": next(managers, "npm"), "args": args}
    return merged({"options": {"cwd": str(package)}}, body) | command


def _typescript(body: Json, folder: Path) -> Json:
    tsconfig = folder / str(body.get("tsconfig") or "tsconfig.json")
    local = (place / "node_modules" / ".bin" / "tsc" for place in (tsconfig.parent, folder))
    tsc = next((str(path) for path in local if os.path.lexists(path)), "tsc")
    command: Json = {"type": "shell", "command": tsc, "args": ["-p", str(tsconfig)]}
    if body.get("option") == "watch":
        command["args"].append("--watch")
        return {"isBackground": True, "problemMatcher": "$tsc-watch"} | body | command
    return body | command
