"""Python's test runners, run alone. Each gives the tests that failed, with what it said of them."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

_PLUGIN = """
import json, pathlib
failed = {}
def pytest_runtest_logreport(report):
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        said = f"{crash and crash.message} {report.longreprtext}"
        failed[report.nodeid] = failed.get(report.nodeid, "") + said
pytest_collectreport = pytest_runtest_logreport
def pytest_unconfigure():
    pathlib.Path(__file__).with_suffix(".json").write_text(json.dumps(failed))
"""


def pytest(folder, env, python, *args):
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "verdicts.py").write_text(_PLUGIN)
        argv = [python, "-m", "pytest", "-p", "verdicts", *args]
        subprocess.run(argv, cwd=folder, env=env | {"PYTHONPATH": scratch}, capture_output=True)
        return json.loads(Path(scratch, "verdicts.json").read_text())


def unittest(folder, env, *argv):
    """And Django's, which reports alike. Python 3.11 and later name a test by its id."""
    said = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True).stderr
    assert re.search(r"(?m)^Ran \d+ test", said), said
    heading = r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([^)\s]+)\)(.*)\n"
    failed = {}
    for name, owner, row, text in re.findall(rf"(?m)^{heading}((?:(?!={{70}}).*\n)*)", said):
        if re.fullmatch(r"(setUp|tearDown)(Class|Module)", name):
            failed[f"{name} ({owner})"] = text
        elif owner.startswith("unittest.loader"):
            failed[name] = text
        else:
            is_whole = owner.endswith(f".{name}")
            failed[owner + row if is_whole else f"{owner}.{name}"] = text if "Error" in text else ""
    return failed


def doctest(folder, env, python, *files):
    argv = [python, "-m", "doctest", *files]
    said = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True).stdout
    return dict(re.findall(r'(?m)^File ".*", line \d+, in (\S+)\n((?:(?!\*{70}).*\n)*)', said))
