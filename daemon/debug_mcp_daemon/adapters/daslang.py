"""daslang, whose debugger runs inside the program."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import connecting, finding
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.definitions import find_definition
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS, Dialect
from debug_mcp_daemon.debugging.model import Frame, Raised, Thread
from debug_mcp_daemon.debugging.source import lines_or_none
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_daemon.debugging.values import DapValues
from debug_mcp_registry.errors import UserError

_NO_WATCHPOINT = (
    "daslang does not support watchpoints on Linux, nor over four elsewhere. Try trace."
)


class _Values(DapValues):
    unknown_name = re.compile("unknown variable")

    def tidy(self, raw: Json) -> Json | None:
        text = re.sub(r"^\(.* 0x[0-9a-f]+ ref = (.*)\)$", r"\1", raw.get("value") or "")
        return raw | {"value": re.sub(r"^\[\d+\] (.*)", r"[\1]", text)}


class DaslangDialect(Dialect):
    answers_unknown_requests = False
    suffixes = (".das",)
    clutter = re.compile(rb"(\[I\] )?dap: (connected|install debug agent).*\n")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.values = _Values(self)

    @property
    def outlives_its_client(self) -> bool:
        return True

    def entry_point(self) -> Breakpoint | None:
        program = self.target.program if self.target else None
        found = next(_definitions(lines_or_none(program), "main"), None)
        return Breakpoint(path=program, line=found[1]) if found else None

    def find_function(self, name: str) -> tuple[Path, int] | None:
        return find_definition(name, self.target, self.suffixes, _definitions)

    def frame(self, raw: Json) -> Frame | None:
        return super().frame(raw | {"name": (raw.get("name") or "").removeprefix("def ")})

    async def threads(self) -> list[Thread]:
        # One without a name is called by its address.
        threads = await super().threads()
        return [Thread(each.id, re.sub(r"^0x.*", "", each.name)) for each in threads]

    async def exception(self, stopped: Json, frames: Sequence[Frame]) -> Raised | None:
        if self.target and self.target.break_on_exceptions == "none":
            return None
        return Raised("panic", (stopped.get("text") or "").strip())

    async def prepare(self) -> None:
        # It does not start until it has been asked for them.
        await self.threads()

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if command != "setDataBreakpoints" or not arguments:
            return await super().request(command, arguments, seconds)
        enabled = [entry | {"enabled": True} for entry in arguments["breakpoints"]]
        body = await super().request(command, {"breakpoints": enabled}, seconds)
        for answer in body.get("breakpoints") or []:
            answer["message"] = answer.get("message") or _NO_WATCHPOINT
        return body

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        is_echo = name == "output" and body.get("category") == "console"
        return None if is_echo else super().event(name, body)


def _definitions(lines: Sequence[str], name: str) -> Iterator[tuple[int, int]]:
    start = re.compile(rf"\s*(\[.*\]\s*)?def (\w+ )*{re.escape(name)}\b")
    for index, line in enumerate(lines):
        if start.match(line):
            # It does not move a breakpoint to the next line that has code.
            body = (n for n in range(index + 1, len(lines)) if re.match(r"\s*\w", lines[n]))
            yield index, (index if line.rstrip().endswith("}") else next(body, index)) + 1


class Daslang(finding.Installed):
    name = "daslang"
    dialect = DaslangDialect
    how_to_install = "Run `pip install daslang`"
    config_keys = "cwd paths pathAliases steppingDebugger runtimeArgs"
    attaches_with_ptrace = False

    def claims(self, target: Launch | Attach) -> bool:
        return bool(target.program and target.program.suffix == ".das")

    def search(self, env: Mapping[str, str]) -> list[str]:
        return finding.installations("daslang", env)

    async def open(self, target: Launch | Attach, stage: Stage) -> Opening:
        arguments: Json = {"cwd": str(target.cwd), **target.adapter_config}
        if isinstance(target, Attach):
            advice = "Start it with `daslang --das-wait-debugger FILE -- --das-debug-port PORT`."
            if not target.port:
                raise UserError(f"daslang attaches only by port. {advice}")
            aliases = {remote: str(local) for remote, local in target.source_paths.items()}
            stream = await connecting.connect(target.host, target.port, advice)
            return Opening.of(stream, target, {"pathAliases": aliases} | arguments)
        argv = self.command(target.env)
        script = str(finding.existing_program(target))
        if target.test:
            raise UserError("daslang cannot pick out a test. Give program and args.")
        port = connecting.free_port()
        # Optimized code has no place for a breakpoint on a line that was folded away.
        argv += ["--das-wait-debugger", "-no-optimization", *arguments.pop("runtimeArgs", [])]
        argv += [script, "--", "--das-debug-port", str(port)]
        argv += ["--das-stepping-debugger"] if arguments.pop("steppingDebugger", False) else []
        program = await stage.start_program([*argv, *target.args], target)
        stream = await connecting.once_listening("daslang", port, program.wait)
        stage.note(f"daslang listens on port {port} of every interface, and cannot be told not to")
        return Opening(stream, "launch", arguments, f"{connecting.LOOPBACK}:{port}")
