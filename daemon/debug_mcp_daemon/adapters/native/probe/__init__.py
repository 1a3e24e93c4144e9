"""Runs in GDB's or lldb's own Python, and reads a stopped program's values for the host.

The debuggers' display text is made for people, differs between them, and is wrong for Rust under
lldb. These modules use the standard library only, and must run on Python 3.8.
"""
