"""`go run` and `go test` command lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from debug_mcp_common.errors import BadInput

# From `go help build` and `go help testflag`: those that take a value, and those that do not.
_BUILD_VALUES = """p asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix
    ldflags mod modfile overlay pgo pkgdir tags toolexec vet"""
_BUILD_SWITCHES = "a race msan asan cover work x buildvcs linkshared modcacherw trimpath"
_TEST_VALUES = """bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile
    list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle
    skip timeout trace"""
_TEST_SWITCHES = "artifacts benchmem failfast fullpath json short v"
# With these, `go` runs no program, or runs it through another.
_NOT_FOLLOWED = ("c", "n", "o", "exec", "fuzz", "h", "help")


@dataclass
class GoCommand:
    is_test: bool
    folder: Path
    build_flags: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    # For the program, or the test binary.
    args: list[str] = field(default_factory=list)
    is_followed: bool = True


def is_followed(argv: Sequence[str], cwd: Path) -> bool:
    """Whether it is a `go run` or a `go test` that runs something."""
    command = parse(argv, cwd) if Path(argv[0]).stem == "go" else None
    return bool(command and command.is_followed)


def parse(argv: Sequence[str], cwd: Path) -> GoCommand | None:
    words = list(argv[1:])
    at = int(words[:1] in (["run"], ["test"]))  # -C comes first, before or after the verb
    flag, equals, folder = "".join(words[at : at + 1]).partition("=")
    if flag == "-C":
        cwd /= folder if equals else "".join(words[at + 1 : at + 2])
        del words[at : at + (1 if equals else 2)]
    if words[:1] not in (["run"], ["test"]):
        return None
    command = GoCommand(words.pop(0) == "test", cwd)
    (take_test_words if command.is_test else _take_run_words)(command, words)
    return command


def take_test_words(command: GoCommand, words: list[str]) -> None:
    """After a flag that `go test` does not know, no word is a package."""
    takes_packages = True
    while words:
        word = words.pop(0)
        if word in ("-args", "--args", "--"):
            command.args += ["--"] * (word == "--") + words
            return
        if not word.startswith("-"):
            (command.packages if takes_packages else command.args).append(word)
        elif not _take_flag(command, word, words):
            command.args.append(word)
            takes_packages = False
        elif command.packages:
            takes_packages = False


def _take_run_words(command: GoCommand, words: list[str]) -> None:
    while words and words[0].startswith("-"):
        word = words.pop(0)
        if word != "--" and not _take_flag(command, word, words):
            raise BadInput(f"go run has no flag {word}.")
    if not words:
        raise BadInput("go run needs a package or files.")
    command.packages.append(words.pop(0))
    while words and words[0].endswith(".go") and command.packages[0].endswith(".go"):
        command.packages.append(words.pop(0))
    command.args = words
    # `go run tool@v1` builds outside the module, which Delve cannot.
    command.is_followed &= "@" not in command.packages[0]


def _take_flag(command: GoCommand, word: str, rest: list[str]) -> bool:
    name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
    if name in _NOT_FOLLOWED:
        command.is_followed = False
        return True
    is_build = name in f"{_BUILD_VALUES} {_BUILD_SWITCHES}".split()
    if not (is_build or name in f"{_TEST_VALUES} {_TEST_SWITCHES}".split()):
        return False
    if not equals and name in f"{_BUILD_VALUES} {_TEST_VALUES}".split():
        if not rest:
            raise BadInput(f"{word} needs a value.")
        equals, value = "=", rest.pop(0)
    if is_build:
        command.build_flags.append(f"-{name}{equals}{value}")
    elif command.is_test:
        command.args.append(f"-test.{name}{equals}{value}")
    return True
