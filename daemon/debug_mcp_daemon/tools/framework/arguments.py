"""A tool's parameters, read from its signature: their flat schema, and the check of a call."""

import inspect
import json
import math
import types
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from debug_mcp_common.errors import (
    BadInput,
    did_you_mean,
)
from debug_mcp_daemon import Json

MAX_COMMAND_CHARS = 32_000
_SCHEMA_TYPES: dict[Any, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}


@dataclass(frozen=True)
class Between:
    low: float
    high: float


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    description: str
    bounds: Between | None
    required: bool

    @property
    def schema(self) -> Json:
        return _schema(self.type) | ({"description": self.description} if self.description else {})

    def check(self, value: object) -> object:
        try:
            checked = _convert(value, self.type)
        except ValueError:
            shown = json.dumps(value)[:80]
            raise BadInput(f"{self.name} must be {_wording(self.type)}, not {shown}.") from None
        if self.bounds and not self.bounds.low <= checked <= self.bounds.high:
            raise BadInput(
                f"{self.name} must be from {self.bounds.low} to {self.bounds.high}, not {checked}."
            )
        return checked


def parameters_of(function: Callable[..., object]) -> dict[str, Parameter]:
    """All but the first. `Annotated` gives each a description and, for a number, its bounds."""
    hints = get_type_hints(function, include_extras=True)
    parameters = {}
    for name, declared in list(inspect.signature(function).parameters.items())[1:]:
        hint = hints[name]
        kind, *extras = get_args(hint) if get_origin(hint) is Annotated else [hint]
        description = next((extra for extra in extras[::-1] if isinstance(extra, str)), "")
        bounds = next((extra for extra in extras if isinstance(extra, Between)), None)
        required = declared.default is declared.empty
        parameters[name] = Parameter(name, _not_none(kind), description, bounds, required)
    return parameters


def check_arguments(tool: str, parameters: dict[str, Parameter], sent: Json) -> Json:
    for name in sent:
        if name not in parameters:
            hint = (
                did_you_mean(name, parameters) or f" It takes: {', '.join(parameters) or 'none'}."
            )
            raise BadInput(f"{tool} has no argument {name!r}.{hint}")
    # Some models send null for what they leave out.
    checked = {
        key: parameters[key].check(value) for key, value in sent.items() if value is not None
    }
    for name, parameter in parameters.items():
        if parameter.required and name not in checked:
            raise BadInput(f"{tool} needs {name}.")
    return checked


def exactly_one(**choices: object) -> None:
    named = given(**choices)
    if len(named) != 1:
        found = f", not {' and '.join(named)}" if named else ""
        raise BadInput(f"Give exactly one of {', '.join(choices)}{found}.")


def check_command(command: str | None, args: object = None) -> None:
    if command is None:
        return
    if not command.strip() or "\0" in command or len(command) > MAX_COMMAND_CHARS:
        raise BadInput(f"command must be 1 to {MAX_COMMAND_CHARS} characters, none of them NUL.")
    if args:
        raise BadInput("A command's arguments go in its line, and not in args.")


def given(**values: object) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def _not_none(hint: Any) -> Any:
    is_union = get_origin(hint) in (Union, types.UnionType)
    return next(kind for kind in get_args(hint) if kind is not type(None)) if is_union else hint


def _schema(kind: Any) -> Json:
    if get_origin(kind) is Literal:
        return {"type": "string", "enum": list(get_args(kind))}
    schema: Json = {"type": _SCHEMA_TYPES[get_origin(kind) or kind]}
    return schema | ({"items": _schema(get_args(kind)[0])} if get_origin(kind) is list else {})


def _wording(kind: Any) -> str:
    schema = _schema(kind)
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if "items" in schema:
        return f"a list of {schema['items']['type']}s"
    return f"{'an' if schema['type'][0] in 'aeiou' else 'a'} {schema['type']}"


def _convert(value: Any, kind: Any) -> Any:
    """Forgives what has one meaning: "14" for 14, 14 for "14", and a list sent as JSON text."""
    origin = get_origin(kind) or kind
    if kind is Any or (origin is Literal and value in get_args(kind)):
        return value
    if kind is str and isinstance(value, str | int | float):
        return value if isinstance(value, str) else json.dumps(value)
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if origin is list and isinstance(value, list):
        return [_convert(item, get_args(kind)[0]) for item in value]
    if origin is dict and isinstance(value, dict):
        inner = get_args(kind)[1]
        return {
            key: None if item is None and inner is not str else _convert(item, _not_none(inner))
            for key, item in value.items()
        }
    if type(value) is kind and kind is not float:
        return value
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    if is_number and (kind is float or (kind is int and value == int(value))):
        return value if kind is float else int(value)
    raise ValueError
