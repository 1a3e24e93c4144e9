"""From a source file of a CMake project to the program that is built from it."""

import json
import re
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.native.cargo import build_failure
from debug_mcp_daemon.adapters.support.locate import require
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.source import lines_or_none

CACHE = "CMakeCache.txt"
PROJECT = "CMakeLists.txt"
_API = ".cmake/api/v1"


def build_folder(source: Path) -> Path:
    """Of the project that has this file or folder: the newest, and a debug build if any."""
    roots = [folder for folder in (source, *source.parents) if (folder / PROJECT).is_file()]
    found = []
    for root in roots:
        for cache in (it for depth in range(4) for it in root.glob("*/" * depth + CACHE)):
            entries = dict(re.findall(r"(?m)^(\w+):\w+=(.*)", "\n".join(lines_or_none(cache))))
            if Path(entries.get("CMAKE_HOME_DIRECTORY", "/")).resolve() in roots:
                is_debug = entries.get("CMAKE_BUILD_TYPE", "").lower() == "debug"
                found.append((is_debug, cache.stat().st_mtime, cache.parent))
    if not found:
        raise Refused(
            f"{roots[-1]} has no build folder. Make one there with "
            "`cmake -B build -DCMAKE_BUILD_TYPE=Debug`, or give the test's binary."
        )
    return max(found)[2]


async def build(folder: Path, launch: Launch, resources: SessionResources, *options: str) -> None:
    await _cmake(["--build", str(folder), *options], launch, resources)


async def build_program(source: Path, launch: Launch, resources: SessionResources) -> Path:
    folder = build_folder(source)
    query = folder / _API / "query/client-debug-mcp/codemodel-v2"
    query.parent.mkdir(parents=True, exist_ok=True)
    query.touch()
    await _cmake([str(folder)], launch, resources)
    replies = folder / _API / "reply"

    def reply(entry: Json) -> Json:
        return dict(json.loads((replies / entry["jsonFile"]).read_bytes()))

    index = reply({"jsonFile": max(replies.glob("index-*.json")).name})
    model = reply(index["reply"]["client-debug-mcp"]["codemodel-v2"])
    configuration = max(model["configurations"], key=lambda it: it["name"] == "Debug")
    for target in map(reply, configuration["targets"]):
        files = (Path(model["paths"]["source"], it["path"]) for it in target.get("sources", ()))
        if target["type"] == "EXECUTABLE" and source in (file.resolve() for file in files):
            options = [f"--config={configuration['name']}"] * bool(configuration["name"])
            await build(folder, launch, resources, "--target", target["name"], *options)
            return (folder / str(target["artifacts"][0]["path"])).resolve()
    raise BadInput(f"No program in {folder} is built from {source.name}. Give the test's binary.")


async def _cmake(words: list[str], launch: Launch, resources: SessionResources) -> None:
    argv = [require("cmake", launch.env), *words]
    code, said = await resources.run(argv, launch.cwd, launch.env)
    if code:
        raise build_failure("The project does not build:", said.splitlines())
