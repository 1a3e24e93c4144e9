"""What each test runner says has failed, beside where `test=` stops.

Each runner's function runs it alone, and gives each test that failed with what was said of it.
"""

import json
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

MAX_STOPS = 200


def failures(agent, **start):
    """Every stop of a run, and its end. The agent's replies must be JSON."""
    stops, reply = [], agent.call("start_debugging", timeout=50, **start)
    while reply["state"] != "exited":
        if reply["state"] == "running":
            reply = agent.call("wait_for_stop", timeout=50)
            continue
        assert reply["reason"] == "exception" and len(stops) < MAX_STOPS, reply
        stops.append(reply)
        reply = agent.call("continue_execution", timeout=50)
    return stops, reply


def disagreements(stops, end, verdicts):
    """Empty if the stops are at just the tests that failed, and in the runner's words."""
    errors = [stop["exception"] for stop in stops]
    stopped = {error.get("test") for error in errors}
    found = [f"no stop at {test}" for test in verdicts.keys() - stopped]
    found += [f"a stop at {test}, which did not fail" for test in stopped - verdicts.keys()]
    found += [
        f"{test}: {error['message']!r} is not in {verdicts[test]!r}"
        for error in errors
        if verdicts.get(test := error.get("test"))
        and _plain(error["message"]) not in _plain(verdicts[test])
    ]
    if (end.get("exit_code") != 0) != bool(verdicts):
        found.append(f"it ended with {end}")
    return found


def go_test(folder, env, *args):
    said, failed = defaultdict(str), []
    for line in _output(["go", "test", "-json", "-count=1", *args], folder, env).splitlines():
        event = json.loads(line)
        said[event.get("Test")] += event.get("Output", "")
        failed += [event["Test"]] if event["Action"] == "fail" and "Test" in event else []

    def is_only_a_parent(test):
        has_failed_child = any(other.startswith(f"{test}/") for other in failed)
        return has_failed_child and not re.search(r"(?m)^ +\S+\.go:\d+: ", said[test])

    # A subtest's panic is printed after its parents' verdicts.
    return {it: said[it] + said[it.partition("/")[0]] for it in failed if not is_only_a_parent(it)}


def cargo_test(folder, env, *args):
    said = _output(["cargo", "test", *args], folder, env)
    sections = dict(re.findall(r"(?ms)^---- (\S+) stdout ----\n(.*?)(?=^---- |^failures:)", said))
    failed = re.findall(r"(?m)^test (\S+)(?: - should panic)? \.\.\. FAILED", said)
    return {test: sections[test] for test in failed}


def googletest(folder, env, *argv):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        _output([*argv, f"--gtest_output=json:{report}"], folder, env)
        suites = json.loads(report.read_text())["testsuites"]
    return {
        f"{suite['name']}.{test['name']}": "\n".join(it["failure"] for it in test["failures"])
        for suite in suites
        for test in suite["testsuite"]
        if test.get("failures")
    }


def ctest(folder, env, *args):
    """It has no words for a failure but a category, so only the names can be compared."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        _output(["ctest", *args, "--output-junit", str(report)], folder, env)
        cases = ElementTree.parse(report).iter("testcase")
    return {case.get("name"): "" for case in cases if case.get("status") == "fail"}


def minitest(folder, env, *files):
    loader = "ARGV.dup.each { require File.expand_path(ARGV.shift) }"
    said = _output(["ruby", "-Ilib", "-Itest", "-e", loader, *files], folder, env)
    report = r"(?ms)^ +\d+\) (?:Failure|Error):\n(.*?)(?: \[[^\n]*\])?:\n(.*?)(?=^ +\d+\) |\Z)"
    return dict(re.findall(report, said))


def rspec(folder, env, *args):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        _output(
            ["rspec", "--format=progress", "--format=json", f"--out={report}", *args], folder, env
        )
        examples = json.loads(report.read_text())["examples"]
    return {
        it["full_description"]: it["exception"]["message"]
        for it in examples
        if it["status"] == "failed"
    }


def vitest(folder, env, *args):
    return _jests_report("vitest/vitest.mjs", ["run", "--reporter=json", *args], " > ", folder, env)


def jest(folder, env, *args):
    return _jests_report("jest/bin/jest.js", ["--json", *args], " ", folder, env)


def _jests_report(script, args, joint, folder, env):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        argv = ["node", f"node_modules/{script}", *args, f"--outputFile={report}"]
        subprocess.run(argv, cwd=folder, env=env, capture_output=True)
        files = json.loads(report.read_text())["testResults"]
    failed = [it for file in files for it in file["assertionResults"] if it["status"] == "failed"]
    words = {
        joint.join([*it["ancestorTitles"], it["title"]]): "\n".join(it["failureMessages"])
        for it in failed
    }
    # In vitest's report a time-out has the stack of another error, and so no words.
    return {test: "" if "STACK_TRACE_ERROR" in said else said for test, said in words.items()}


def mocha(folder, env, *args):
    said = _output(["node_modules/.bin/mocha", "--reporter=json", *args], folder, env)
    report, _ = json.JSONDecoder().raw_decode(said[said.index('{\n  "stats"') :])
    return {it["fullTitle"]: it["err"]["message"] for it in report["failures"]}


def node_test(folder, env, *args):
    said = _output(["node", "--test-reporter=junit", "--test", *args], folder, env)

    def failed(group, names):
        for case in group:
            failure, name = case.find("failure"), [*names, case.get("name")]
            if failure is not None and case.find("skipped") is None:
                yield " > ".join(name), f"{failure.get('message')} {failure.text}"
            yield from failed(case, name) if case.tag == "testsuite" else ()

    return dict(failed(ElementTree.fromstring(said), []))


def junit_reports(folder):
    """Maven and Gradle write the same reports, but each has its own names for rows."""
    verdicts = {}
    for report in folder.rglob("TEST-*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            suite = case.get("classname").rpartition(".")[2].replace("$", ".")
            name = re.sub(r"\(.*?\)", "", case.get("name"))
            if row := re.match(r"(\[\d+\]) ", name):  # Gradle leaves the method out
                name = f"rows{row[1]}"
            for problem in (*case.iter("failure"), *case.iter("error")):
                verdicts[f"{suite}.{name}"] = problem.text
    return verdicts


def _output(argv, folder, env):
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, errors="replace")
    assert done.stdout, done.stderr
    return done.stdout


def _plain(text):
    """Without layout, and without addresses, which differ from run to run."""
    return re.sub(r"\s+|0x[0-9a-f]+|\x1b\[\d+m", "", text)
