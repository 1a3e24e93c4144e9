"""Values as the host shows them: a line for each, and a page of what one holds."""

from __future__ import annotations

import contextlib
import difflib
import zlib
from itertools import islice
from typing import Any, Callable, Dict, Iterator, Sequence

from .shapes import (
    MAX_TEXT_BYTES,
    Group,
    Leaf,
    Part,
    Raw,
    Refusal,
    Shape,
    Text,
    Through,
    Unreadable,
    quote,
)

Json = Dict[str, Any]

WIDTH = 100
PAGE_ITEMS = 50
PAGE_CHARS = 2000
MOST_KEYS = 10_000
_PREVIEW_ITEMS = 10
_MAX_NESTING = 4
_MAX_WRAPPERS = 12
_DIGESTED_BYTES = 1 << 16
_BRACKETS = {"list": "[]", "tuple": "()", "map": "{}", "record": "{}"}


class Describer:
    def __init__(self, shape: Callable[[Raw], Shape], label: Callable[[Raw], str]) -> None:
        self._shape, self._label = shape, label
        # How many children may still be described. Values refer to each other without end.
        self.budget = 2000

    def value(
        self,
        name: str,
        raw: Raw,
        depth: int = 0,
        start: int = 0,
        count: int = PAGE_ITEMS,
        width: int = WIDTH,
    ) -> Json:
        described: Json = {"name": name, "type": self._label(raw)}
        try:
            shape, mark = self.resolve(raw)
            described["value"] = mark + self._line(shape, width, 0)
            if isinstance(shape, Text) and described["value"].endswith("..."):
                data = shape.read(_DIGESTED_BYTES)
                described["digest"] = zlib.crc32(data)
                if len(data) < _DIGESTED_BYTES:
                    described["length"] = len(_decode(data, shape))
            elif isinstance(shape, Group):
                self._open(described, shape, depth, start, count)
        except Exception as error:  # one bad value must not hide the others
            described.update(value=_failure(error), absent=True)
        return described

    def page(self, name: str, raw: Raw, depth: int, start: int, count: int | None) -> Json:
        """One value that was asked for by itself."""
        with contextlib.suppress(Exception):
            shape, _ = self.resolve(raw)
            if isinstance(shape, Text):
                text = _decode(shape.read(MAX_TEXT_BYTES), shape)
                end = start + (count or PAGE_CHARS)
                page: Json = {
                    "name": name,
                    "type": self._label(raw),
                    "value": quote(text[start:end]),
                }
                if end < len(text):
                    page.update(value=page["value"] + "...", more=len(text) - end, next=end)
                if start or end < len(text):
                    page["length"] = len(text)
                return page
        self.budget = max(self.budget, count or 0)
        return self.value(
            name, raw, depth, start, count or PAGE_ITEMS, WIDTH if depth else 2 * WIDTH
        )

    def resolve(self, raw: Raw) -> tuple[Shape, str]:
        """What it comes to beyond its pointers and wrappers, and what to put before that."""
        arrows = owner = ""
        for _ in range(_MAX_WRAPPERS):
            raw.check()
            shape = self._shape(raw)
            if not isinstance(shape, Through):
                if isinstance(shape, Group):
                    return shape, owner if shape.style == "record" and not shape.prefix else ""
                return shape, arrows
            raw = shape.inner
            arrows, owner = (
                (arrows + shape.mark, "") if "->" in shape.mark else (arrows, shape.mark)
            )
        return Leaf("..."), arrows

    def child(self, raw: Raw, step: str, owner: str) -> Raw:
        try:
            shape, mark = self.resolve(raw)
        except Unreadable as error:
            raise Refusal(f"{owner} is {error}.") from None
        key = _bare(step)
        if isinstance(shape, Text):
            raise Refusal(f"{owner} is text. Read a part of it with start and count.")
        if mark and key in ("*", f"*{owner}"):
            return raw.target()
        if not isinstance(shape, Group):
            if step.startswith("[") and raw.kind == "pointer":
                raise Refusal(
                    f"{owner} is a pointer, so cannot tell if it has {step}. Use evaluate."
                )
            raise Refusal(f"{owner} is {self.preview(raw)}, which has no {step}.")
        position = key.lstrip("_")
        if shape.style in ("list", "tuple") and position.isdecimal():
            for _, item in shape.parts(int(position)):
                return item
            raise Refusal(f"{owner} has {shape.length or 'fewer'} items, so no {step}.")
        named = []
        is_lookup = step.startswith("[") and shape.style in ("record", "tuple")
        for name, item in islice(self._named(shape, 0), MOST_KEYS):
            if _bare(name) == key and not is_lookup:
                return item
            named.append((name, item))
        for name, item in named if shape.style != "map" else ():
            # A base class, an unnamed member, or all that a variant or a wrapper of a map holds.
            is_all = len(named) == 1 and (shape.prefix or (is_lookup and not key.isdecimal()))
            if name in ("", item.type_name) or is_all:
                with contextlib.suppress(Refusal):
                    return self.child(item, step, owner)
        if is_lookup:
            raise Refusal(only_its_code_can_index(owner, step))
        among = f", in its first {MOST_KEYS} items," if len(named) == MOST_KEYS else ""
        raise Refusal(f"{owner}{among} has no {step}.{suggest(step, [name for name, _ in named])}")

    def preview(self, raw: Raw, width: int = WIDTH, nesting: int = 0) -> str:
        try:
            shape, mark = self.resolve(raw)
            return mark + self._line(shape, max(width, 16), nesting)
        except Exception as error:
            return _failure(error)

    def _open(self, described: Json, group: Group, depth: int, start: int, count: int) -> None:
        if group.style in ("list", "map") and group.length:
            described["length"] = group.length
        if group.span and group.span[1] and "..." in described["value"]:
            _, first = next(group.parts(0))
            data = first.memory(group.span[0], min(group.span[1], _DIGESTED_BYTES))
            described["digest"] = zlib.crc32(data)
        if depth <= 0 or self.budget <= 0:
            return
        page = list(islice(self._named(group, start), count))
        self.budget -= len(page)
        inner = min(count, PAGE_ITEMS)
        described["children"] = [self.value(name, it, depth - 1, 0, inner) for name, it in page]
        end = start + len(page)
        total = group.length
        if total is None:
            total = end + sum(1 for _ in islice(group.parts(end), MOST_KEYS))
        if total > end and page:
            described.update(more=total - end, next=end)

    def _named(self, group: Group, start: int) -> Iterator[tuple[str, Raw]]:
        return ((self._name(part), part[1]) for part in group.parts(start))

    def _name(self, part: Part, nesting: int = 0) -> str:
        key = part[0]
        if isinstance(key, str):
            return key
        return f"[{key if isinstance(key, int) else self.preview(key, WIDTH, nesting + 1)}]"

    def _line(self, shape: Shape, width: int, nesting: int) -> str:
        if isinstance(shape, Text):
            text = _decode(shape.read(4 * width + 4), shape)
            return quote(text[:width]) + "..." * (len(text) > width)
        if isinstance(shape, Leaf):
            return shape.text[:PAGE_CHARS] + "..." * (len(shape.text) > PAGE_CHARS)
        assert isinstance(shape, Group)
        shown: list[str] = []
        left, is_cut = width, False
        for part in shape.parts(0):
            is_cut = nesting >= _MAX_NESTING or len(shown) == _PREVIEW_ITEMS
            if is_cut:
                break
            is_named = shape.style in ("map", "record") and part[0] != ""
            label = f"{self._name(part, nesting)}=" if is_named else ""
            room = width if shape.length == 1 else width * 2 // 3
            text = label + self.preview(part[1], room - len(label), nesting + 1)
            left -= len(text) + 2
            is_cut = bool(shown) and left < 0
            if is_cut:
                break
            shown.append(text)
        if is_cut:
            is_counted = shape.style == "record" and shape.length and shown
            shown.append(f"+{(shape.length or 0) - len(shown)} more" if is_counted else "...")
        brackets = _BRACKETS[shape.style]
        return shape.prefix + brackets[0] + ", ".join(shown) + brackets[1]


def only_its_code_can_index(owner: str, step: str) -> str:
    return (
        f"cannot tell whether {owner} has {step}: it is not a standard container. "
        f"get_variables path={owner} shows its fields."
    )


def suggest(name: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(name, known[:2000])
    return f" Did you mean {' or '.join(near)}?" if near else ""


def _bare(step: str) -> str:
    return (step[1:-1] if step.startswith("[") else step).strip("'\"")


def _decode(data: bytes, text: Text) -> str:
    return data.decode(text.encoding, "surrogateescape" if text.encoding == "utf-8" else "replace")


def _failure(error: Exception) -> str:
    return f"<{error}>" if isinstance(error, Unreadable) else "<unreadable>"
