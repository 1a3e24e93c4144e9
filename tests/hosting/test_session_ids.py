"""An id that an agent holds never comes to mean another session."""

from hosting.scenes import APP, kill, only_host, pause_app


def test_ids_go_on_from_host_to_host_and_each_project_has_its_own(sandbox, agent):
    assert pause_app(sandbox, agent).startswith("s1 ")
    kill(only_host(sandbox)["pid"])
    assert pause_app(sandbox, agent).startswith("s2 ")
    assert "No session 's1'" in agent.fails("step", session="s1")

    def first_id(folder):
        (folder / ".git").mkdir(parents=True)
        (folder / "app.py").write_text(APP.replace("    ", ""))
        return sandbox.agent("json", cwd=folder).call("start_debugging", program="app.py")[
            "session"
        ]

    assert first_id(sandbox.directory / "apart") == "s1"
    assert first_id(sandbox.workspace / "within") == "s3"


def test_a_file_of_version_1_is_read_and_a_damaged_one_stops_nothing(sandbox, agent):
    sandbox.state.mkdir(mode=0o700, exist_ok=True)
    file = sandbox.state / "session-ids.json"
    file.write_text(f'{{"version": 1, "last": {{"{sandbox.workspace.as_posix()}": 41}}}}')
    assert pause_app(sandbox, agent).startswith("s42 ")
    file.write_text('{"version": 1, "la')
    assert pause_app(sandbox, agent).startswith("s43 ")
