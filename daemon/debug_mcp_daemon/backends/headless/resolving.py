"""From a launch configuration, as it is written, to something that can be debugged."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.adapter import Adapter
from debug_mcp_daemon.adapters.catalog import all_adapters
from debug_mcp_daemon.adapters.python.interpreter import find_interpreter
from debug_mcp_daemon.backends.headless.debug_types import DEBUG_TYPES, Draft, take_common_keys
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_daemon.workspace.environment import changed, with_env_file
from debug_mcp_daemon.workspace.fields import Fields, NeedsEditor, as_list, as_table
from debug_mcp_daemon.workspace.project import Definition, Project
from debug_mcp_daemon.workspace.tasks import TaskPlan, TaskPlanner
from debug_mcp_daemon.workspace.variables import Context, Variables
from debug_mcp_registry import textfiles
from debug_mcp_registry.errors import UserError, did_you_mean

MAX_STDIN_BYTES = 16 * 2**20


@dataclass
class Resolved:
    """Complete but for files, which `before` may be the one to make: see `ready_target`."""

    name: str
    folder: str
    adapter: Adapter
    target: Launch | Attach
    draft: Draft
    before: list[TaskPlan]
    after: list[TaskPlan]

    def ready_target(self) -> Launch | Attach:
        draft, target = self.draft, self.target
        for role, path in (("cwd", target.cwd), ("program", target.program)):
            if path and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a long name)
                raise UserError(f"Its {role}, {path}, does not exist.")
        env = dict(target.env)
        for file in filter(None, draft.env_files):
            env = with_env_file(env, draft.folder / str(file), draft.notes)
        target = replace(target, env=changed(env, draft.env))
        if draft.stdin_file and isinstance(target, Launch) and target.stdin is None:
            content = textfiles.read_bytes(target.cwd / draft.stdin_file, MAX_STDIN_BYTES)
            if content is None:
                raise UserError(f"Its input, {draft.stdin_file}, does not exist.")
            return replace(target, stdin=content.decode(errors="replace"), terminal=False)
        return target


def read_context(
    root: Path, env: Mapping[str, str], inputs: Mapping[str, str], file: Path | None = None
) -> Context:
    def interpreter(folder: Path) -> Path:
        return find_interpreter(Launch(cwd=folder, env=env), None, [folder, root])[0]

    if file is None and "file" in inputs:
        file = root / inputs["file"]
    return Context(Project(root), env, interpreter, inputs, file)


class Resolver:
    def __init__(self, context: Context, adapters: Mapping[str, Json], overrides: Json) -> None:
        self.context = context
        self.adapters = {adapter.name: adapter for adapter in all_adapters(adapters)}
        self.planner = TaskPlanner(context)
        self._overrides = overrides
        self._lacks: dict[str, str | None] = {}

    def lack_of(self, adapter: str) -> str | None:
        """Why a debugger cannot be used."""
        if adapter not in self._lacks:
            try:
                if adapter not in self.adapters:
                    raise UserError(
                        f"No adapter {adapter!r}.{did_you_mean(adapter, self.adapters)}"
                    )
                self.adapters[adapter].locate(self.context.env)
                self._lacks[adapter] = None
            except UserError as error:
                self._lacks[adapter] = str(error)
        return self._lacks[adapter]

    def members(self, compound: Definition) -> list[Definition]:
        project = self.context.project
        listed = as_list(compound.body["configurations"])
        if not listed:
            raise UserError("It has no configurations.")
        return [
            project.find(
                "configuration",
                project.configurations,
                str(as_table(member).get("name", member)),
                as_table(member).get("folder") and str(as_table(member)["folder"]),
                compound.scope,
            )
            for member in listed
        ]

    def tasks(self, entry: Definition, key: str) -> list[TaskPlan]:
        variables = Variables(self.context, entry)
        references = variables.expand(as_list(entry.body.get(key) or None))
        variables.check()
        plans = []
        for reference in references:
            task = self.planner.find(reference, entry.scope)
            try:
                plans.append(self.planner.plan(task))
            except UserError as error:
                raise type(error)(f"Its {key}, {task.name}, cannot run. {error}") from None
        return plans

    def resolve(self, entry: Definition) -> Resolved:
        draft = self._draft(entry)
        overrides = dict(self._overrides)
        draft.env |= overrides.pop("env", {})
        config = draft.fields.rest | overrides.pop("adapter_config", {})
        adapters = [overrides.pop("adapter")] if "adapter" in overrides else draft.adapters
        values: Json = dict(draft.values)
        if "stdin" in overrides:
            values["terminal"] = False
        values["cwd"] = _path(draft.folder, values.get("cwd", ""))
        for key in values.keys() & {"program", "core"}:
            # Debuggers differ on where a relative path starts.
            choices = [_path(base, values[key]) for base in (values["cwd"], draft.folder)]
            values[key] = next(filter(os.path.exists, choices), choices[0])
        values |= {"args": tuple(values["args"]), "adapter_config": config}
        if draft.attach:
            values["break_on_exceptions"] = "none"
            if not values.keys() & {"pid", "port", "core"}:
                raise UserError("It has no process id or port to attach to. Use attach_to_process.")
        elif not (values.keys() & {"program", "module"} or draft.cargo or config):
            raise UserError("It has no program.")
        before, after = self.tasks(entry, "preLaunchTask"), self.tasks(entry, "postDebugTask")
        name = next((name for name in adapters if not self.lack_of(name)), None)
        if name is None:
            raise UserError(self.lack_of(adapters[0]))
        if name != adapters[0]:
            draft.notes.append(f"{adapters[0]} is not usable here, so {name} debugs it")
        kind = Attach if draft.attach else Launch
        values |= overrides | {"adapter": name, "env": self.context.env}
        target = kind(**{f.name: values[f.name] for f in fields(kind) if f.name in values})
        adapter = self.adapters[name]
        return Resolved(entry.name, entry.scope.name, adapter, target, draft, before, after)

    def _draft(self, entry: Definition) -> Draft:
        written = Fields(entry.body)
        kind, request = written.text("type"), written.text("request") or "launch"
        if kind is None:
            raise UserError("It has no type.")
        if kind not in DEBUG_TYPES and kind not in self.adapters:
            raise NeedsEditor(f"Its type, {kind}, needs an editor.")
        if request not in ("launch", "attach"):
            raise NeedsEditor(f"Its request, {request}, needs an editor.")
        written.take("name", "preLaunchTask", "postDebugTask", *self._overrides.keys() & {"cwd"})
        variables = Variables(self.context, entry)
        args = written.take("args")
        body = variables.expand(written.rest)
        if "args" not in self._overrides:
            body["args"] = (
                variables.words(args) if isinstance(args, str) else variables.expand(args)
            )
        variables.check()
        adapters, translate = DEBUG_TYPES.get(kind, ((kind,), lambda _: None))
        draft = Draft(Fields(body), variables, entry.scope.path, request == "attach", adapters)
        take_common_keys(draft)
        translate(draft)
        return draft


def _path(base: Path, text: str) -> Path:
    if "\0" in text or len(text) > 4096:
        raise UserError(f"{text[:80]!r} is not a path.")
    return Path(os.path.normpath(base / os.path.expanduser(text)))  # noqa: PTH111 (never raises)
