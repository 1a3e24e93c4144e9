"""Test runners and web frameworks catch what the project's code raises, so each needs a hook.

The launcher runs a file of this folder in the project's interpreter when its framework is imported,
however that was started. Each needs only Python 3.8 and the standard library.
"""
