"""Starts a Python program with debugpy inside it, connected straight to us.

debugpy's own adapter and launcher are two more interpreters to start, and only pass messages on.
Without them the first stop comes sooner, and the program's input, output and exit status are ours.
"""

import importlib.metadata
import importlib.util
import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import anyio
from anyio.abc import ByteStream

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.adapter import Adapter, Opening
from debug_mcp_daemon.adapters.connecting import LOOPBACK, connect, failing
from debug_mcp_daemon.adapters.python.dialect import PythonDialect
from debug_mcp_daemon.adapters.python.door import Door
from debug_mcp_daemon.adapters.python.interpreter import find_interpreter
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_daemon.racing import first_of
from debug_mcp_registry.errors import UserError

LAUNCHER = Path(__file__).with_name("debugpy_launcher.py")
_PROGRAM_ENV = {
    "PYTHONUNBUFFERED": "1",
    "PYTHONIOENCODING": "utf-8",
    # Or each start prints a warning about frozen modules.
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
}


class Debugpy(Adapter):
    name = "debugpy"
    dialect = PythonDialect
    config_keys = """python pythonArgs subProcess justMyCode showReturnValue breakOnSystemExit
        pathMappings django jinja flask pyramid gevent rules redirectOutput variablePresentation
        steppingResumesAllThreads maxExceptionStackFrames debugOptions clientOS autoReload"""

    def claims(self, target: Launch | Attach) -> bool:
        if isinstance(target, Launch) and target.module:
            return True
        if (
            isinstance(target, Launch)
            and target.test
            and target.program
            and target.program.is_dir()
        ):
            return any(target.program.rglob("*test*.py"))
        return target.program is not None and _is_python(target.program)

    def locate(self, env: Mapping[str, str]) -> str:
        return f"built in, {importlib.metadata.version('debugpy')}"

    async def open(self, target: Launch | Attach, stage: Stage) -> Opening:
        options = {
            "justMyCode": target.just_my_code,
            "showReturnValue": True,
            "breakOnSystemExit": [],
            **target.adapter_config,
        }
        if isinstance(target, Attach) and target.port:
            options["pathMappings"] = options.get("pathMappings", []) + [
                {"remoteRoot": remote, "localRoot": str(local)}
                for remote, local in target.source_paths.items()
            ]
            return await _connect(target.host, target.port, options)
        door = Door(stage, options)
        await stage.tasks.start(door.serve)
        if isinstance(target, Attach):
            return Opening(await self._inject(target, stage, door), "attach", options)
        stream = await self._launch(target, stage, door)
        return Opening(stream, "launch", options | {"stopOnEntry": target.stop_on_entry})

    async def open_child(self, request: Json, stage: Stage) -> Opening:
        configuration = request["configuration"]
        address = configuration["connect"]
        return await _connect(address.get("host", LOOPBACK), address["port"], configuration)

    async def _launch(self, launch: Launch, stage: Stage, door: Door) -> ByteStream:
        config = self.settings | launch.adapter_config
        python, origin = find_interpreter(launch, config.get("python"), stage.folders)
        inside = python.is_relative_to(stage.folders[0])
        stage.note(
            f"python: {python.relative_to(stage.folders[0]) if inside else python} ({origin})"
        )
        plan = {
            "debugpy": str(_debugpy_folder()),
            "port": door.port,
            "token": door.token,
            "children": bool(config.get("subProcess", True)),
            "module": launch.module,
            "program": launch.program and str(launch.program),
            "tests": _tests(launch),
            "stop_at_failures": launch.break_on_exceptions != "none",
        }
        env = {**_PROGRAM_ENV, **launch.env, "DEBUG_MCP_LAUNCH": json.dumps(plan)}
        argv = [str(python), *config.get("pythonArgs", []), str(LAUNCHER), *launch.args]
        program = await stage.start_program(argv, replace(launch, env=env))
        return await first_of(door.first, failing("Python", program.wait))

    async def _inject(self, attach: Attach, stage: Stage, door: Door) -> ByteStream:
        if attach.pid is None:
            raise UserError("debugpy cannot open core dumps.")
        argv = [sys.executable, str(_debugpy_folder()), "--connect", f"{LOOPBACK}:{door.port}"]
        argv += ["--adapter-access-token", door.token, "--pid", str(attach.pid)]
        injector = await stage.spawn(argv, attach.cwd, {**_PROGRAM_ENV, **attach.env})
        # It runs gdb, which stays until the handshake is over, and whose chatter matters only if
        # nothing connects.
        said = b""
        with anyio.move_on_after(attach.verify_timeout) as patience:

            async def listen() -> None:
                nonlocal said
                while injector.stdout and (chunk := await anext(injector.stdout, b"")):
                    said = (said + chunk)[-1000:]
                patience.deadline = min(patience.deadline, anyio.current_time() + 3)

            stage.tasks.start_soon(listen)
            return await door.first()
        stage.session.output.write_bytes(said)
        raise UserError(
            f"debugpy could not be loaded into pid {attach.pid}. That needs gdb (lldb on macOS) "
            "on PATH and the right to ptrace the process. Or start the program with "
            "`python -m debugpy --listen PORT`, and attach by port."
        )


async def _connect(host: str, port: int, options: Json) -> Opening:
    advice = f"Start the program with `python -m debugpy --listen {port} ...`."
    return Opening(await connect(host, port, advice), "attach", options, f"{host}:{port}")


def _tests(launch: Launch) -> list[str] | None:
    """None unless this is a test run. `python -m pytest` is one too."""
    if launch.test:
        return [str(launch.program) + "".join(launch.test.partition("::")[1:])]
    return [] if launch.module == "pytest" else None


def _debugpy_folder() -> Path:
    spec = importlib.util.find_spec("debugpy")
    if not (spec and spec.origin):
        raise UserError("debugpy is missing from debug-mcp's environment. Reinstall debug-mcp.")
    return Path(spec.origin).parent


def _is_python(program: Path) -> bool:
    if program.is_dir():
        return (program / "__main__.py").is_file()
    with suppress(OSError), program.open("rb") as file:
        first_line = file.readline(200)
        if first_line.startswith(b"#!") and b"python" in first_line:
            return True
    return program.suffix in (".py", ".pyw")
