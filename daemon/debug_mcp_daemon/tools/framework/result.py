"""What a tool returns: a dataclass that reads as text or as JSON, and can be made to fit."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, ClassVar

REPLY_CHARS = 8000


class Result(ABC):
    usual_chars: ClassVar[int] = REPLY_CHARS

    @abstractmethod
    def text(self) -> str: ...

    def shrink(self) -> bool:
        """Give up part of the content, recording what went. False when nothing more can go."""
        return False


@dataclass
class Message(Result):
    message: str

    def text(self) -> str:
        return self.message


@dataclass
class Excerpt(Result):
    """The start of a result that has no better way to be short."""

    excerpt: str
    more_characters: int

    def text(self) -> str:
        return f"{self.excerpt}\n... {self.more_characters} more characters: ask for less"


def to_json(item: Any) -> Any:
    """Fields that are None are left out."""
    if is_dataclass(item):
        public = (field.name for field in fields(item) if not field.metadata.get("private"))
        return {key: to_json(value) for key in public if (value := getattr(item, key)) is not None}
    return [to_json(inner) for inner in item] if isinstance(item, list) else item


def render(result: Result, format: str, limit: int = REPLY_CHARS) -> str:
    def form(result: Result) -> str:
        if format == "text":
            return result.text()
        return json.dumps(to_json(result), ensure_ascii=False, separators=(",", ":"))

    while len(whole := form(result)) > limit and result.shrink():
        continue
    reply, kept = whole, limit
    while len(reply) > limit:
        kept = kept * 9 // 10
        reply = form(Excerpt(whole[:kept], len(whole) - kept))
    return reply


def most_of(count: int) -> int:
    """How many items to keep in one round of shrinking."""
    return count * 3 // 4


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
