"""Makes a session of each process that a native program forks.

lldb follows one side of a fork, and GDB's DAP one process. So a small library holds each child at
its birth, and another debugger attaches to it.
"""

import itertools
import re
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import anyio
from anyio.abc import SocketAttribute, SocketStream

from debug_mcp_daemon.adapters.support import binaries, locate, transports
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.model import Attach, Launch
from debug_mcp_daemon.model.events import Unfollowed

# Each has a debugger of its own, which takes about a second to attach.
MAX_AT_ONCE = 8
MAX_IN_ALL = 32
_TOO_MANY = f"only {MAX_IN_ALL} forks are followed, {MAX_AT_ONCE} at a time"
_GATE = Path(__file__).with_name("fork_gate.c")
_IMPORTS = (b"\0fork\0", b"\0fork@", b"\0daemon\0", b"\0forkpty\0")


async def followed(launch: Launch, resources: SessionResources, is_test: bool) -> Launch:
    """The same launch, with what it takes to follow its forks, if it has any."""
    program = locate.existing_program(launch).resolve()
    if is_test and not resources.breakpoints:
        return launch
    if not any(binaries.contains(program, name) for name in _IMPORTS):
        return launch
    if sys.platform != "linux" or not binaries.loads_libraries(program):
        if resources.breakpoints:
            resources.emit(
                Unfollowed("forks are followed only in dynamically linked Linux programs")
            )
        return launch
    library, address = resources.scratch / "fork_gate.so", transports.private_address(resources)
    compiler = next(filter(None, (locate.on_path(it, launch.env) for it in ("cc", "clang"))), None)
    if not (compiler and isinstance(address, Path)) or re.search(r"[\s:]", str(library)):
        resources.emit(Unfollowed("following forks takes cc on PATH, and a plain, short TMPDIR"))
        return launch
    argv = [compiler, "-shared", "-fPIC", "-pthread", str(_GATE), "-o", str(library)]
    code, said = await resources.run(argv, resources.scratch, launch.env)
    if code:
        resources.emit(Unfollowed(f"following forks takes cc, which failed: {said[:200]}"))
        return launch
    # Only a test can say whether its child's crash is a failure: a death test asks for one.
    parent = replace(launch, break_on_exceptions="none") if is_test else launch
    resources.tasks.start_soon(_serve, await anyio.create_unix_listener(address), parent, resources)
    env = {"DEBUG_MCP_FORKING": str(program), "DEBUG_MCP_FORK_GATE": str(address)}
    env["LD_PRELOAD"] = ":".join(filter(None, [launch.env.get("LD_PRELOAD"), str(library)]))
    return replace(launch, env={**launch.env, **env})


async def _serve(
    listener: anyio.abc.SocketListener, launch: Launch, resources: SessionResources
) -> None:
    places, births = anyio.Semaphore(MAX_AT_ONCE), itertools.count(1)

    async def follow(child: SocketStream) -> None:
        def let_go() -> None:
            with suppress(OSError):
                child.extra(SocketAttribute.raw_socket).shutdown(socket.SHUT_WR)

        async with child:
            with suppress(anyio.EndOfStream, anyio.BrokenResourceError):
                pid = int.from_bytes(await child.receive(4), sys.byteorder)
                if places.value and next(births) <= MAX_IN_ALL:
                    async with places:
                        await resources.follow(_attach(launch, pid), f"fork {pid}", let_go)
                else:
                    resources.emit(Unfollowed(_TOO_MANY))

    async with listener:
        await listener.serve(follow)


def _attach(parent: Launch, pid: int) -> Attach:
    return Attach(
        cwd=parent.cwd,
        env=parent.env,
        pid=pid,
        just_my_code=parent.just_my_code,
        break_on_exceptions=parent.break_on_exceptions,
    )
