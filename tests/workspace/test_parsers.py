"""Seeded properties of the parsers: what is written is read back, and noise never crashes them."""

import random
import shlex
import subprocess
from contextlib import suppress

import pytest

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.adapters.support.environment import with_env_file
from debug_mcp_daemon.project.files import Definition, Project
from debug_mcp_daemon.project.shell import Shell
from debug_mcp_daemon.project.variables import Context, Variables, split_template

AWKWARD = [*" \t'\"\\$`;&|*#!(){}<>=~é", "$(echo ran)", "${env:A}", "$A", "a", "\n"]


@pytest.fixture
def draw():
    return random.Random(5)


def text_of(draw, parts=AWKWARD):
    return "".join(draw.choices(parts, k=draw.randrange(8)))


@pytest.fixture
def variables(tmp_path):
    project = Project(tmp_path)

    def with_inputs(**inputs):
        context = Context(project, {"A": "wrong"}, lambda path: path, lambda _: None, inputs)
        return Variables(context, Definition("entry", {}, project.home))

    return with_inputs


def test_a_line_of_args_is_split_into_the_words_that_were_quoted(draw, variables):
    for _ in range(500):
        words = [text_of(draw).replace("${", "$ {") for _ in range(draw.randrange(4))]
        value = text_of(draw)
        line = f"{shlex.join(words)} --x=${{input:a b}}"
        expanded = variables(**{"a b": value}).expand(split_template(line))
        assert expanded == [*words, f"--x={value}"]


@pytest.mark.parametrize("program", ["bash", "sh"])
def test_a_value_reaches_a_real_shell_as_text(draw, variables, tmp_path, program):
    shell = Shell(program)
    places = ["<@>", '"<@>"', "'<@>'", "\"it's\"'\"'<@>", "\\'<@>", '"it\'s <@>"']
    lines, expected = [], []
    for _ in range(300):
        value, place = text_of(draw), draw.choice(places)
        template = place.replace("<@>", "x${input:v}x")
        lines.append(shell.line(variables(v=value).pieces(f"printf '%s\\0' {template}")))
        expected.append(shlex.split(place)[0].replace("<@>", f"x{value}x"))
    argv = shell.argv("\n".join(lines))
    printed = subprocess.run(argv, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    assert printed.stdout.split("\0")[:-1] == expected


def test_an_env_file_gives_back_what_was_written(draw, tmp_path):
    def written(value):
        if value.isalnum() and draw.random() < 0.5:
            return value
        if not set(value) & set("'\\") and ("${" in value or draw.random() < 0.5):
            return f"'{value}'"
        return '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"'))

    for _ in range(300):
        texts = (text_of(draw) for _ in range(4))
        env = {
            f"V{n}": text.replace("${", "$ {") if set(text) & set("'\\") else text
            for n, text in enumerate(texts)
        }
        lines = [
            draw.choice(["", "export ", "  ", "# it's a note\n", "\n"])
            + f"{name}{draw.choice(['=', ' = '])}{written(value)}"
            + draw.choice(["", "  ", " # note"])
            for name, value in env.items()
        ]
        content = "\n".join(lines).replace("\n", draw.choice(["\n", "\r\n"]))
        (tmp_path / ".env").write_bytes(
            content.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))
        )
        notes = []
        assert (with_env_file({}, tmp_path / ".env", notes), notes) == (env, []), content


def test_noise_is_read_or_refused_with_a_reason(draw, variables, tmp_path):
    parts = [*AWKWARD, "${", "input:", "config:", "workspaceFolder:", "\0", "\udc80", "A="]
    for _ in range(500):
        noise = text_of(draw, parts) + text_of(draw, parts)
        with suppress(UserError):
            assert "\0" not in "".join(variables().expand(split_template(noise)))
        with suppress(UserError):
            (tmp_path / ".env").write_bytes(noise.encode(errors="surrogateescape"))
            assert "\0" not in "".join(with_env_file({}, tmp_path / ".env", []).values())
