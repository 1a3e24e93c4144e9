"""Compiles and starts the DAP server."""

import subprocess
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.stapled import StapledByteStream

from debug_mcp_common.errors import Disconnected, Refused
from debug_mcp_daemon.adapters.java.jdk import QUICK, Jdk, cached, own_environment
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.dap.connection import CLOSED
from debug_mcp_daemon.model import Target
from debug_mcp_daemon.model.events import Preparing

SOURCES = Path(__file__).with_name("server")
_OPTIONS = (
    *QUICK,
    # The JVM's warnings would go to stdout, among the messages.
    *("-Xlog:disable", "-XX:+DisplayVMOutputToStderr"),
    "--add-opens=jdk.compiler/com.sun.tools.javac.code=ALL-UNNAMED",
)


@dataclass(frozen=True)
class Server:
    stream: StapledByteStream
    _output: BufferedByteReceiveStream

    async def line(self) -> str:
        """One of those that it prints before it speaks DAP."""
        try:
            return (await self._output.receive_until(b"\n", 1000)).decode().strip()
        except (anyio.IncompleteRead, anyio.DelimiterNotFound):
            raise Disconnected(CLOSED) from None


async def start(
    jdk: Jdk, words: Sequence[str], target: Target, resources: SessionResources
) -> Server:
    env = own_environment(target.env)
    sources = sorted(SOURCES.glob("*.java"))

    async def build(folder: Path) -> bool:
        resources.emit(Preparing("compiling the debugger, this once"))
        classes = resources.scratch / "server"
        argv = [*jdk.javac, "-proc:none", "-XDstringConcat=inline", "-d", str(classes)]
        code, said = await resources.run([*argv, *map(str, sources)], folder, env)
        if code:
            raise Refused(f"The JDK at {jdk.home} cannot compile the debugger: {said[-1000:]}")
        with zipfile.ZipFile(folder / "server.jar", "w") as jar:
            for file in classes.rglob("*.class"):
                jar.write(file, file.relative_to(classes))
        return True

    key = b"".join([repr(jdk).encode(), *map(Path.read_bytes, sources)])
    jar = await cached(key, build, resources.scratch) / "server.jar"
    argv = [jdk.java, *_OPTIONS, "-cp", str(jar), "debugmcp.Main", *words]
    process = await resources.spawn(argv, target.cwd, env, subprocess.PIPE, subprocess.PIPE)
    resources.keep_last_words(process, process.stderr)
    assert process.stdin and process.stdout
    output = BufferedByteReceiveStream(process.stdout)
    return Server(StapledByteStream(process.stdin, output), output)
