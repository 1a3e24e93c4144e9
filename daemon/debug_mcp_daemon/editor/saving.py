"""The person's unsaved edits, when an agent starts a program: saved as F5 saves them."""

from pathlib import Path

from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.sessions import Sessions

MOST_NAMED = 5


async def save_before_start(window: Window, sessions: Sessions, session: Session) -> None:
    if session.info.started_by != "agent" or session.info.attached or session.parent:
        return
    with tolerated():
        files = await window.editor.ask("saveBeforeStart")
        if files["saved"]:
            session.note(f"saved the user's edits to {_names(files['saved'])}, as F5 does")
            await sessions.sync_breakpoints().wait()
        if files["unsaved"]:
            session.note(f"it runs without the user's unsaved edits to {_names(files['unsaved'])}")


def _names(paths: list[str]) -> str:
    more = f" and {len(paths) - MOST_NAMED} more" * (len(paths) > MOST_NAMED)
    return ", ".join(Path(path).name for path in paths[:MOST_NAMED]) + more
