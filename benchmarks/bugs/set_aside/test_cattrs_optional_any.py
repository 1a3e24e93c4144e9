from typing import Any

import cattrs
from attrs import define


@define
class Point:
    x: int


@define
class Event:
    payload: Any | None


def test_an_optional_payload_of_any_type_is_unstructured():
    assert cattrs.Converter().unstructure(Event(Point(1))) == {"payload": {"x": 1}}
