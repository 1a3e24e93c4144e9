"""Reading the parts of replies that tests care about."""

import re


def values(variables):
    return {variable["name"]: variable["value"] for variable in variables}


def without_ids(text):
    """Session and breakpoint numbers depend on what the host did before."""
    return re.sub(r"breakpoint \d+", "breakpoint N", re.sub(r"\bs\d+\b", "sN", text))


def size_of(text):
    """Without the interpreter's path, which depends on where the checkout is."""
    return len(re.sub(r"(?m)(?<=^note: python: ).*", "", text))
