"""What differs between two captures of one frame's variables."""

from dataclasses import replace

from debug_mcp_daemon import valuepath
from debug_mcp_daemon.model import Value

# Up to this length a new value reads better whole than as its changed parts.
_SHORT = 40
_MAX_PARTS = 4


def changes(before: list[Value], after: list[Value], owner: str = "") -> list[Value]:
    """New and changed values. A change inside a large one is named by its path: `cart.total`."""
    old = {value.name: value for value in before}
    found = []
    for value in after:
        previous = old.get(value.name)
        if previous == value or value.absent:
            continue
        path = valuepath.join(owner, value.name) if owner else value.name
        parts = _changed_parts(previous, value, path) if previous else []
        found += parts or [replace(value, name=path)]
    return found


def _changed_parts(before: Value, after: Value, path: str) -> list[Value]:
    if not (before.children and after.children) or before.type != after.type:
        return []
    if len(after.value) <= _SHORT and after.value != before.value:
        return []
    lost = {child.name for child in before.children} - {child.name for child in after.children}
    if lost or before.more != after.more:
        return []
    parts = changes(before.children, after.children, path)
    return parts if len(parts) <= _MAX_PARTS else []
