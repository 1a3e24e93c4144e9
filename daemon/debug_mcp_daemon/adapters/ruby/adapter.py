"""Starts a Ruby program with rdbg inside it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import connecting, finding
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.ruby.dialect import RubyDialect
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_daemon.racing import first_of
from debug_mcp_registry.errors import UserError

# It prints the backtrace, an array, with a method that takes only a string, and then gives up.
_MEND_POSTMORTEM = (
    "DEBUGGER__::SESSION.instance_variable_get(:@ui).singleton_class.prepend("
    "Module.new { def puts(text = ''); super(text.is_a?(Array) ? '' : text); end })"
)


class Rdbg(finding.Installed):
    name = "rdbg"
    dialect = RubyDialect
    how_to_install = "Run `gem install debug`"
    config_keys = "localfs localfsMap useBundler rdbgExtensions rdbgInitialScripts"
    reserved_keys = "nonstop"
    attaches_with_ptrace = False

    def claims(self, target: Launch | Attach) -> bool:
        program = target.program
        return bool(program and (program.suffix == ".rb" or finding.runs_with(program, "ruby")))

    def search(self, env: Mapping[str, str]) -> list[str]:
        return finding.installations("rdbg", env)

    async def open(self, target: Launch | Attach, stage: Stage) -> Opening:
        # In a program that already runs, `nonstop` would be kept for the next stop, and undo it.
        nonstop = isinstance(target, Launch) and not target.stop_on_entry
        arguments: Json = {"localfs": True, "nonstop": nonstop}
        if isinstance(target, Attach):
            advice = f"Start the program with `rdbg --open --port {target.port or 'PORT'} ...`."
            if not target.port:
                raise UserError(f"rdbg attaches only by port. {advice}")
            if pairs := [f"{remote}:{local}" for remote, local in target.source_paths.items()]:
                arguments |= {"localfs": False, "localfsMap": ",".join(pairs)}
            stream = await connecting.connect(target.host, target.port, advice)
            return Opening.of(stream, target, arguments | target.adapter_config)
        argv = self.command(target.env)
        script = str(finding.existing_program(target))
        if "::" in (target.test or ""):
            raise UserError("rdbg cannot pick out a test. Give program, and your runner's args.")
        address = connecting.private_address(stage)
        if isinstance(address, Path):
            argv += ["--open", f"--sock-path={address}"]
        else:
            argv += ["--open", f"--host={connecting.LOOPBACK}", f"--port={address}"]
        bundler = ["bundle", "exec"] if target.adapter_config.get("useBundler") else []
        argv += ["--no-rc", "--command", "--", *bundler, "ruby", script, *target.args]
        # rdbg sees an uncaught exception only after the fact, from frames that it has kept.
        env = {} if target.break_on_exceptions == "none" else {"RUBY_DEBUG_POSTMORTEM": "1"}
        program = await stage.start_program(argv, replace(target, env={**env, **target.env}))
        arguments["rdbgInitialScripts"] = ["$stdout.sync = true", _MEND_POSTMORTEM]
        await first_of(
            stage.dialect(RubyDialect).waiting.wait, connecting.failing("Ruby", program.wait)
        )
        stream = await connecting.once_listening("Ruby", address, program.wait)
        # Its `launch` would never stop on entry.
        return Opening(stream, "attach", arguments | target.adapter_config)
