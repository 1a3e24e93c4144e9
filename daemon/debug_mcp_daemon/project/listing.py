"""Everything that the workspace defines, each entry tried as far as it can be without running."""

from collections.abc import Callable, Mapping
from pathlib import Path

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_daemon.adapters.support.fields import as_list, as_table
from debug_mcp_daemon.project.files import Definition
from debug_mcp_daemon.project.jobs import Entry, Offerings
from debug_mcp_daemon.project.resolving import Resolver, read_context
from debug_mcp_daemon.project.settings import Settings
from debug_mcp_daemon.project.tasks import TaskPlanner, reference_name
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths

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


def read_offerings(root: Path, settings: Settings, env: Mapping[str, str]) -> Offerings:
    context = read_context(root, settings, env, {})
    resolver, project = Resolver(context, settings, {}), context.project
    allowed = AllowedPaths(settings.allowed_paths, [root])
    planner = TaskPlanner(context.for_tasks())
    multi_root = project.is_multi_root

    def try_launch(definition: Definition) -> None:
        resolved, left_out = resolver.resolve_all(definition)
        if left_out:
            raise BadInput(" ".join(left_out))
        builder = resolved[0].builder
        builds_first = resolved[0].before or (builder.cargo and "program" in builder.values)
        if not (definition.is_compound or builds_first):
            allowed.check_target(builder.ready_target())

    def entry(definition: Definition, attempt: Callable[[Definition], object]) -> Entry:
        result = _describe(definition)
        result.folder = definition.scope.name if multi_root else None
        try:
            attempt(definition)
        except (UserError, OSError) as error:
            said_once = " ".join(["", *project.problems])
            result.problem = str(error).removesuffix(said_once).replace(f"{root}/", "")
        return result

    return Offerings(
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
