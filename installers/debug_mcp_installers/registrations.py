"""Surveys, installs, repairs and removes our entry in each client's config.

Each function reports on every client that it considered. A fault in one client's files becomes
that report's `error`, and the other clients are still served. `project` is the project's root.
"""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_common.files import write_atomically
from debug_mcp_installers import guides, launcher, receipts
from debug_mcp_installers.clients import SERVER_NAME, Scope, all_clients, clients_named
from debug_mcp_installers.config_files import ConfigFile
from debug_mcp_installers.receipts import Receipts
from debug_mcp_installers.targets import OURS, State, Target


@dataclass(frozen=True)
class Change:
    action: Literal["added", "updated", "removed"]
    what: Literal["entry"] | guides.Kind
    path: Path


@dataclass
class Report:
    """`state` and `command` are the entry's before any change."""

    client: str
    title: str
    scope: Scope
    found: bool
    config: Path
    state: State = "unreadable"
    command: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None


def survey(scope: Scope, project: Path, names: Sequence[str] = ()) -> list[Report]:
    """How each client stands. Writes nothing."""
    return [_examine(target) for target in _targets(scope, project, names)]


def install(
    scope: Scope, project: Path, names: Sequence[str] = (), *, dry_run: bool = False
) -> list[Report]:
    """Register with the clients named; or with all that are found, or whose entry has moved."""

    def act(editor: _Editor, target: Target, report: Report) -> None:
        if not (names or report.found or report.state == "moved"):
            report.error = None  # a client that is not here cannot fail the install
        elif not report.error:
            editor.put_entry(target, report)
            for kind, path in target.guides.items():
                editor.put_guide(kind, path, report)

    return _for_each(_targets(scope, project, names), act, dry_run)


def repair(
    scope: Scope, project: Path, names: Sequence[str] = (), *, dry_run: bool = False
) -> list[Report]:
    """Point the entries whose command has moved at this installation. Adds nothing."""

    def act(editor: _Editor, target: Target, report: Report) -> None:
        if report.state == "moved":
            editor.put_entry(target, report)

    return _for_each(_targets(scope, project, names), act, dry_run)


def uninstall(
    scope: Scope, project: Path, names: Sequence[str] = (), *, dry_run: bool = False
) -> list[Report]:
    """Remove what is ours from the clients named, or from all."""
    targets = _targets(scope, project, names)
    in_use = {
        path
        for other in _targets(scope, project, ())
        if other not in targets and _examine(other).state in OURS
        for path in other.guides.values()
    }

    def act(editor: _Editor, target: Target, report: Report) -> None:
        for config in target.configs():
            editor.remove_entry(target, config, report)
        for kind, path in target.guides.items():
            if path not in in_use:
                editor.remove_guide(kind, path, report)

    return _for_each(targets, act, dry_run)


def _for_each(
    targets: list[Target], act: Callable[["_Editor", Target, Report], None], dry_run: bool
) -> list[Report]:
    with nullcontext(Receipts()) if dry_run else receipts.kept() as kept:
        reports = [_examine(target) for target in targets]
        for target, report in zip(targets, reports, strict=True):
            with _reporting_faults(report):
                act(_Editor(kept, dry_run), target, report)
    return reports


def _targets(scope: Scope, project: Path, names: Sequence[str]) -> list[Target]:
    if scope == "project" and project.resolve() == Path.home().resolve():
        raise BadInput("Your home folder is no project. Go to one, or use --scope user.")
    targets = []
    for client in clients_named(names) if names else all_clients():
        if target := Target.of(client, scope, project):
            targets.append(target)
        elif names:
            raise BadInput(f"{client.title} has no settings for a project. Use --scope user.")
    return targets


def _examine(target: Target) -> Report:
    client = target.client
    usual = target.configs()[-1].path
    report = Report(client.name, client.title, target.scope, client.is_found(), usual)
    with _reporting_faults(report):
        config, entry = target.find_entry()
        report.config = config.path
        report.state = target.state_of(entry)
        if report.state in OURS:  # another server's arguments may hold secrets
            report.command = client.command_of(entry)
    return report


@contextmanager
def _reporting_faults(report: Report) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        report.error = str(error)
    except OSError as error:
        report.error = f"Cannot change {error.filename or report.config}: {error.strerror}."


@dataclass
class _Editor:
    """Makes each change and adds it to the report; in a dry run, only the latter."""

    receipts: Receipts
    dry_run: bool

    def put_entry(self, target: Target, report: Report) -> None:
        def edit(text: str | None) -> str | None:
            entry = config.entry_in(text)
            if target.state_of(entry) == "foreign":
                raise BadInput(
                    f"{config.path} has another server named {SERVER_NAME}. Rename or remove it."
                )
            edited = config.with_entry(text or "", target.wanted_fields(entry))
            if entry is None:
                self.receipts.note_folders_missing_above(config.path)
                self.receipts.note_leftover(config.path, text, config.without_entry(edited))
            return edited

        if target.scope == "project" and not shutil.which(launcher.PROGRAM):
            report.notes.append("debug-mcp is not on PATH here, and a project's entry needs that.")
        if target.scope == "user" and (cache := launcher.cache_around()):
            report.notes.append(
                f"The entry runs a copy in the cache {cache}, and fails once that is cleaned. "
                "Install with `uv tool install` or `pipx install`, then run this again."
            )
        if report.state == "current":
            return
        [config] = [config for config in target.configs() if config.path == report.config]
        self._apply(config, edit)
        is_new = report.state == "absent"
        report.changes.append(Change("added" if is_new else "updated", "entry", config.path))
        if is_new:
            report.notes += filter(None, [target.place.next_step, target.client.next_step])

    def remove_entry(self, target: Target, config: ConfigFile, report: Report) -> None:
        def edit(text: str | None) -> str | None:
            if text is None or target.state_of(config.entry_in(text)) not in OURS:
                return text
            return self.receipts.without_leftover(config.path, config.without_entry(text))

        state = target.state_of(config.entry_in(config.read()))
        if state == "foreign":
            report.notes.append(f"Kept {SERVER_NAME} in {config.path}: it is another server.")
        elif state in OURS:
            self._apply(config, edit)
            self.receipts.clear(config.path)
            report.changes.append(Change("removed", "entry", config.path))

    def put_guide(self, kind: guides.Kind, path: Path, report: Report) -> None:
        state = self._guide_state(kind, path, report)
        if state in ("absent", "outdated"):
            if not self.dry_run:
                self.receipts.note_folders_missing_above(path)
                write_atomically(path, guides.content(kind), new_mode=0o644)
            report.changes.append(Change("added" if state == "absent" else "updated", kind, path))

    def remove_guide(self, kind: guides.Kind, path: Path, report: Report) -> None:
        if self._guide_state(kind, path, report) in ("current", "outdated"):
            if not self.dry_run:
                path.unlink()
                self.receipts.clear(path)
            report.changes.append(Change("removed", kind, path))

    def _guide_state(self, kind: guides.Kind, path: Path, report: Report) -> guides.State:
        state = guides.state_of(kind, path)
        if state == "foreign":
            report.notes.append(f"Kept {path}: it is not as debug-mcp wrote it.")
        return state

    def _apply(self, config: ConfigFile, edit: Callable[[str | None], str | None]) -> None:
        if self.dry_run:
            edit(config.read())
        else:
            config.update(edit)
