"""Everything that the workspace defines, each entry tried as far as it can be without running."""

from collections.abc import Callable, Mapping
from pathlib import Path

from debug_mcp_daemon.backends.headless.resolving import Resolver, read_context
from debug_mcp_daemon.debugging.jobs import Catalogue, Entry
from debug_mcp_daemon.debugging.limits import Limits
from debug_mcp_daemon.workspace.fields import as_list, as_table
from debug_mcp_daemon.workspace.project import Definition
from debug_mcp_daemon.workspace.settings import Settings
from debug_mcp_daemon.workspace.tasks import TaskPlanner, reference_name
from debug_mcp_registry.errors import UserError

_WHAT_RUNS = (
    "program",
    "module",
    "command",
    "script",
    "tsconfig",
    "target",
    "runtimeExecutable",
    "url",
)


def read_catalogue(root: Path, settings: Settings, env: Mapping[str, str]) -> Catalogue:
    context = read_context(root, settings, env, {})
    resolver, project = Resolver(context, settings, {}), context.project
    limits = Limits(settings.allowed_paths, [root])
    planner = TaskPlanner(context.for_tasks())
    multi_root = project.is_multi_root

    def try_launch(definition: Definition) -> None:
        resolved, left_out = resolver.resolve_all(definition)
        if left_out:
            raise UserError(" ".join(left_out))
        draft = resolved[0].draft
        builds_first = resolved[0].before or (draft.cargo and "program" in draft.values)
        if not (definition.is_compound or builds_first):
            limits.check_target(draft.ready_target())

    def entry(definition: Definition, attempt: Callable[[Definition], object]) -> Entry:
        result = _describe(definition)
        result.folder = definition.scope.name if multi_root else None
        try:
            attempt(definition)
        except (UserError, OSError) as error:
            said_once = " ".join(["", *project.problems])
            result.problem = str(error).removesuffix(said_once).replace(f"{root}/", "")
        return result

    return Catalogue(
        [entry(each, try_launch) for each in project.configurations],
        [entry(each, try_launch) for each in project.compounds],
        [entry(each, planner.plan) for each in project.tasks],
        resolver.usable_adapters(),
        project.problems,
    )


def _describe(definition: Definition) -> Entry:
    body = definition.body
    texts = (body.get(key) for key in _WHAT_RUNS)
    runs = next((text for text in texts if text and isinstance(text, str)), None)
    if runs and "command" in body:
        runs = " ".join(
            str(as_table(w).get("value", w)) for w in [runs, *as_list(body.get("args"))]
        )
    if cargo := body.get("cargo"):
        runs = " ".join(map(str, ["cargo", *as_list(as_table(cargo).get("args", cargo))]))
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
