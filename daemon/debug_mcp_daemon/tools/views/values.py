"""Variables."""

from dataclasses import replace

from debug_mcp_daemon.model import Value

MAX_TYPE_CHARS = 60


def flat(values: list[Value]) -> list[Value]:
    """Without the children that were read only to find changes."""
    return [replace(value, children=None, more=None, next=None) for value in values]


def type_text(value: Value) -> str:
    """The length is worth its words when the value does not show it."""
    is_cut = "..." in value.value or value.children or value.more
    length = f"[{value.length}]" if is_cut and value.length is not None else ""
    # A C array's type has its length already.
    kind = (value.type or "").removesuffix(length)
    if length and kind.endswith(("*", "&")):
        length = f" ({value.length} long)"  # or it would read as an array of pointers
    return (kind if len(kind) <= MAX_TYPE_CHARS else f"{kind[:MAX_TYPE_CHARS]}...") + length


def declaration(value: Value) -> str:
    kind = type_text(value)
    if value.name.startswith("[") and kind == value.type:
        kind = ""  # a page of items need not say `int` fifty times
    head = f"{value.name}: {kind}" if kind else value.name
    gap = "\n" if "\n" in value.value else " "
    return head if value.children else f"{head} ={gap}{value.value}"


def assignment(value: Value) -> str:
    is_cut = "..." in value.value and value.length is not None
    return declaration(value) if is_cut else f"{value.name} = {value.value}"


def tree_text(values: list[Value], indent: str = "  ") -> list[str]:
    lines = []
    for value in values:
        lines.append(indent + declaration(value))
        lines += tree_text(value.children or [], indent + "  ")
        if value.more and value.children is not None:
            lines.append(f"{indent}  ... {value.more} more")
    return lines
