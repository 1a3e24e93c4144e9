"""Every debugger that we know, and which one a target calls for."""

from collections.abc import Mapping

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.adapter import Adapter
from debug_mcp_daemon.adapters.python.adapter import Debugpy
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_registry.errors import UserError, did_you_mean

BUILT_IN: list[type[Adapter]] = [Debugpy]


def all_adapters(settings: Mapping[str, Json]) -> list[Adapter]:
    return [adapter(settings.get(adapter.name, {})) for adapter in BUILT_IN]


def choose(target: Launch | Attach, settings: Mapping[str, Json]) -> Adapter:
    adapters = all_adapters(settings)
    for adapter in adapters:
        if adapter.name == target.adapter or (not target.adapter and adapter.claims(target)):
            return adapter
    names = [adapter.name for adapter in adapters]
    if target.adapter:
        problem = f"No adapter {target.adapter!r}.{did_you_mean(target.adapter, names)}"
    else:
        problem = "Cannot tell which debugger this needs: name one in `adapter`."
    raise UserError(f"{problem} There are: {', '.join(names)}.")
