"""Stop this workspace's host, which ends its sessions. Breakpoints are kept."""

from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor

from debug_mcp.options import add_workspace
from debug_mcp_registry.control import host_names, name_for, stop_host
from debug_mcp_registry.places import locate


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="stop the hosts of every workspace")
    add_workspace(parser)


def run(arguments: Namespace) -> int:
    names = host_names() if arguments.all else [name_for(locate(arguments.workspace))]
    with ThreadPoolExecutor() as pool:
        stopped = list(filter(None, pool.map(stop_host, names)))
    for host in stopped:
        print(f"Stopped the {host['kind']} host of {host['folders'][0]} (pid {host['pid']}).")
    if not stopped:
        print("No host is running." if arguments.all else "This workspace has no running host.")
    end_orphans()
    return 0


def end_orphans() -> None:
    """A host that was killed could not end its own programs."""
    import anyio

    from debug_mcp_daemon.processes.supervisor import Supervisor

    anyio.run(Supervisor().end_orphans)
