"""Each local is previewed exactly as `repr` prints it."""

import collections
import dataclasses
import types
import typing

import attrs
import pydantic


class Label:
    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text


@dataclasses.dataclass
class Price:
    cents: int

    def __repr__(self):
        return f"${self.cents / 100:.2f}"


@dataclasses.dataclass
class Login:
    _site: str
    user: str
    salt: int = dataclasses.field(default=7, repr=False)
    kind: typing.ClassVar[int] = 1

    def __post_init__(self):
        self.cache = {}


@dataclasses.dataclass
class Late:
    tries: int = dataclasses.field(default=3, init=False)


class Stack(list):
    def __repr__(self):
        return f"Stack(top={self[-1]})"


class Rows(list):
    pass


class Tags(set):
    pass


class Config(dict):
    def __repr__(self):
        return f"Config({dict.__repr__(self)})"


class Html(str):
    def __repr__(self):
        return f"Html({str.__repr__(self)})"


class Version(typing.NamedTuple):
    major: int
    minor: int

    def __repr__(self):
        return f"v{self.major}.{self.minor}"


@attrs.define
class Sized:
    size: int = attrs.field(repr=hex)


@attrs.define
class Quiet:
    shown: int
    hidden: int = attrs.field(repr=False)


class Order(pydantic.BaseModel):
    count: int = 1
    note: str = pydantic.Field("n", repr=False)


class Named(pydantic.BaseModel):
    count: int = 1

    def __repr__(self):
        return "an order"


class Shop:
    @dataclasses.dataclass
    class Item:
        id: int

    @attrs.define
    class Shelf:
        id: int


def main():
    spaced, block, tag = Label("a  b\tc "), Label("block at 0x1f00"), Label("<page at 0x10>")
    failure = ValueError("bad  byte at 0xff")
    price, prices, login, late = Price(150), {"a": [Price(5)]}, Login("x", "ada"), Late()
    stack, rows, tags, config = Stack([1, 2]), Rows([1]), Tags([1]), Config(a=1)
    html, version = Html("<b>"), Version(1, 2)
    sized, quiet, order, named = Sized(255), Quiet(1, 2), Order(), Named()
    frozen, nothing = [frozenset([1]), frozenset(), set()], ((), [], {})
    recent, counts = collections.deque([1], maxlen=3), collections.Counter("abbcdd")
    groups, space = collections.defaultdict(list, k=[1]), types.SimpleNamespace(_b=0, a=1)
    ordered, item, shelf = collections.OrderedDict(b=1, a=[2]), Shop.Item(1), Shop.Shelf(2)
    ring = Shop.Item(0)
    ring.id = ring
    loop = [1]
    loop.append(loop)
    for name, value in list(locals().items()):
        print(name, "=", repr(value), end="|\n")
    print("stop")  # STOP


main()
