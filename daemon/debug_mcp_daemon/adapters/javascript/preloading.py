"""Gets the probe into each Node process of a launch. `probe/main.cjs` is their side."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.model import Launch

PROBE = Path(__file__).resolve().with_name("probe")
_BOOTLOADER = re.compile(r'--require "?(.*?bootloader\.js)"?')


class Preload:
    """A folder through which the host and the processes tell each other what they need to know."""

    def __init__(self, launch: Launch, resources: SessionResources) -> None:
        self.folder = resources.scratch / "node"
        self.folder.mkdir()
        tests = (launch.test or "").partition("::")[0] and launch.program
        settings = {
            "mode": launch.break_on_exceptions,
            "justMyCode": launch.just_my_code,
            "only": launch.only and asdict(launch.only),
            "within": launch.only.suite if launch.only else tests and str(tests.resolve()),
            "isCommand": bool(launch.command),
        }
        (self.folder / "settings.json").write_text(json.dumps(settings))
        main = json.dumps(str(PROBE / "main.cjs"))
        (self.folder / "preload.cjs").write_text(f"require({main})(__dirname);\n")
        resources.test_witnesses.append(self._any_test_ran)

    def options(self, others: str | None) -> str:
        """For NODE_OPTIONS. The probe loads js-debug's bootloader, where that is wanted."""
        preload = json.dumps(str(self.folder / "preload.cjs"), ensure_ascii=False)
        # Without the second, Node prints "Debugger listening".
        return f"--require {preload} --inspect-publish-uid=http {others or ''}".rstrip()

    def answer(self, env: Mapping[str, str], passes_options: bool) -> str:
        """Given the variables that make Node call js-debug. Gives the rest of its NODE_OPTIONS."""
        options = env.get("NODE_OPTIONS") or ""
        found = _BOOTLOADER.search(options)
        answer = {"bootloader": found[1]} if found else {}
        if found and passes_options:
            answer["options"] = env["VSCODE_INSPECTOR_OPTIONS"]
        (draft := self.folder / "draft").write_text(json.dumps(answer))
        draft.replace(self.folder / "answer.json")
        return _BOOTLOADER.sub("", options, count=1).strip()

    def about(self, pid: int | None) -> Json:
        """What a process has said of itself."""
        with suppress(OSError, ValueError):
            about: Json = json.loads((told := self.folder / f"{pid}.json").read_bytes())
            told.unlink()
            return about
        return {}

    def _any_test_ran(self) -> bool | None:
        return (self.folder / "ran").exists() if (self.folder / "tested").exists() else None
