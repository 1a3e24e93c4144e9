"""Starts a Ruby program with rdbg inside it."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.ruby import testing
from debug_mcp_daemon.adapters.ruby.quirks import RUBY, RubyClient
from debug_mcp_daemon.adapters.support import locate, transports
from debug_mcp_daemon.adapters.support.fields import NeedsEditor
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder, LaunchType
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.model import Attach, Launch
from debug_mcp_daemon.racing import first_of

SCRIPTS = [Path(__file__).with_name(name) for name in ("mends.rb", "previews.rb")]


def _rdbg(builder: LaunchBuilder) -> None:
    fields = builder.fields
    command = fields.words("command")
    if command[:2] == ["bundle", "exec"]:
        fields.rest["useBundler"], command = True, command[2:]
    # Any other command, such as rspec or rails, is itself a Ruby script.
    words = command[1:] if command[:1] == ["ruby"] else command
    words += filter(None, [fields.text("script")])
    if words and words[0].startswith("-"):
        raise NeedsEditor("Options for ruby in its command need an editor. Put them in RUBYOPT.")
    if words:
        path = builder.client_env.get("PATH")
        installed = "/" not in words[0] and shutil.which(words[0], path=path)
        builder.set(program=installed or words[0], args=[*words[1:], *builder.values["args"]])
    builder.set(terminal=fields.flag("useTerminal"))
    if (address := fields.text("debugPort")) and builder.attach:
        builder.set_address(address)


class Rdbg(locate.Installed):
    name = "rdbg"
    quirks = RUBY
    launch_types: ClassVar = {
        "rdbg": LaunchType(_rdbg, "askParameters waitLaunchTime showProtocolLog")
    }
    process_names = r"ruby[\d.]*"
    manifests = "Gemfile .rspec"
    how_to_install = "Run `gem install debug`"
    config_keys = "localfs localfsMap useBundler rdbgExtensions rdbgInitialScripts"
    reserved_keys = "nonstop"
    attaches_with_ptrace = False

    def claims(self, target: Launch | Attach) -> bool:
        program = target.program
        if isinstance(target, Launch) and target.test and program and program.is_dir():
            return testing.has_tests(program)
        return bool(program and (program.suffix == ".rb" or locate.runs_with(program, "ruby")))

    def search(self, env: Mapping[str, str]) -> list[str]:
        return locate.installations("rdbg", env)

    async def plan(self, launch: Launch, resources: SessionResources) -> list[Run]:
        return await testing.plan(launch, resources) if launch.test else []

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        # In a program that already runs, `nonstop` would be kept for the next stop, and undo it.
        nonstop = isinstance(target, Launch) and not target.stop_on_entry
        arguments: Json = {"localfs": True, "nonstop": nonstop}
        arguments["rdbgInitialScripts"] = [  # each must be one line
            f"::Object.new.instance_eval(['{script.read_bytes().hex()}'].pack('H*'))"
            for script in SCRIPTS
        ]
        if isinstance(target, Attach):
            advice = f"Start the program with `rdbg --open --port {target.port or 'PORT'} ...`."
            if not target.port:
                raise Refused(f"rdbg attaches only by port. {advice}")
            if pairs := [f"{remote}:{local}" for remote, local in target.source_paths.items()]:
                arguments |= {"localfs": False, "localfsMap": ",".join(pairs)}
            stream = await transports.connect(target.host, target.port, advice)
            return AdapterConnection.of(stream, target, arguments | target.adapter_config)
        argv = self.command(target.env)
        script = str(locate.existing_program(target))
        address = transports.private_address(resources)
        if isinstance(address, Path):
            argv += ["--open", f"--sock-path={address}"]
        else:
            argv += ["--open", f"--host={transports.LOOPBACK}", f"--port={address}"]
        ruby = ["ruby"]
        if target.adapter_config.get("useBundler"):
            ruby = ["bundle", "exec", "ruby", f"-r{Path(__file__).with_name('bundled.rb')}"]
        argv += ["--no-rc", "--command", "--", *ruby, script, *target.args]
        # rdbg sees an uncaught exception only after the fact, from frames that it has kept.
        keeps_frames = target.break_on_exceptions != "none" and not target.test
        env = {"RUBY_DEBUG_POSTMORTEM": "1"} if keeps_frames else {}
        program = await resources.start_program(argv, replace(target, env={**env, **target.env}))
        arguments["rdbgInitialScripts"] += ["$stdout.sync = true"]
        assert isinstance(resources.client, RubyClient)
        resources.client.folder = target.cwd
        await first_of(resources.client.waiting.wait, transports.failing("Ruby", program.wait))
        stream = await transports.once_listening("Ruby", address, program.wait)
        # Its `launch` would never stop on entry.
        return AdapterConnection(stream, "attach", arguments | target.adapter_config)
