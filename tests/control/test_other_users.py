import os
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from support.sandbox import Sandbox

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root can become another user"
)

CONNECT_AS_NOBODY = """
import errno, os, socket, sys
os.setgroups([]); os.setgid(65534); os.setuid(65534)
print(errno.errorcode.get(socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]), "connected"))
"""


def connect_as_nobody(address):
    argv = [sys.executable, "-c", CONNECT_AS_NOBODY, address]
    return subprocess.check_output(argv, text=True).strip()


@pytest.fixture
def sandbox():
    """In a folder that anyone may enter, unlike pytest's, and with the loosest umask."""
    umask = os.umask(0)
    with tempfile.TemporaryDirectory(dir="/tmp") as name, closing(Sandbox(Path(name))) as sandbox:
        sandbox.directory.chmod(0o755)
        sandbox.run("call", "get_state")
        os.umask(umask)
        yield sandbox


def test_another_user_cannot_connect_to_the_socket(sandbox):
    address = Path(sandbox.hosts()[0]["address"])
    with socket.socket(socket.AF_UNIX) as open_to_all:
        open_to_all.bind(beside := str(address.with_name("open.sock")))
        Path(beside).chmod(0o777)
        open_to_all.listen()

        # The folders keep them out; and if the user opens those, the socket's own mode does.
        assert connect_as_nobody(address) == connect_as_nobody(beside) == "EACCES"
        for folder in address.parents:
            if folder.is_relative_to(sandbox.state):
                folder.chmod(0o755)
        assert connect_as_nobody(beside) == "connected"
        assert connect_as_nobody(address) == "EACCES"
