"""Seeded programs, each with a twin that takes the same path and stores line numbers.

A program stores few distinct values, so that equal values prove nothing. Wherever it reads a place,
its twin reads the number of the line that last wrote there.
"""

import random
from contextlib import contextmanager

PLACES = ["a", "b", "TOTAL", "box.x", "other.x", "other.y", "items[0]", "part[1]", "part[-1]"]
PLACES += ["table['k']", "table['j']"]
CONTAINERS = ["items", "part", "table"]
ARGUMENTS = "other, part, table"


class Program:
    def __init__(self, seed):
        self.source, self.twin, self.functions = [], [], []
        # The expression that each probing line reads.
        self.probes = {}
        self._random, self._indent = random.Random(seed), 0
        self._say("import asyncio, itertools, types")
        self._say(f"coins = itertools.cycle({self._random.choices([0, 1], k=23)})")
        self._say("TOTAL = {0}", "0")
        for kind in ("plain", "generator", "plain", "coroutine"):
            self._function(kind)
        with self._block("async def main(other, part, table):"):
            self._say(f"await asyncio.gather(f3({ARGUMENTS}), f3({ARGUMENTS}))")
        self._say("other = types.SimpleNamespace()")
        self._say("other.x = other.y = {0}", "1")
        self._say("part = [{0}, {0}, {0}]", "0")
        self._say("table = {{'k': {0}, 'j': {0}}}", "1")
        self._say(f"f2({ARGUMENTS})")
        self._say(f"asyncio.run(main({ARGUMENTS}))")

    def _say(self, template, value=None, twin=None):
        line = len(self.source) + 1
        self.source.append("    " * self._indent + template.format(value))
        self.twin.append("    " * self._indent + (twin or template).format(line))
        return line

    @contextmanager
    def _block(self, head, twin=None):
        self._say(head, twin=twin)
        self._indent += 1
        yield
        self._indent -= 1

    def _function(self, kind):
        name = f"f{len(self.functions)}"
        with self._block(f"{'async ' * (kind == 'coroutine')}def {name}(box, items, table):"):
            self._say("global TOTAL")
            self._say("a = b = {0}", "0")
            self._say("other, part = box, items")
            with self._block("def inner():"):
                self._say("nonlocal a")
                self._say("a = {0}", self._value())
                self._say("other.y = {0}", self._value())
            self._body(kind, 0, 12)
            if kind == "generator":
                self._say("yield a")
        self.functions.append(name)

    def _value(self):
        return self._random.choice(["0", "1", self._random.choice(PLACES)])

    def _body(self, kind, depth, count=2):
        for _ in range(count):
            if depth < 2 and self._random.random() < 0.3:
                self._compound(kind, depth + 1)
            else:
                self._simple(kind)
            if self._random.random() < 0.5:
                expression = self._random.choice(PLACES + CONTAINERS)
                line = self._say(f"seen = {expression}")
                self._say(f"print('seen', __name__, {line}, repr(seen))")
                self.probes[line] = expression

    def _simple(self, kind):
        place, value = self._random.choice(PLACES), self._value()
        choices = [
            *[(f"{place} = {{0}}", value)] * 5,
            (f"{place} += 1", None, f"{place} = {{0}}"),
            ("a, b = {0}, {0}", value),
            ("part.append({0})", value),
            ("items.insert(1, {0})", value),
            ("len(part) > 3 and part.pop(0)",),
            ("part = [{0} for _ in range(3)]", value),
            ("part = [{0}, {0}, {0}]", value),
            ("part = items",),
            ("other = box",),
            ("table.update(k={0})", value),
            ("table.setdefault('j', {0})", value),
            ("setattr(other, 'x', {0})", value),
            ("inner()",),
            *[(f"f0({ARGUMENTS})",)] * bool(self.functions),
            *[("yield b",)] * 3 * (kind == "generator"),
            *[("await asyncio.sleep(0)",)] * 3 * (kind == "coroutine"),
        ]
        self._say(*self._random.choice(choices))

    def _compound(self, kind, depth):
        shape = self._random.choice(["if", "for", "finally", "except", "new", "yields"])
        if shape == "new":
            self._say("other = type('Box', (), {{}})()")
            self._say("other.x = other.y = {0}", "0")
        elif shape == "yields" and len(self.functions) > 1:
            twin = f"for b in ({{0}} for _ in f1({ARGUMENTS})):"
            with self._block(f"for b in f1({ARGUMENTS}):", twin):
                self._simple(kind)
        elif shape in ("finally", "except"):
            with self._block("try:"):
                self._body(kind, depth)
                with self._block("if next(coins):"):
                    self._say("return" if shape == "finally" else "raise KeyError")
            with self._block("finally:" if shape == "finally" else "except KeyError:"):
                self._body("plain", depth)
        else:
            with self._block("if next(coins):" if shape == "if" else "for turn in range(2):"):
                self._body(kind, depth)
