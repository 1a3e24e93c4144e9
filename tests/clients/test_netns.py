import socket
import subprocess
import sys

from support.netns import loopback_only


def python(code):
    return [sys.executable, "-c", code]


def test_loopback_is_the_only_interface_that_is_up():
    code = "import psutil; print(*(n for n, s in psutil.net_if_stats().items() if s.isup))"
    with loopback_only() as network:
        assert subprocess.check_output(network.command(python(code)), text=True) == "lo\n"


def test_a_program_inside_reaches_the_tests_listener():
    with loopback_only() as network, network.listen() as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()}).send(b'hi')"
        subprocess.run(network.command(python(code)), check=True)
        with listener.accept()[0] as connection:
            assert connection.recv(2) == b"hi"


def test_a_listener_outside_is_out_of_reach():
    with (
        socket.create_server(("127.0.0.1", 0)) as outside,
        loopback_only() as network,
        network.socket() as inside,
    ):
        assert inside.connect_ex(outside.getsockname()) != 0


def test_what_still_runs_at_the_end_is_killed():
    code = "import signal; print(flush=True); signal.pause()"
    with loopback_only() as network:
        program = subprocess.Popen(network.command(python(code)), stdout=subprocess.PIPE)
        program.stdout.readline()
    with program:
        assert program.wait(30) == -9
