"""The oracles' programs, each of which says for itself what a debugger should see."""

from support import tools

PROGRAMS = tools.CHECKOUT / "tests/truth/programs"
_ADAPTERS = {
    **dict.fromkeys((".c", ".cpp", ".rs"), ("lldb", "gdb")),
    **dict.fromkeys((".js", ".ts"), ("js-debug",)),
    ".go": ("delve",),
    ".java": ("jdi",),
    ".rb": ("rdbg",),
    ".py": ("debugpy",),
    ".das": ("daslang",),
}


def adapters_for(name):
    return _ADAPTERS[name[name.rindex(".") :]]


def runs(pattern):
    """Each program that matches, with each debugger that takes it."""
    names = sorted(path.relative_to(PROGRAMS).as_posix() for path in PROGRAMS.glob(pattern))
    return [(name, adapter) for name in names for adapter in adapters_for(name)]
