#!/usr/bin/env python3
"""Scores `why` on real, since-fixed bugs in old PyPI releases, beside two baselines.

    benchmarks/run bugs [--only why] [--show] [ID ...]

The bugs. Each was found by comparing a library's releases. Its test, open/test_ID.py, was written
for this benchmark, as a report of the bug would put it. Its entry in open.toml names what the real
fix changed: functions, or the assignment of a table or a pattern. A model picked those out of the
two releases' differences, so they are model-labelled. `depth` counts the library's frames from the
test down to the shallowest call of one of them (for an assignment, of a function that names it).
A bug is `deep` if that is 4 frames or more, the function has returned by the time of the failure,
and the library has 10,000 lines. `--verify` checks that the test fails on the buggy release and
passes on the fixed one, that everything named differs between the two, and the kind and the depth.

A third of the bugs are in set_aside.toml, for `--set-aside`. Neither read nor score them while
you tune the ranking: they say whether it holds for bugs that it was not tuned on.

The workspace holds the buggy release as the project's own code, with the test beside it. The
dependencies and pytest are in a virtual environment elsewhere. The Pythons are those that
.ci/tools/pythons installs.

The scores. A rank is the position of the first answer that lies in something that the fix changed.

    why     The default reply to `why test=...`. A hit if the rank, among the distinct `file:line`
            places in its text, is 15 or better. A file may be given by a tail of its path that
            fits no other. An error is a miss. The seconds include starting the host.
            `debug-mcp` is the one on PATH.
    pytest  The output of plain pytest, read in the same way.
    last    The library's distinct functions, from the one that ran last before the test failed.
            A hit if the rank is 14 or better.

The workspaces, the environments and the baselines' results are kept for the next run, in
debug-mcp-bugs under XDG_CACHE_HOME or ~/.cache. `--keep` names another folder.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from corpus import HERE, Bug, Project, definitions, digest, load

COMMAND = "debug-mcp"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "debug-mcp-bugs"
WORST_HIT = {"why": 15, "pytest": 15, "last": 14}
DEEP = 4
LARGE = 10_000
PLACE = re.compile(r"([\w./-]+\.py|<[\w .-]+>):(\d+)")


@dataclass
class Score:
    rank: int | None
    text: str = ""
    seconds: float = 0
    error: bool = False

    def is_hit(self, way: str) -> bool:
        return self.rank is not None and self.rank <= WORST_HIT[way]


def places(text: str, project: Project) -> list[tuple[str, int]]:
    found = [
        (file.removeprefix(f"{project.root}/").removeprefix("./"), int(line))
        for file, line in PLACE.findall(text)
    ]
    return list(dict.fromkeys(found))


def rank(answers: list[tuple[str, int]], project: Project) -> int | None:
    right = (n for n, (file, line) in enumerate(answers, 1) if project.fix_changed(file, line))
    return next(right, None)


def ask_why(project: Project) -> Score:
    adapter = json.dumps({"python": str(project.python)})
    call = ["call", "why", f"test={project.bug.test}", f"adapter_config={adapter}", "timeout=50"]
    with tempfile.TemporaryDirectory() as home:
        began = time.perf_counter()
        try:
            reply = project.run(COMMAND, *call, DEBUG_MCP_HOME=home)
            seconds = time.perf_counter() - began
        except subprocess.TimeoutExpired as error:
            return Score(None, str(error), error.timeout, error=True)
        finally:
            project.run(COMMAND, "stop", DEBUG_MCP_HOME=home)
    if reply.returncode:
        return Score(None, (reply.stdout + reply.stderr).strip(), seconds, error=True)
    text = reply.stdout.strip()
    return Score(rank(places(text, project), project), text, seconds)


def ask_pytest(project: Project) -> Score:
    text = project.pytest().stdout
    return Score(rank(places(text, project), project), text)


def ask_last(project: Project) -> Score:
    latest_first = [(call["file"], call["line"]) for call in project.profile()["functions"]]
    return Score(rank(latest_first, project))


def score(way: str, project: Project) -> Score:
    if way == "why":
        return ask_why(project)
    inputs = [project.bug, project.bug.source.read_text()]
    inputs += [script.read_text() for script in sorted(HERE.glob("*.py"))]
    kept = project.root.parent / f"{way}-{digest(inputs)}.json"
    if not kept.exists():
        ask = ask_pytest if way == "pytest" else ask_last
        kept.write_text(json.dumps(asdict(ask(project))))
    return Score(**json.loads(kept.read_text()))


def depth(project: Project, functions: list[dict]) -> int | None:
    """How far below the test the fix's shallowest function was called."""
    inside = [f for f in functions if project.fix_changed(f["file"], f["line"])]
    names = {span.name.rpartition(".")[2] for span in project.spans}
    readers = [f for f in functions if names.intersection(f["names"])]
    is_data = not any(span.is_function for span in project.spans)
    return min((f["depth"] for f in (readers if is_data else inside)), default=None)


def faults(bug: Bug, keep: Path) -> list[str]:
    """What is untrue in this bug's entry."""
    buggy, fixed = Project(bug, keep, bug.buggy), Project(bug, keep, bug.fixed)
    found = []
    if buggy.pytest().returncode != 1:
        found.append(f"does not fail on {bug.buggy}")
    if fixed.pytest().returncode != 0:
        found.append(f"does not pass on {bug.fixed}")
    for span in buggy.spans:
        before, after = (definitions(p.root / span.file, span.name) for p in (buggy, fixed))
        if [d.code for d in before] == [d.code for d in after]:
            found.append(f"{span.name} is the same in both releases")
    profile = buggy.profile()
    frames = depth(buggy, profile["functions"])
    if frames is None:
        return [*found, "nothing that the fix changed was run"]
    has_returned = not any(buggy.fix_changed(file, line) for file, line in profile["stack"])
    measured = {
        "kind": "wrong value" if profile["failed_in_test"] else "exception",
        "depth": frames,
        "deep": frames >= DEEP and has_returned and buggy.lines() >= LARGE,
    }
    return found + [f"{key} is {v!r}" for key, v in measured.items() if getattr(bug, key) != v]


def verify(bugs: list[Bug], keep: Path) -> int:
    wrong = 0
    for bug in bugs:
        found = faults(bug, keep)
        wrong += bool(found)
        print(f"{bug.id:34} {'; '.join(found) or 'ok'}", flush=True)
    print(f"\n{len(bugs) - wrong} of {len(bugs)} verified")
    return int(wrong > 0)


def print_row(name: str, kind: str, frames: object, cells: list[str]) -> None:
    print(f"{name:34} {kind:12} {frames:>5}", *(f"{cell:>9}" for cell in cells), flush=True)


def cells(way: str, result: Score) -> list[str]:
    verdict = "error" if result.error else "hit" if result.is_hit(way) else "miss"
    shown = [f"{verdict} {result.rank or ''}".strip()]
    return [*shown, str(len(result.text)), f"{result.seconds:.1f}"] if way == "why" else shown


def print_totals(results: list[tuple[Bug, dict[str, Score]]], ways: list[str]) -> None:
    groups = {
        f"all, in {len({bug.package for bug, _ in results})} libraries": results,
        "wrong values": [r for r in results if r[0].kind == "wrong value"],
        "exceptions": [r for r in results if r[0].kind == "exception"],
        "deep": [r for r in results if r[0].deep],
    }
    print()
    for name, group in groups.items():
        if group:
            hits = {way: sum(scores[way].is_hit(way) for _, scores in group) for way in ways}
            shares = (f"{way} {n} ({n / len(group):.0%})" for way, n in hits.items())
            print(f"{name}: of {len(group)},", ", ".join(shares))
    replies = [scores["why"] for _, scores in results if "why" in ways and not scores["why"].error]
    if replies:
        for unit, values in {
            "characters": [len(reply.text) for reply in replies],
            "seconds": [round(reply.seconds, 1) for reply in replies],
        }.items():
            print(f"why, {unit}: median {median(values):g}, most {max(values):g}")


def report(bugs: list[Bug], keep: Path, ways: list[str], show: bool) -> None:
    titles = [t for way in ways for t in ([way, "chars", "seconds"] if way == "why" else [way])]
    print_row("bug", "kind", "depth", titles)
    results = []
    for bug in bugs:
        project = Project(bug, keep, bug.buggy)
        scores = {way: score(way, project) for way in ways}
        results.append((bug, scores))
        print_row(bug.id, bug.kind, bug.depth, [c for w in ways for c in cells(w, scores[w])])
        if show:
            print(f"\n{scores[ways[0]].text}\n\nIn {project.root}, the fix changed:")
            for span in project.spans:
                print(f"  {span.file}:{span.first}-{span.last} {span.name}")
            print()
    print_totals(results, ways)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ids", nargs="*", metavar="ID", help="these bugs only")
    parser.add_argument("--keep", type=Path, default=CACHE, metavar="DIR", help="the cache")
    parser.add_argument("--set-aside", action="store_true", help="take the bugs set aside")
    parser.add_argument("--verify", action="store_true", help="check the bugs; score nothing")
    parser.add_argument("--show", action="store_true", help="print each reply and the right places")
    parser.add_argument("--only", choices=WORST_HIT, help="score this way alone")
    options = parser.parse_args()

    known = load("set_aside" if options.set_aside else "open")
    if unknown := [name for name in options.ids if name not in known]:
        parser.error(f"no such bug in this part: {', '.join(unknown)}")
    bugs = [known[name] for name in options.ids or known]
    ways = [options.only] if options.only else list(WORST_HIT)
    if "why" in ways and not options.verify and not shutil.which(COMMAND):
        parser.error(f"{COMMAND} is not on PATH. `benchmarks/run bugs` puts it there.")

    os.environ["PYTHONHASHSEED"] = "0"  # so that each run takes the same path
    os.environ.pop("PYTHONPATH", None)
    keep = options.keep.resolve()
    if options.verify:
        return verify(bugs, keep)
    report(bugs, keep, ways, options.show)
    return 0


if __name__ == "__main__":
    sys.exit(main())
