"""A script that does not make this a Python project."""
