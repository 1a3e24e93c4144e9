"""The other programs in `programs`, beside the story."""

import subprocess
from dataclasses import replace
from pathlib import Path

from languages.story import LANGUAGES


def sample(stem, name):
    """The language called `name`, with this program in place of the story."""
    language = LANGUAGES[name]

    def renamed(word):
        return word and word.replace("story", stem)

    return replace(
        language,
        source=renamed(language.source),
        build=tuple(map(renamed, language.build)),
        program=renamed(language.program),
    )


def run(sandbox, *argv, cwd=None):
    subprocess.run(argv, cwd=cwd or sandbox.workspace, env=sandbox.env, check=True)


def go_build(sandbox, source, cwd=None):
    run(sandbox, "go", "build", "-gcflags=all=-N -l", source, cwd=cwd)
    return Path(source).stem


def where(stop):
    return f"{stop['location']['file']}:{stop['location']['line']}"
