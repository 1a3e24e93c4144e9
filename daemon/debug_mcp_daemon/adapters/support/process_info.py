"""What can be learned of a running process before a debugger is chosen for it."""

import ipaddress
import os
import re
from contextlib import suppress
from pathlib import Path

import psutil

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.adapters.support.transports import listening_ports

_PTRACE_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")


def live_process(pid: int) -> psutil.Process:
    with suppress(psutil.Error, OverflowError):
        process = psutil.Process(pid)
        if pid == os.getpid():
            raise Refused(f"pid {pid} is the debug-mcp host, which cannot debug itself.")
        if process.status() != psutil.STATUS_ZOMBIE:
            return process
    raise BadInput(f"No process has pid {pid}: it may have exited. Look it up again.")


def executable(process: psutil.Process) -> Path | None:
    with suppress(psutil.Error):
        return Path(process.exe()) if process.exe() else None
    return None


def names(process: psutil.Process) -> list[str]:
    """What a process is known as: its executable, and the first word of its command."""
    found = [path.name] if (path := executable(process)) else []
    with suppress(psutil.Error):
        found += [process.name(), *(Path(word).name for word in process.cmdline()[:1])]
    return [name.lower().removesuffix(".exe") for name in found]


def is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def is_open(port: int) -> bool:
    """Whether anything here listens on this port. True also when the system will not say."""
    with suppress(psutil.Error):
        return any(
            each.status == psutil.CONN_LISTEN and each.laddr and each.laddr.port == port
            for each in psutil.net_connections("tcp")
        )
    return True


def listener(port: int) -> psutil.Process | None:
    """The local process that listens on a port, if we may see it."""
    with suppress(psutil.Error):
        for each in psutil.net_connections("tcp"):
            if each.status == psutil.CONN_LISTEN and each.laddr and each.laddr.port == port:
                return psutil.Process(each.pid) if each.pid else None
        return None
    # macOS lists sockets only process by process.
    return next((each for each in psutil.process_iter() if port in listening_ports(each)), None)


def only_one_running(program: Path) -> int:
    return _only_one("exe", os.path.realpath(program), program.name, f"No process runs {program}.")


def only_one_named(name: str) -> int:
    return _only_one("name", name, name, f"No process is named {name[:80]!r}.")


def _only_one(attribute: str, wanted: str, label: str, if_none: str) -> int:
    pids = [each.pid for each in psutil.process_iter([attribute]) if each.info[attribute] == wanted]
    if not pids:
        raise BadInput(if_none)
    if len(pids) > 1:
        raise BadInput(f"Give attach_to_process one of the pids of {label}: {pids[:10]}.")
    return pids[0]


def check_traceable(pid: int) -> None:
    """Refuse at once what the system is sure to refuse."""
    denied = f"Cannot attach to pid {pid}: ptrace is denied, because"
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text(errors="replace")
        if tracer := re.search(r"^TracerPid:\s*([1-9]\d*)", status, re.MULTILINE):
            raise Refused(f"{denied} pid {tracer[1]} is already tracing it. Detach that first.")
    try:
        live_process(pid).exe()
    except psutil.AccessDenied:
        raise Refused(
            f"{denied} it is protected or belongs to another user. "
            "Run the agent as that user, or use start_debugging."
        ) from None


def ptrace_advice() -> str:
    """A sentence to append to a failed attach, where the system's policy may be the cause."""
    with suppress(OSError):
        if (scope := _PTRACE_SCOPE.read_text().strip()) != "0" and os.geteuid() != 0:
            return (
                f" kernel.yama.ptrace_scope is {scope}, which may deny ptrace here: ask the user "
                "to run `sudo sysctl kernel.yama.ptrace_scope=0`, or use start_debugging."
            )
    return ""
