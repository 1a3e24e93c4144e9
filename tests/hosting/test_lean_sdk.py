import subprocess
import sys

SCRIPT = """
import sys
from debug_mcp_daemon.serving.lean_sdk import postpone_unused_sdk
postpone_unused_sdk()
import debug_mcp_daemon.serving.headless
assert "mcp.client" not in sys.modules

from mcp.server import MCPServer
from mcp import Client
"""


def test_a_host_skips_the_sdks_client_which_still_loads_on_demand():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
