"""The host's questions, and their answers as JSON."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any, Callable

from . import c_family, cpp_terms, exits, rust, rust_terms
from .describing import PAGE_ITEMS, Describer, Json, suggest
from .frames import Frame, Variable, visible
from .shapes import Raw, Refusal, Unreadable

UNSET = "<not initialized>"
MAX_LOCALS = 200
# A value of up to this length is shown whole when it changes, so its parts are not needed.
_SHORT = 40
_PARTS = 20
# lldb names Rust's numbers as C does.
_C_NUMBER = re.compile(r"(?:(un)?signed )?(char|short|int|long|long long|__int128)|float|double")


def answer(packed: str, frame_of: Callable[[int], Frame], program: object = None) -> str:
    operation, frame, arguments = json.loads(bytes.fromhex(packed))
    try:
        if operation == "is_loaded":
            return json.dumps({"result": True})
        asked = program if frame is None else _Reader(frame_of(frame))
        reply = {"result": getattr(asked, operation)(**arguments)}
    except (Refusal, Unreadable) as error:
        reply = {"error": str(error)}
    return json.dumps(reply)


class _Reader:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._describer = Describer(rust.shape if frame.is_rust else c_family.shape, self._label)
        self._visible: dict[str, Raw] | None = None

    def locals(self, is_traced: bool) -> Json:
        variables, listed = [], visible(self._frame)
        for variable, is_unset in listed[:MAX_LOCALS]:
            value = self._variable(variable, is_unset, 0)
            if len(value["value"]) > _SHORT or "..." in value["value"]:
                value = self._describer.value(variable.name, variable.raw, 2, 0, _PARTS)
            value["argument"] = variable.role == "argument"
            variables.append(value)
        result = self._frame.returned()
        is_sound = result and (not self._frame.is_rust or rust.is_returned_as_in_c(result))
        returned = [self._describer.value("", result)] if result and is_sound else []
        is_last = False
        with contextlib.suppress(Exception):  # it has no debug info, say
            is_last = is_traced and exits.is_on_its_last_line(self._frame)
        unread = len(listed) - len(variables)
        return {"variables": variables, "returned": returned, "is_last": is_last, "unread": unread}

    def read(
        self, scope: str | None, path: list[str], depth: int, start: int, count: int | None
    ) -> Json:
        is_global = (scope or "l").lower().startswith("g")
        listed = (
            [(it, False) for it in self._frame.globals()] if is_global else visible(self._frame)
        )
        if not path:
            page = listed[start : start + (count or PAGE_ITEMS)]
            whole: Json = {"name": scope or "locals", "value": ""}
            whole["children"] = [self._variable(*each, depth - 1) for each in page]
            if start + len(page) < len(listed):
                whole.update(more=len(listed) - start - len(page), next=start + len(page))
            return whole
        name = path[0]
        if not scope and all(variable.name != name for variable, _ in listed):
            listed += [(variable, False) for variable in self._frame.globals()]
        named = (each for each in listed if name in (each[0].name, each[0].name.split("::")[-1]))
        if not (found := next(named, None)):
            names = [variable.name for variable, _ in listed]
            raise Refusal(f"this frame has no {name}.{suggest(name, names)}")
        if found[1]:
            return self._variable(*found, 0)
        raw = found[0].raw
        for step in path[1:]:
            raw = self._describer.child(raw, step, name)
            name += step if step.startswith("[") else f".{step}"
        return self._describer.page(name, raw, depth, start, count)

    def evaluate(self, text: str, tree: list[Any] | None) -> Json:
        """`is_plain` says that the debugger needed no help. `tree` is the text parsed as Rust."""
        if text.strip().isidentifier():
            for variable, is_unset in visible(self._frame):
                if is_unset and variable.name == text.strip():
                    return self._variable(variable, is_unset, 0)
        if not self._frame.is_rust:
            return self._by_debugger(text, cpp_terms.worked_out(text, self._describer, self._named))
        if tree:
            evaluator = rust_terms.Evaluator(self._describer, self._named)
            if evaluator.is_plain(tree):
                with contextlib.suppress(Refusal):  # to lldb, a name may be a keyword of C++
                    return self._by_debugger(text, text)
            with contextlib.suppress(rust_terms.Unknown):
                return self._result(text, evaluator.result(tree))
        return self._by_debugger(text, text)

    def _by_debugger(self, text: str, asked: str) -> Json:
        result = self._result(text, self._frame.evaluate(asked) or "")
        return {**result, "is_plain": asked == text and not self._frame.has_mended}

    def _result(self, text: str, found: Raw | str) -> Json:
        if isinstance(found, str):
            return {"name": text, "value": found}
        return self._describer.page(text, found, 0, 0, None)

    def _named(self, name: str) -> Raw:
        if self._visible is None:
            self._visible = {
                it.name: it.raw for it, is_unset in visible(self._frame) if not is_unset
            }
        if raw := self._visible.get(name) or self._frame.evaluate(name):
            return raw
        raise Refusal(f"{name} has no value.")

    def _variable(self, variable: Variable, is_unset: bool, depth: int) -> Json:
        if not is_unset:
            return self._describer.value(variable.name, variable.raw, depth)
        label = self._label(variable.raw)
        return {"name": variable.name, "type": label, "value": UNSET, "absent": True}

    def _label(self, raw: Raw) -> Any:
        if self._frame.is_rust and (number := _C_NUMBER.fullmatch(raw.label)):
            return ("f" if raw.kind == "float" else "u" if number[1] else "i") + str(8 * raw.size)
        return "char" if self._frame.is_rust and raw.label == "char32_t" else raw.label
