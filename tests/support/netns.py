"""A network with only a loopback interface, for third-party programs that must reach nothing else.

    with loopback_only() as network:
        listener = network.listen()  # served by the test, reachable only from inside
        subprocess.run(network.command(["curl", f"127.0.0.1:{listener.getsockname()[1]}"]))

Unix sockets with a path work across the boundary. Whatever still runs inside at the end is killed.
"""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from support import tools

# Holds the namespace open, brings its loopback up, and hands out sockets that belong to it.
KEEPER = """
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
channel = socket.socket(fileno=0)
channel.send(b"!")
while channel.recv(1):
    with socket.socket() as made:
        socket.send_fds(channel, [b"!"], [made.fileno()])
"""


class Network:
    def __init__(self, keeper_pid, channel):
        self._keeper_pid = keeper_pid
        self._channel = channel
        self._identity = _namespace_of(keeper_pid)
        assert self._identity not in (None, _namespace_of(os.getpid()))

    def command(self, words):
        """`words` as a command that runs inside, with the caller's directory and environment."""
        enter = ["--target", str(self._keeper_pid), "--user", "--net", "--preserve-credentials"]
        return [shutil.which("nsenter"), *enter, "--", *map(str, words)]

    def socket(self):
        """A new TCP socket that binds and connects inside."""
        self._channel.send(b"?")
        _, [descriptor], _, _ = socket.recv_fds(self._channel, 1, 1)
        return socket.socket(fileno=descriptor)

    def listen(self):
        """A socket that listens inside, on a free port of 127.0.0.1."""
        listener = self.socket()
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        return listener

    def _kill_everything_inside(self):
        while inside := [pid for pid in psutil.pids() if _namespace_of(pid) == self._identity]:
            # The keeper goes last: once a namespace is gone, another may take its number.
            others = [pid for pid in inside if pid != self._keeper_pid]
            if not others:
                return
            for pid in others:
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(pid).kill()


@contextmanager
def loopback_only():
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        tools.missing("unshare and nsenter (util-linux) are not installed")
    unshare = ["unshare", "--net", "--map-current-user", "--keep-caps"]
    channel, keepers_end = socket.socketpair()
    with keepers_end:
        keeper = subprocess.Popen(
            [*unshare, sys.executable, "-I", "-c", KEEPER],
            stdin=keepers_end,
            stderr=subprocess.PIPE,
            text=True,
        )
    with keeper, channel:
        if not channel.recv(1):
            tools.missing(f"cannot make a network namespace: {keeper.stderr.read()}")
        network = Network(keeper.pid, channel)
        try:
            yield network
        finally:
            network._kill_everything_inside()


def _namespace_of(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/ns/net").readlink()
    return None
