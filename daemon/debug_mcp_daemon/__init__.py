"""The host: it serves one workspace and owns its debug sessions."""

from typing import Any

Json = dict[str, Any]
