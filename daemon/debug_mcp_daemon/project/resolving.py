"""From a launch configuration, as it is written, to something that can be debugged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.custom import Custom
from debug_mcp_daemon.adapters.python.interpreter import find_interpreter
from debug_mcp_daemon.adapters.support.adapter import Adapter
from debug_mcp_daemon.adapters.support.fields import Fields, NeedsEditor, as_list, as_table
from debug_mcp_daemon.adapters.support.launch_builder import (
    LaunchBuilder,
    LaunchType,
    take_common_keys,
)
from debug_mcp_daemon.adapters.table import LAUNCH_TYPES, all_adapters
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.project.files import Definition, Project
from debug_mcp_daemon.project.settings import Settings
from debug_mcp_daemon.project.tasks import TaskPlan, TaskPlanner
from debug_mcp_daemon.project.variables import Context, Variables, split_template
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths

# These say how an editor shows a session, whatever its type.
PRESENTATION_KEYS = """presentation internalConsoleOptions serverReadyAction consoleName
    consoleTitle noDebug suppressMultipleSessionWarning logging"""
_REDIRECTIONS = ("<", ">", ">>", "1>", "2>", "&>")


@dataclass
class Resolved:
    entry: Definition
    adapter: Adapter
    builder: LaunchBuilder
    before: list[TaskPlan]
    after: list[TaskPlan]


def read_context(
    root: Path,
    settings: Settings,
    env: Mapping[str, str],
    inputs: Mapping[str, str],
    file: Path | None = None,
) -> Context:
    def interpreter(folder: Path) -> Path:
        return find_interpreter(Launch(cwd=folder, env=env), None, [folder, root])[0]

    allowed = AllowedPaths(settings.allowed_paths, [root])
    return Context(Project(root), env, interpreter, allowed.check_directory, inputs, file)


class Resolver:
    def __init__(self, context: Context, settings: Settings, overrides: Json) -> None:
        self._context = context
        self._adapters = {adapter.name: adapter for adapter in all_adapters(settings.adapters)}
        self._planner = TaskPlanner(context)
        self._overrides = overrides
        self._installed: dict[str, bool] = {}

    def usable_adapters(self) -> list[str]:
        return [*filter(self._is_usable, self._adapters)]

    def resolve_all(self, entry: Definition) -> tuple[list[Resolved], list[str]]:
        """A configuration, or a compound's members and why any of them is left out."""
        if not entry.is_compound:
            return [self._resolve(entry)], []
        resolved, left_out = [], []
        first = self._tasks(entry, "preLaunchTask")
        for member in self._members(entry):
            try:
                resolved.append(self._resolve(member))
                resolved[-1].before[:0] = first
            except NeedsEditor as error:
                left_out.append(f"{member.name} is left out. {error}")
            except UserError as error:
                raise BadInput(f"In {member.name}: {error}") from None
        if not resolved:
            raise BadInput(" ".join(left_out) or "It has no configurations.")
        return resolved, left_out

    def _members(self, compound: Definition) -> list[Definition]:
        project = self._context.project
        listed = [
            as_table(each) or {"name": each} for each in as_list(compound.body["configurations"])
        ]
        return [
            project.find(
                "configuration",
                project.configurations,
                str(member.get("name")),
                Fields(member).text("folder"),
                compound.scope,
            )
            for member in listed
        ]

    def _resolve(self, entry: Definition) -> Resolved:
        builder = self._builder(entry)
        before, after = self._tasks(entry, "preLaunchTask"), []
        try:
            after = self._tasks(entry, "postDebugTask")
        except UserError as error:  # often an editor's command to close its terminals
            builder.notes.append(str(error))
        adapter = self._choose_adapter(builder)
        self._override(builder)
        if builder.attach:
            builder.values.setdefault("break_on_exceptions", "none")
            if not builder.values.keys() & {"pid", "port", "core"}:
                raise BadInput("It has no process id or port to attach to. Use attach_to_process.")
            if not 0 < builder.values.get("port", 1) < 65536:
                raise BadInput("port must be from 1 to 65535.")
        elif not (_says_what_to_run(builder) or isinstance(adapter, Custom)):
            raise BadInput("It has no program.")
        return Resolved(entry, adapter, builder, before, after)

    def _builder(self, entry: Definition) -> LaunchBuilder:
        written = Fields(entry.body)
        adapter, kind = self._type(written.text("type"))
        request = written.text("request") or "launch"
        if request not in ("launch", "attach"):
            raise NeedsEditor(f"Its request, {request}, needs an editor.")
        for key in filter(written.take, kind.editor_only.split()):
            raise NeedsEditor(f"Its key {key} needs an editor.")
        written.take("name", "preLaunchTask", "postDebugTask", *PRESENTATION_KEYS.split())
        written.take(*kind.ignored.split(), *self._overrides.keys() & {"cwd", "args"})
        is_line = isinstance(written.rest.get("args"), str)
        args = split_template(written.text("args") or "") if is_line else written.words("args")
        variables = Variables(self._context, entry)
        fields = Fields(variables.expand(written.rest))
        builder = LaunchBuilder(
            fields,
            self._context.env,
            self._context.file,
            variables.setting,
            entry.scope.path,
            request == "attach",
            [adapter, *filter(None, [kind.fallback])],
        )
        _take_args(builder, variables.expand, args, redirects=is_line or kind.args_via_shell)
        variables.check()
        take_common_keys(builder)
        kind.translate(builder)
        return builder

    def _type(self, name: str | None) -> tuple[str, LaunchType]:
        if name is None:
            raise BadInput("It has no type.")
        if adapter := LAUNCH_TYPES.get(key := name.strip().lower()):
            return adapter.name, adapter.launch_types[key]
        if name not in self._adapters:
            raise NeedsEditor(f"Its type, {name}, needs an editor.")
        return name, LaunchType()

    def _tasks(self, entry: Definition, key: str) -> list[TaskPlan]:
        variables = Variables(self._context, entry)
        references = variables.expand(as_list(entry.body.get(key) or None))
        variables.check()
        plans = []
        for reference in references:
            task = self._planner.find(reference, entry.scope)
            try:
                plans.append(self._planner.plan(task))
            except UserError as error:
                raise type(error)(f"Its {key}, {task.name}, cannot run. {error}") from None
        return plans

    def _choose_adapter(self, builder: LaunchBuilder) -> Adapter:
        meant = builder.adapters[0]
        name = self._overrides.get("adapter") or next(
            filter(self._is_usable, builder.adapters), meant
        )
        if name not in self._adapters:
            raise BadInput(f"No adapter {name!r}. There are: {', '.join(self._adapters)}.")
        if not self._is_usable(name):
            self._adapters[name].locate(self._context.env)  # its error says how to install it
        if name != meant:
            if "adapter" not in self._overrides:
                builder.notes.append(f"{meant} is not installed, so {name} debugs it")
            if builder.fields.rest:
                builder.notes.append(
                    f"meant for {meant}, not applied: {', '.join(builder.fields.rest)}"
                )
                builder.fields.rest.clear()
        return self._adapters[name]

    def _override(self, builder: LaunchBuilder) -> None:
        given = dict(self._overrides)
        builder.env |= given.pop("env", {})
        builder.fields.rest |= given.pop("adapter_config", {})
        if "stdin" in given:
            builder.set(terminal=False)
        builder.set(**given)

    def _is_usable(self, name: str) -> bool:
        if name not in self._installed:
            self._installed[name] = self._adapters[name].is_installed(self._context.env)
        return self._installed[name]


def _take_args(
    builder: LaunchBuilder, expand: Callable[[Any], Any], templates: list[str], redirects: bool
) -> None:
    """Redirections are told from how `args` is written, so that no variable's value is one."""
    args = []
    words = iter(templates)
    for word in words:
        if redirects and word == "<":
            builder.stdin_file = expand(next(words, None))
        elif redirects and word in _REDIRECTIONS:
            builder.notes.append(
                f"output is not sent to {expand(next(words, ''))}: use read_output"
            )
        elif word != "${command:pickArgs}" and not (redirects and word == "2>&1"):
            args.append(expand(word))
    builder.set(args=args)


def _says_what_to_run(builder: LaunchBuilder) -> bool:
    keys = {*builder.values, *builder.fields.rest}
    return bool(
        builder.cargo or keys & {"program", "module", "url", "runtimeExecutable", "launchCommands"}
    )
