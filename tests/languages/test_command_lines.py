"""The command lines of `go`, `cargo` and `ctest`, with random words."""

import random
from contextlib import suppress
from pathlib import Path

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.adapters.go import commands
from debug_mcp_daemon.adapters.native import cargo_runs, ctest

LINE = "run test -C -C= -- -args - -run -tags= -p --features +nightly ./... a.go @ = é -N"


def test_any_words_are_taken_left_or_refused():
    chance = random.Random(16)
    for _ in range(5000):
        words = chance.choices([*LINE.split(), ""], k=chance.randrange(6))
        assert not cargo_runs.is_followed(["cargo", *words], Path()) or {"run", "test"} & {*words}
        assert ctest.is_followed(["ctest", *words]) == ("-N" not in words)
        with suppress(BadInput):
            assert not commands.is_followed(["go", *words], Path()) or {"run", "test"} & {*words}


def test_go_test_gives_each_flag_to_the_build_or_the_binary_in_any_order_and_spelling():
    chance = random.Random(16)
    for _ in range(500):
        flags = [
            chance.choice([[f"-{name}={value}"], [f"--{name}", value]])
            for name, value in (("tags", "a,b"), ("run", "-x"), ("count", "2"))
        ]
        parts = chance.sample([*flags, ["-race"], ["./a", "./b"]], 5)
        argv = ["go", "test", *(word for part in parts for word in part), "-args", "-tags"]
        command = commands.parse(argv, Path())
        assert command.packages == ["./a", "./b"]
        assert sorted(command.build_flags) == ["-race", "-tags=a,b"]
        assert sorted(command.args) == ["-tags", "-test.count=2", "-test.run=-x"]
