"""From a launch configuration, as it is written, to something that can be debugged."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.adapter import Adapter
from debug_mcp_daemon.adapters.catalog import all_adapters
from debug_mcp_daemon.adapters.custom import Custom
from debug_mcp_daemon.adapters.python.interpreter import find_interpreter
from debug_mcp_daemon.backends.headless.debug_types import (
    DEBUG_TYPES,
    PRESENTATION_KEYS,
    DebugType,
    take_common_keys,
)
from debug_mcp_daemon.backends.headless.draft import Draft
from debug_mcp_daemon.debugging.limits import Limits
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_daemon.workspace.fields import Fields, NeedsEditor, as_list, as_table
from debug_mcp_daemon.workspace.project import Definition, Project
from debug_mcp_daemon.workspace.settings import Settings
from debug_mcp_daemon.workspace.tasks import TaskPlan, TaskPlanner
from debug_mcp_daemon.workspace.variables import Context, Variables, split_template
from debug_mcp_registry.errors import UserError

_REDIRECTIONS = ("<", ">", ">>", "1>", "2>", "&>")


@dataclass
class Resolved:
    entry: Definition
    adapter: Adapter
    draft: Draft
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

    limits = Limits(settings.allowed_paths, [root])
    return Context(Project(root), env, interpreter, limits.check_directory, inputs, file)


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
                raise UserError(f"In {member.name}: {error}") from None
        if not resolved:
            raise UserError(" ".join(left_out) or "It has no configurations.")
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
        draft = self._draft(entry)
        before, after = self._tasks(entry, "preLaunchTask"), []
        try:
            after = self._tasks(entry, "postDebugTask")
        except UserError as error:  # often an editor's command to close its terminals
            draft.notes.append(str(error))
        adapter = self._choose_adapter(draft)
        self._override(draft)
        if draft.attach:
            draft.values.setdefault("break_on_exceptions", "none")
            if not draft.values.keys() & {"pid", "port", "core"}:
                raise UserError("It has no process id or port to attach to. Use attach_to_process.")
            if not 0 < draft.values.get("port", 1) < 65536:
                raise UserError("port must be from 1 to 65535.")
        elif not (_says_what_to_run(draft) or isinstance(adapter, Custom)):
            raise UserError("It has no program.")
        return Resolved(entry, adapter, draft, before, after)

    def _draft(self, entry: Definition) -> Draft:
        written = Fields(entry.body)
        kind, request = self._type(written.text("type")), written.text("request") or "launch"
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
        draft = Draft(fields, variables, entry.scope.path, request == "attach", kind.adapters)
        _take_args(draft, args, redirects=is_line or kind.args_via_shell)
        variables.check()
        take_common_keys(draft)
        kind.translate(draft)
        return draft

    def _type(self, name: str | None) -> DebugType:
        if name is None:
            raise UserError("It has no type.")
        if known := DEBUG_TYPES.get(name.strip().lower()):
            return known
        if name not in self._adapters:
            raise NeedsEditor(f"Its type, {name}, needs an editor.")
        return DebugType((name,))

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

    def _choose_adapter(self, draft: Draft) -> Adapter:
        meant = draft.adapters[0]
        name = self._overrides.get("adapter") or next(
            filter(self._is_usable, draft.adapters), meant
        )
        if name not in self._adapters:
            raise UserError(f"No adapter {name!r}. There are: {', '.join(self._adapters)}.")
        if not self._is_usable(name):
            self._adapters[name].locate(self._context.env)  # its error says how to install it
        if name != meant:
            if "adapter" not in self._overrides:
                draft.notes.append(f"{meant} is not installed, so {name} debugs it")
            if draft.fields.rest:
                draft.notes.append(
                    f"meant for {meant}, not applied: {', '.join(draft.fields.rest)}"
                )
                draft.fields.rest.clear()
        return self._adapters[name]

    def _override(self, draft: Draft) -> None:
        given = dict(self._overrides)
        draft.env |= given.pop("env", {})
        draft.fields.rest |= given.pop("adapter_config", {})
        if "stdin" in given:
            draft.set(terminal=False)
        draft.set(**given)

    def _is_usable(self, name: str) -> bool:
        if name not in self._installed:
            self._installed[name] = self._adapters[name].is_installed(self._context.env)
        return self._installed[name]


def _take_args(draft: Draft, templates: list[str], redirects: bool) -> None:
    """Redirections are told from how `args` is written, so that no variable's value is one."""
    args, expand = [], draft.variables.expand
    words = iter(templates)
    for word in words:
        if redirects and word == "<":
            draft.stdin_file = expand(next(words, None))
        elif redirects and word in _REDIRECTIONS:
            draft.notes.append(f"output is not sent to {expand(next(words, ''))}: use read_output")
        elif word != "${command:pickArgs}" and not (redirects and word == "2>&1"):
            args.append(expand(word))
    draft.set(args=args)


def _says_what_to_run(draft: Draft) -> bool:
    keys = {*draft.values, *draft.fields.rest}
    return bool(draft.cargo or keys & {"program", "module", "runtimeExecutable", "launchCommands"})
