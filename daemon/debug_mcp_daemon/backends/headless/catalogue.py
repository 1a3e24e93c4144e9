"""Everything that the workspace defines, each entry tried as far as it can be without running."""

from collections.abc import Callable, Mapping
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.backends.headless.configured import resolve_all
from debug_mcp_daemon.backends.headless.resolving import Resolver, read_context
from debug_mcp_daemon.debugging.jobs import Catalogue, Entry
from debug_mcp_daemon.workspace.fields import as_list, as_table
from debug_mcp_daemon.workspace.project import Definition
from debug_mcp_daemon.workspace.tasks import reference_name
from debug_mcp_registry.errors import UserError

_WHAT_RUNS = ("program", "module", "command", "script", "target", "runtimeExecutable", "url")


def read_catalogue(root: Path, env: Mapping[str, str], adapters: Mapping[str, Json]) -> Catalogue:
    resolver = Resolver(read_context(root, env, {}), adapters, {})
    project = resolver.context.project
    multi_root = project.is_multi_root

    def try_launch(definition: Definition) -> None:
        resolved, left_out = resolve_all(resolver, definition)
        if left_out:
            raise UserError(" ".join(left_out))
        if not (definition.is_compound or resolved[0].before):
            resolved[0].ready_target()

    def entry(definition: Definition, attempt: Callable[[Definition], object]) -> Entry:
        result = _describe(definition)
        result.folder = definition.scope.name if multi_root else None
        try:
            attempt(definition)
        except (UserError, OSError) as error:
            result.problem = str(error).replace(f"{root}/", "")
        return result

    return Catalogue(
        [entry(each, try_launch) for each in project.configurations],
        [entry(each, try_launch) for each in project.compounds],
        [entry(each, resolver.planner.plan) for each in project.tasks],
        [name for name in resolver.adapters if not resolver.lack_of(name)],
        project.problems,
    )


def _describe(definition: Definition) -> Entry:
    body = definition.body
    runs = next((body[key] for key in _WHAT_RUNS if isinstance(body.get(key), str)), None)
    if runs and "command" in body:
        runs = " ".join(
            str(as_table(w).get("value", w)) for w in [runs, *as_list(body.get("args"))]
        )
    after = as_list(body.get("preLaunchTask") or body.get("dependsOn") or None)
    members = as_list(body.get("configurations"))
    return Entry(
        name=definition.name,
        type=body.get("type") and str(body["type"]),
        request=body.get("request") and str(body["request"]),
        runs=runs and runs.replace("${workspaceFolder}/", "").replace("${workspaceRoot}/", ""),
        members=[str(as_table(member).get("name", member)) for member in members] or None,
        after=[reference_name(task) for task in after] or None,
        background=body.get("isBackground") is True or None,
    )
