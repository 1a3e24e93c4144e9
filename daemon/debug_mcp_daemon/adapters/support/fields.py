"""Reading the keys of one configuration or task, whatever its author put in them."""

import shlex
import sys

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json

PLATFORMS = ("linux", "osx", "windows")
PLATFORM = {"darwin": "osx", "win32": "windows"}.get(sys.platform, "linux")


class NeedsEditor(Refused):
    """Nothing is wrong with the entry, but only an editor's extension can run it."""


class Fields:
    """Each key is taken once, so that `rest` is what nobody asked for. Null counts as absent."""

    def __init__(self, body: Json) -> None:
        self.rest = {key: value for key, value in body.items() if value is not None}

    def take(self, *keys: str) -> object:
        """The value of the first of these synonyms that is there."""
        return next(iter([self.rest.pop(key) for key in keys if key in self.rest]), None)

    def text(self, *keys: str) -> str | None:
        value = self.take(*keys)
        return None if value is None else as_text(value, keys[0]) or None

    def flag(self, *keys: str) -> bool | None:
        value = self.take(*keys)
        if value not in (None, True, False, "true", "false"):
            raise BadInput(f"{keys[0]} must be true or false.")
        return None if value is None else value in (True, "true")

    def number(self, *keys: str) -> int | None:
        text = self.text(*keys)
        if text and not (text.strip().isdecimal() and len(text) < 12):
            raise BadInput(f"{keys[0]} must be a number, not {text[:80]!r}.")
        return int(text) if text else None

    def table(self, key: str) -> Json:
        value = self.take(key) or {}
        if not isinstance(value, dict):
            raise BadInput(f"{key} must be an object.")
        return value

    def items(self, key: str) -> list[object]:
        return as_list(self.take(key))

    def words(self, *keys: str) -> list[str]:
        """A list of arguments, or one string that is split as a shell would, running nothing."""
        value = self.take(*keys)
        if isinstance(value, str):
            return split_words(value, keys[0])
        return [as_text(word, f"Each of {keys[0]}") for word in as_list(value)]

    def environment(self, key: str) -> dict[str, str | None]:
        """Written as an object, as "NAME=value" strings, or as name and value pairs."""
        value = self.take(key)
        pairs = list(value.items()) if isinstance(value, dict) else []
        for item in [] if isinstance(value, dict) else as_list(value):
            if isinstance(item, str):
                pairs.append(item.partition("=")[::2])
            elif isinstance(item, dict) and isinstance(item.get("name"), str):
                pairs.append((item["name"], item.get("value")))
            else:
                raise BadInput(f"{key} must be an object of names and values.")
        return {
            name: None if text is None else as_text(text, f"{key}.{name}") for name, text in pairs
        }


def as_text(value: object, what: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        raise BadInput(f"{what} must be a string.")
    return str(value)


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def split_words(text: str, what: str) -> list[str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if PLATFORM == "windows":
        words.escape = ""
    try:
        return list(words)
    except ValueError as error:
        raise BadInput(f"{what} cannot be split into words: {str(error).lower()}.") from None


def for_this_platform(body: Json) -> Json:
    common = {key: value for key, value in body.items() if key not in PLATFORMS}
    return merged(common, as_table(body.get(PLATFORM)))


def merged(under: Json, over: Json) -> Json:
    """`over` on top of `under`. A task's options add up; any other value is replaced whole."""
    result = under | over
    if "options" in under and "options" in over:
        lower, upper = as_table(under["options"]), as_table(over["options"])
        env = as_table(lower.get("env")) | as_table(upper.get("env"))
        result["options"] = lower | upper | {"env": env}
    return result
