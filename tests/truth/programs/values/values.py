import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import pathlib
import re
import types
import uuid

Pair = collections.namedtuple("Pair", "left right")
Colour = enum.Enum("Colour", "RED GREEN")
Level = enum.IntEnum("Level", "LOW HIGH")


@dataclasses.dataclass
class Point:
    x: int
    y: int


class Money:
    def __repr__(self):
        return "$1.50"


def main():
    negative = -7
    big = 2**70
    real = 0.1 + 0.2
    not_a_number = float("nan")
    wave = 1 + 2j
    yes = True
    nothing = None
    text = "plain é"
    lines = 'two\nlines\t"quoted"'
    empty = ""
    data = b"\xff\x00a"
    buffer = bytearray(b"ab")
    items = [3, 5, 7]
    no_items = []
    nested = [[1], [2, "a", None]]
    single = (1,)
    mapping = {"cup": 2, 40: [1]}
    by_tuple = {(1, 2): "x"}
    members = {4}
    no_members = set()
    frozen = frozenset({4})
    span = range(1, 9, 2)
    queue = collections.deque([4, 5])
    counts = collections.Counter("aab")
    lists = collections.defaultdict(list, k=[1])
    pair = Pair(1, "b")
    point = Point(1, -2)
    points = [Point(1, 2), Point(3, 4)]
    space = types.SimpleNamespace(a=1)
    colour = Colour.GREEN
    level = Level.HIGH
    price = decimal.Decimal("1.10")
    ratio = fractions.Fraction(1, 3)
    day = datetime.date(2020, 1, 2)
    wait = datetime.timedelta(seconds=90)
    path = pathlib.PurePosixPath("/a/b")
    pattern = re.compile("a+b")
    identity = uuid.UUID(int=5)
    failure = ValueError("bad")
    kind = Point
    money = Money()
    long = "0123456789" * 1200 + "end"
    for name, value in list(locals().items()):
        print(name, "=", repr(value))
    print("stop")  # STOP


main()
