"""The ways to reach a debugger: its stdio, a server that we start, or one that already listens."""

import os
import socket
import subprocess
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import anyio
import psutil
from anyio.abc import ByteStream
from anyio.streams.stapled import StapledByteStream

from debug_mcp_common.errors import Disconnected, TimedOut
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.faults import first_cause
from debug_mcp_daemon.model import Target
from debug_mcp_daemon.processes.supervisor import describe_exit
from debug_mcp_daemon.racing import first_of

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
LISTEN_SECONDS = 120
POLL_SECONDS = 0.01

# A port on loopback, or the path of a Unix socket.
Address = int | Path


async def over_stdio(
    resources: SessionResources, argv: Sequence[str], target: Target
) -> ByteStream:
    process = await resources.spawn(
        argv, target.cwd, target.env, stdin=subprocess.PIPE, stderr=subprocess.PIPE
    )
    resources.keep_last_words(process, process.stderr)
    assert process.stdin and process.stdout
    return StapledByteStream(process.stdin, process.stdout)


async def start_server(
    resources: SessionResources, argv: Sequence[str], target: Target, address: Address
) -> ByteStream:
    process = await resources.spawn(argv, target.cwd, target.env)
    resources.keep_last_words(process, process.stdout)
    return await once_listening(Path(argv[0]).name, address, lambda: resources.exit_code(process))


async def connect(host: str, port: int, advice: str) -> ByteStream:
    try:
        with anyio.fail_after(CONNECT_SECONDS):
            return await anyio.connect_tcp(host, port)
    except TimeoutError:
        cause = f"no answer within {CONNECT_SECONDS} s"
    except OSError as error:
        cause = _why_not_connected(first_cause(error.__cause__ or error))
    raise Disconnected(f"Cannot connect to {host}:{port}: {cause}. {advice}")


def _why_not_connected(error: BaseException) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused"
    if isinstance(error, socket.gaierror):
        return "no such host" if error.errno == socket.EAI_NONAME else str(error.strerror).lower()
    return os.strerror(number).lower() if (number := getattr(error, "errno", 0)) else str(error)


async def dial(address: Address) -> ByteStream:
    if isinstance(address, Path):
        return await anyio.connect_unix(address)
    return await anyio.connect_tcp(LOOPBACK, address)


async def once_listening(
    who: str, address: Address, exited: Callable[[], Awaitable[int]]
) -> ByteStream:
    """Connect to a process that was just started, or say why it will never listen."""

    async def connected() -> ByteStream:
        with anyio.move_on_after(LISTEN_SECONDS):
            while True:
                with suppress(OSError):
                    return await dial(address)
                await anyio.sleep(POLL_SECONDS)
        raise TimedOut(f"{who} did not listen on {address} within {LISTEN_SECONDS} s.")

    return await first_of(connected, failing(who, exited))


def failing(who: str, exited: Callable[[], Awaitable[int]]) -> Callable[[], Awaitable[NoReturn]]:
    async def fail() -> NoReturn:
        raise Disconnected(f"{who} {describe_exit(await exited())} before debugging began.")

    return fail


def private_address(resources: SessionResources) -> Address:
    """Where a debugger can listen. Other users can reach a port, so that is the second choice."""
    path = resources.scratch / "dap"
    return path if hasattr(socket, "AF_UNIX") and len(bytes(path)) < 100 else free_port()


def free_port() -> int:
    """For debuggers that must be told a number."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def listening_ports(process: psutil.Process) -> set[int]:
    with suppress(psutil.Error):
        connections = process.net_connections("tcp")
        return {each.laddr.port for each in connections if each.status == psutil.CONN_LISTEN}
    return set()
