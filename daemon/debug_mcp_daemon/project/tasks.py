"""A task of tasks.json, and those it depends on, worked out before any of them runs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.environment import changed
from debug_mcp_daemon.adapters.support.fields import Fields, as_list, as_table, as_text
from debug_mcp_daemon.project.files import Definition, Scope
from debug_mcp_daemon.project.readiness import Readiness
from debug_mcp_daemon.project.shell import Shell, find_shell
from debug_mcp_daemon.project.task_types import as_command, detected_task, task_names
from debug_mcp_daemon.project.variables import Context, Variables

MAX_DEPTH = 50

# A command or an argument, and its `quoting` if it has one.
Word = tuple[str, object]


@dataclass(eq=False)
class TaskPlan:
    # Its label, with its folder if another folder has the same.
    name: str
    command: str
    # Empty for a task that only runs others.
    argv: list[str]
    cwd: Path
    env: Mapping[str, str] = field(repr=False)
    # Only a background task has one.
    readiness: Readiness | None
    in_sequence: bool
    dependencies: list[TaskPlan] = field(default_factory=list)


class TaskPlanner:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._plans: dict[Definition, TaskPlan] = {}

    def find(self, reference: object, near: Scope | None, folder: str | None = None) -> Definition:
        """By its label, or by an object such as {"type": "npm", "script": "build"}."""
        project = self._context.project
        name = reference_name(reference)
        defined = any(name in (task.name, task.full_name, *task.aliases) for task in project.tasks)
        if not defined and (body := detected_task(name)):
            scope = project.scopes_named(folder)[0] if folder else near or project.home
            return Definition(name, body, scope)
        return project.find("task", project.tasks, name, folder, near)

    def plan(self, task: Definition, path: tuple[Definition, ...] = ()) -> TaskPlan:
        """An error names the task at fault only if that is a dependency."""
        if task in path:
            cycle = " -> ".join(each.name for each in (*path[path.index(task) :], task))
            raise BadInput(f"Tasks depend on each other in a cycle: {cycle}.")
        if len(path) > MAX_DEPTH:
            raise BadInput(f"Tasks depend on each other more than {MAX_DEPTH} deep.")
        if task not in self._plans:
            try:
                variables = Variables(self._context, task)
                references = variables.expand(as_list(task.body.get("dependsOn")))
                plan = self._plan_alone(task, variables)
                needed = [self.find(reference, task.scope) for reference in references]
            except UserError as error:
                raise type(error)(f"Task {task.name!r}: {error}") if path else error from None
            plan.dependencies = [self.plan(each, (*path, task)) for each in needed]
            self._plans[task] = plan
        return self._plans[task]

    def _plan_alone(self, task: Definition, variables: Variables) -> TaskPlan:
        folder = task.scope.path
        keys = ("path", "script", "tsconfig")
        located = {key: variables.expand(task.body.get(key)) for key in keys}
        fields = Fields(as_command(task.body | located, folder))
        options = Fields(variables.expand(fields.table("options")))
        env = changed({**self._context.env, "TERM": "dumb"}, options.environment("env"))
        cwd = folder / (options.text("cwd") or "")
        self._context.check_directory(cwd)
        command = as_list(fields.take("command") or None)
        words = [_word(word) for word in (*command, *fields.items("args"))] if command else []
        if not (task.body.get("dependsOn") or words):
            raise BadInput("It has neither a command nor dependsOn.")
        argv = [variables.expand(text) for text, _ in words]
        if words and fields.text("type") == "shell":
            chosen = Fields(options.table("shell"))
            shell = find_shell(env, chosen.text("executable"), chosen.words("args"))
            # A command is shell text, unless it is the path of a program.
            is_path = "/" in argv[0] and os.path.isfile(cwd / argv[0])  # noqa: PTH113
            argv = shell.argv(_line(shell, words, is_path, variables))
        variables.check()
        background = fields.flag("isBackground", "isWatching")
        twins = [other for other in self._context.project.tasks if other.name == task.name]
        shared_name = any(other.scope is not task.scope for other in twins)
        return TaskPlan(
            name=task.full_name if shared_name else task.name,
            command=" ".join(text for text, _ in words),
            argv=argv,
            cwd=cwd,
            env=env,
            readiness=Readiness(fields.items("problemMatcher")) if background else None,
            in_sequence=fields.text("dependsOrder") == "sequence",
        )


def reference_name(reference: object) -> str:
    if isinstance(reference, dict):
        return next(iter(task_names(reference)), None) or str(reference.get("task") or reference)
    return str(reference)


def _line(shell: Shell, words: list[Word], is_path: bool, variables: Variables) -> str:
    (command, quoting), *args = words
    if quoting or is_path:
        head = shell.argument(command, quoting or "strong", variables)
    else:
        head = shell.line(variables.pieces(command))
    return " ".join([head, *(shell.argument(*arg, variables) for arg in args)])


def _word(written: object) -> Word:
    table: Json = as_table(written)
    parts = as_list(table.get("value")) if table else [written]
    text = " ".join(as_text(part, "Each of command and args") for part in parts)
    return text, table and (table.get("quoting") or "strong")
