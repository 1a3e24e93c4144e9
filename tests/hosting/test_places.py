"""The order in which windows are chosen, on real directories."""

import os

import pytest

from debug_mcp_common.errors import UserError
from debug_mcp_registry.entries import window_entry
from debug_mcp_registry.finder import preferred_window
from debug_mcp_registry.places import locate


@pytest.fixture
def code(tmp_path, monkeypatch):
    home = tmp_path.resolve()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("DEBUG_MCP_WINDOW", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    folders = "app/.git app/api/src app/web app/tree/src app2/.git plain/a loose/.vscode loose/a"
    for folder in folders.split():
        (home / "code" / folder).mkdir(parents=True)
    (home / ".git").mkdir()
    (home / "code/app/tree/.git").write_text("gitdir: ../.git/worktrees/tree")
    (home / "code/loose/.vscode/launch.json").write_text("{}")
    return home / "code"


@pytest.mark.parametrize(
    ("directory", "root"),
    [
        ("app/api/src", "app"),
        ("app/tree/src", "app/tree"),
        ("loose/a", "loose"),
        ("plain/a", "plain/a"),  # never HOME, though it is a repository
    ],
)
def test_the_root_is_the_nearest_marked_ancestor(code, directory, root):
    assert locate(str(code / directory)).root == code / root


def test_the_option_beats_the_variable_which_beats_the_working_directory(code, monkeypatch):
    monkeypatch.chdir(code / "plain")
    assert locate().root == code / "plain"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(code / "app/web"))
    assert locate().root == code / "app"
    assert locate(str(code / "app2")).root == code / "app2"
    with pytest.raises(UserError, match="nowhere is not an existing directory"):
        locate("nowhere")


@pytest.mark.parametrize(
    ("directory", "folders", "chosen"),
    [
        ("app/api/src", ["app"], 0),
        ("app2", ["app"], None),
        ("app", ["app2"], None),
        ("app/api/src", ["app/api", "app"], 0),  # the deepest, though not the last focused
        ("app/api", ["app", "app"], 1),  # the last focused
        ("app/tree/src", ["app"], None),
        ("app", ["app/tree"], None),
        ("app", ["."], None),
        ("app", ["app/web"], 0),
        ("app/api", ["app/web"], 0),
        ("app", ["app/web", "app/api"], None),
        (".", ["app"], 0),
    ],
)
def test_which_window_serves_a_directory(code, directory, folders, chosen):
    windows = [
        window_entry([code / folder], str(index), 0)._replace(focused=index)
        for index, folder in enumerate(folders)
    ]
    expected = None if chosen is None else windows[chosen]
    assert preferred_window(locate(str(code / directory)), windows) == expected


def test_the_window_that_a_client_runs_in_comes_first_if_it_covers_the_client(code, monkeypatch):
    place = locate(str(code / "app/api"))
    deepest = window_entry([code / "app/api"], "deepest", 0)
    ancestor = window_entry([code / "app"], "ancestor", os.getppid())
    marked = window_entry([code / "app2", code / "app"], "marked", 0)
    elsewhere = window_entry([code / "app2"], "elsewhere", os.getppid())

    assert preferred_window(place, [deepest, ancestor, marked]) == ancestor
    monkeypatch.setenv("DEBUG_MCP_WINDOW", "marked")
    assert preferred_window(place, [deepest, ancestor, marked]) == marked
    monkeypatch.setenv("DEBUG_MCP_WINDOW", "elsewhere")
    assert preferred_window(place, [deepest, elsewhere]) == deepest
