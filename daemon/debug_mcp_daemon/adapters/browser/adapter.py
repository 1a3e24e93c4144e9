"""Has js-debug start a browser, or join one. The first page is the session, the rest children."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import urlsplit

import anyio
import psutil

from debug_mcp_common.errors import BadInput, Disconnected, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.browser import installed
from debug_mcp_daemon.adapters.browser.page import PageClient
from debug_mcp_daemon.adapters.browser.quirks import PAGE
from debug_mcp_daemon.adapters.browser.root import Root
from debug_mcp_daemon.adapters.browser.urls import checked_url, file_of
from debug_mcp_daemon.adapters.javascript.adapter import ONLY_GUARDED_DESCRIPTIONS, JsDebug
from debug_mcp_daemon.adapters.support import locate, process_info, transports
from debug_mcp_daemon.adapters.support.adapter import Adapter
from debug_mcp_daemon.adapters.support.fields import Fields, NeedsEditor
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder, LaunchType
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.model import Attach, Launch
from debug_mcp_daemon.model.events import Preparing

DEFAULT_PORT = 9222
START_MILLISECONDS = 60_000
# A configuration's server may be starting beside it, in a compound.
SERVER_MILLISECONDS = 15_000
SERVER_POLL_SECONDS = 0.1
_PROCESS_NAMES = re.compile(r"(google[- ])?chrom(e|ium).*|msedge|microsoft[- ]edge.*")
_CHANNELS = ("*", "stable", "beta", "dev", "canary", "custom")
_LIBRARIES = ["**/node_modules/**", "**/@vite/**", "**/@react-refresh", "**/webpack/runtime/**"]
_EDITORS_OWN = "browserLaunchLocation browserAttachLocation targetSelection cleanUp restart"


def _page(builder: LaunchBuilder) -> None:
    fields = builder.fields
    if builder.values.pop("stop_on_entry", None):
        builder.notes.append("stopOnEntry is not applied to a page")
    if builder.attach:
        builder.set(host=fields.text("address"))
        builder.values.setdefault("port", DEFAULT_PORT)
        if url := fields.text("url"):
            fields.rest.setdefault("urlFilter", url)
        return
    fields.take("port")
    file, url = fields.text("file"), fields.text("url")
    if not (url := (builder.folder / file).as_uri() if file else url):
        raise BadInput("It has no url or file.")
    builder.set(url=checked_url(url), program=file_of(url))
    fields.rest.setdefault("timeout", SERVER_MILLISECONDS)


def _page_in_edge(builder: LaunchBuilder) -> None:
    _page(builder)
    edges = [*filter(installed.is_edge, installed.browsers(builder.client_env))]
    if builder.attach or builder.fields.rest.get("runtimeExecutable", "*") not in _CHANNELS:
        return
    if edges:
        builder.fields.rest["runtimeExecutable"] = edges[0]
    else:
        builder.notes.append("Edge was not found, so another browser shows the page")


class Browser(Adapter):
    name = "browser"
    quirks = PAGE
    launch_types: ClassVar = {
        f"{prefix}{name}": LaunchType(translate, _EDITORS_OWN, editor_only="server useWebView")
        for name, translate in (("chrome", _page), ("msedge", _page_in_edge))
        for prefix in ("", "pwa-")
    }
    usual_port = DEFAULT_PORT
    config_keys = """
        headless webRoot pathMapping urlFilter runtimeExecutable runtimeArgs userDataDir timeout
        sourceMaps outFiles resolveSourceMapLocations sourceMapPathOverrides sourceMapRenames
        pauseForSourceMap perScriptSourcemaps vueComponentPaths skipFiles smartStep showAsyncStacks
        timeouts trace disableNetworkCache includeDefaultArgs enableContentValidation inspectUri
        customDescriptionGenerator customPropertiesGenerator
    """
    reserved_keys = f"url file port address server outputCapture {_EDITORS_OWN}"
    attaches_with_ptrace = False
    _js_debug: JsDebug

    @classmethod
    def of(cls, settings: Mapping[str, Json]) -> Self:
        browser = super().of(settings)
        browser._js_debug = JsDebug.of(settings)
        return browser

    def claims(self, target: Launch | Attach) -> bool:
        if isinstance(target, Launch):
            return target.url is not None
        is_here = target.port and process_info.is_local(target.host)
        process = process_info.listener(target.port or 0) if is_here else None
        return bool(process and any(map(_PROCESS_NAMES.fullmatch, process_info.names(process))))

    def locate(self, env: Mapping[str, str]) -> str:
        try:
            self._js_debug.locate(env)
            return self._command(env, None)[0]
        except Refused as error:
            raise NeedsEditor(str(error)) from None  # the rest of a compound can still start

    def _command(self, env: Mapping[str, str], wanted: str | None) -> list[str]:
        if wanted and wanted not in _CHANNELS:
            if found := locate.on_path(wanted, env):
                return [found]
            raise Refused(f"{wanted}, the runtimeExecutable, was not found. Correct or remove it.")
        configured = locate.configured_command(self.name, self.settings, env)
        if command := configured or installed.browsers(env)[:1]:
            return command
        raise Refused(
            "No Chromium, Chrome or Edge was found. Install one (`apt install chromium`), "
            "or set command in [adapters.browser]."
        )

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        self._js_debug.locate(target.env)
        given, client = Fields(target.adapter_config), resources.client
        assert isinstance(client, PageClient)
        client.web_root = target.cwd / (given.text("webRoot") or _web_root(target))
        client.is_headless = given.flag("headless") is not False and isinstance(target, Launch)
        if isinstance(target, Launch):
            arguments = await self._launch_arguments(target, given, client.is_headless, resources)
        else:
            arguments = await _attach_arguments(target)
        arguments |= {
            "type": "pwa-chrome",
            "name": "page",
            "__workspaceFolder": str(resources.folders[0]),
            "webRoot": str(client.web_root),
            "skipFiles": _LIBRARIES if target.just_my_code else [],
            "smartStep": False,
            # React's would list each component that made the element as if it were a caller.
            "showAsyncStacks": False,
            "customDescriptionGenerator": ONLY_GUARDED_DESCRIPTIONS,
            "resolveSourceMapLocations": ["**", "!**/node_modules/**"],
        }
        # js-debug leaves temporary files behind, and so does a browser that is killed.
        tidy = replace(target, env={**target.env, "TMPDIR": str(resources.scratch)})
        stream = await self._js_debug.serve(tidy, resources)
        opening = AdapterConnection.of(stream, target, arguments | given.rest)
        try:
            page = await Root(resources, self.open_child).first_page(opening)
        finally:
            resources.last_words = b""  # its banner, or its own stack at a browser's failure
        return replace(page, endpoint=opening.endpoint)

    async def open_child(self, request: Json) -> AdapterConnection:
        return await self._js_debug.open_child(request)

    async def _launch_arguments(
        self, launch: Launch, given: Fields, headless: bool, resources: SessionResources
    ) -> Json:
        if launch.url is None:
            raise BadInput("The browser debugs a page. Give url.")
        program, *options = self._command(launch.env, given.text("runtimeExecutable"))
        options += [*installed.flags(headless), *given.words("runtimeArgs")]
        # `false` would be the user's own profile, with their logins.
        named = given.take("userDataDir")
        profile = launch.cwd / named if isinstance(named, str) else resources.scratch / "profile"
        await _until_served(launch.url, (given.number("timeout") or 0) / 1000, resources)
        return {
            "request": "launch",
            "cwd": str(launch.cwd),
            "runtimeExecutable": program,
            "runtimeArgs": [*options, _blank_page(launch, resources)],
            "userDataDir": str(profile),
            "timeout": START_MILLISECONDS,
            # For the last words of one that does not start.
            "trace": {"stdio": True, "logFile": None},
        }


def _blank_page(launch: Launch, resources: SessionResources) -> str:
    """Only a file may go on to a file."""
    if launch.program is None:
        return "about:blank"
    (blank := resources.scratch / "blank.html").touch()
    return blank.as_uri()


async def _attach_arguments(attach: Attach) -> Json:
    advice = "Start it with --remote-debugging-port and a --user-data-dir of its own."
    if not attach.port:
        raise BadInput(f"A browser is attached to by port. {advice}")
    await (await transports.connect(attach.host, attach.port, advice)).aclose()
    return {
        "request": "attach",
        "address": attach.host,
        "port": attach.port,
        "timeout": attach.verify_timeout * 1000,
        "pathMapping": {remote: str(local) for remote, local in attach.source_paths.items()},
    }


def _local_address(url: str | None) -> tuple[str, int] | None:
    parts = urlsplit(url or "")
    if parts.scheme == "file" or not process_info.is_local(host := parts.hostname or ""):
        return None
    return host, parts.port or (443 if parts.scheme == "https" else 80)


async def _until_served(url: str, seconds: float, resources: SessionResources) -> None:
    """Saves starting a browser for a server that is not there."""
    deadline = anyio.current_time() + seconds
    while address := _local_address(url):
        try:
            advice = "Start the page's server first, with run_task or start_debugging."
            await (await transports.connect(*address, advice)).aclose()
            break
        except Disconnected:
            if anyio.current_time() >= deadline:
                raise
        resources.emit(Preparing(f"waiting for a server on port {address[1]}"))
        await anyio.sleep(SERVER_POLL_SECONDS)
    resources.emit(Preparing("loading the page"))


def _web_root(target: Launch | Attach) -> Path:
    """A dev server names sources from where it runs, which may be one package of many."""
    address = _local_address(target.url) if isinstance(target, Launch) else None
    try:
        server = address and process_info.listener(address[1])
        folder = Path(server.cwd()) if server else target.cwd
    except psutil.Error:
        return target.cwd
    return folder if folder.is_relative_to(target.cwd.resolve()) else target.cwd
