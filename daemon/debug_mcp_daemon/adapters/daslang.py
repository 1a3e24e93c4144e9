"""daslang, whose debugger runs inside the program."""

from collections.abc import Mapping

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import connecting, finding
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS, Dialect
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_registry.errors import UserError

_NO_WATCHPOINT = (
    "daslang does not support watchpoints on Linux, nor over four elsewhere. Try trace."
)


class DaslangDialect(Dialect):
    answers_unknown_requests = False
    suffixes = (".das",)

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
