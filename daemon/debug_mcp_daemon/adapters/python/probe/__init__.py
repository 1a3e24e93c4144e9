"""Code that runs inside the debugged program, as the package `_debug_mcp`.

The host sends its source through `evaluate` and never imports it. It needs only Python 3.8 and
the standard library, and keeps none of the program's objects alive.
"""
