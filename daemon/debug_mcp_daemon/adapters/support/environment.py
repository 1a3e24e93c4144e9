"""A program's environment: the client's, then .env files, then `env`."""

import io
from collections.abc import Mapping
from pathlib import Path

from debug_mcp_common import textfiles
from debug_mcp_daemon.adapters.support.fields import PLATFORM

MAX_BYTES = 2**20
MAX_VALUE_CHARS = 2**17


def changed(env: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    """None unsets a variable."""
    if PLATFORM == "windows":
        changes = {name.upper(): value for name, value in changes.items()}
    return {name: value for name, value in {**env, **changes}.items() if value is not None}


def with_env_file(env: Mapping[str, str], path: Path, notes: list[str]) -> dict[str, str]:
    """`env` with the file's variables. What cannot be read is noted, never by its content."""
    from dotenv.parser import parse_stream
    from dotenv.variables import parse_variables

    result = dict(env)
    content = textfiles.read_bytes(path, MAX_BYTES)
    if content is None:
        notes.append(f"envFile {path} does not exist")
        return result
    text, _ = textfiles.decode(content, path)
    for binding in parse_stream(io.StringIO(text, newline=None)):
        written = binding.original.string
        line = binding.original.line + written[: -len(written.lstrip())].count("\n")
        if binding.error or "\0" in written or (binding.key and binding.value is None):
            notes.append(f"{path}:{line} is not NAME=value, and was skipped")
        elif binding.key and binding.value is not None:
            value = binding.value
            if not written.partition("=")[2].lstrip().startswith("'"):
                value = ""
                for part in parse_variables(binding.value):
                    value = (value + part.resolve(result))[: MAX_VALUE_CHARS + 1]
            if len(value) > MAX_VALUE_CHARS:
                notes.append(f"{path}:{line} is over {MAX_VALUE_CHARS} characters, and was skipped")
            else:
                result[binding.key.upper() if PLATFORM == "windows" else binding.key] = value
    return result
