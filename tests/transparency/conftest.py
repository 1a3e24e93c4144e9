from python.conftest import program, sandbox  # noqa: F401
