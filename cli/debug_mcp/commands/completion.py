"""Print the script that completes commands, options, tools and their arguments in your shell.

bash or zsh: eval "$(debug-mcp completion bash)". fish: debug-mcp completion fish | source
"""

import argparse
import re
from collections.abc import Iterable

from debug_mcp.main import build_parser, command_names
from debug_mcp_common.errors import BadInput

# Each passes the line up to the cursor, and falls back on file names when nothing is offered.
SCRIPTS = {
    "bash": """\
_debug_mcp() {
    local IFS=$'\\n'
    COMPREPLY=($(debug-mcp completion --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null))
    if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}
complete -o default -F _debug_mcp debug-mcp""",
    "zsh": """\
_debug_mcp() {
    local -a found=(${(f)"$(debug-mcp completion --line="${words[1,CURRENT]}" 2>/dev/null)"})
    if (( ! $#found )); then compset -P '*='; _files; return; fi
    compadd -S '' -- ${(M)found:#*=}
    compadd -- ${found:#*=}
}
compdef _debug_mcp debug-mcp""",
    "fish": """\
function __debug_mcp
    debug-mcp completion --line=(commandline -cp | string collect) 2>/dev/null |
        string match -r '.+'
    or __fish_complete_path (commandline -ct)
end
complete -c debug-mcp -f -a '(__debug_mcp)'""",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", nargs="?", choices=list(SCRIPTS))
    parser.add_argument("--line", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    if arguments.line is not None:
        *before, word = re.split(r"\s+", arguments.line.lstrip())
        for candidate in _candidates(before[1:], word):
            if candidate.startswith(word):
                print(candidate)
    elif arguments.shell:
        print(SCRIPTS[arguments.shell])
    else:
        raise BadInput(f"Name your shell: {', '.join(SCRIPTS)}.")
    return 0


def _candidates(before: list[str], word: str) -> Iterable[str]:
    if not before:
        return ["--help", "--version"] if word.startswith("-") else command_names()
    if "=" in word:
        return ()  # a value, which is most often a file
    parser = build_parser(before[0])
    for name in before:
        parser = _subcommands(parser).get(name, parser)
    actions = [action for action in parser._actions if action.help != argparse.SUPPRESS]
    options = {name: action for action in actions for name in action.option_strings}
    if before[-1] == "--client":
        from debug_mcp_installers.clients import all_clients

        return [client.name for client in all_clients()]
    if (option := options.get(before[-1])) and option.nargs != 0:
        return option.choices or ()
    if word.startswith("-"):
        return options
    if before[0] == "call":
        return _tool_words(before[1:])
    positionals = (action for action in actions if not action.option_strings)
    unfilled = (a.choices for a in positionals if a.choices and not set(before) & set(a.choices))
    return next(unfilled, ())


def _subcommands(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    return next((a.choices for a in parser._actions if isinstance(a.choices, dict)), {})


def _tool_words(before: list[str]) -> Iterable[str]:
    from debug_mcp_daemon.serving.tool_table import TOOLS

    tool = next((TOOLS[word] for word in before if word in TOOLS), None)
    if tool is None:
        return TOOLS
    given = {word.partition("=")[0] for word in before}
    return [f"{name}=" for name in tool.parameters if name not in given]
