"""After `debug-mcp install`, each real client gets a paused program's locals for its model.

The clients are the pinned copies from .ci/tools/clients. They run with a scratch home, a dummy
key and no network but loopback.
"""

import json
import os
import re
import subprocess

import pytest

from support import tools
from support.models import scripted_model
from support.netns import loopback_only
from support.sandbox import SCRIPTS

APP = """
    def total(prices):
        subtotal = sum(prices)
        tax = subtotal // 10
        return subtotal + tax

    print(total([1200, 3400]))
"""
CALL = ("start_debugging", {"program": "app.py", "breakpoints": ["app.py:4"]})
LISTED_SKILL = re.compile("- debug-mcp: |<name>debug-mcp</name>")


def claude(url):
    return ["-p", "go", "--allowedTools", "mcp__debug-mcp"], {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }


def codex(url):
    settings = [
        'model="scripted"',
        'model_provider="scripted"',
        f'model_providers.scripted={{name="scripted", base_url="{url}/v1", wire_api="responses"}}',
        'mcp_servers.debug-mcp.default_tools_approval_mode="approve"',
        "mcp_optional_startup_grace_ms=60000",  # a loaded machine may miss the default second
        "analytics.enabled=false",
        "check_for_update_on_startup=false",
    ]
    return ["exec", "--skip-git-repo-check", *(f"--config={s}" for s in settings), "go"], {}


def opencode(url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"model": {}},
    }
    return ["run", "--model", "scripted/model", "--title", "test", "go"], {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"scripted": provider}}),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    }


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("client", [claude, codex, opencode])
def test_the_model_sees_the_locals_the_skill_and_the_subagent(sandbox, client, scope):
    program = tools.require("clients", f"bin/{client.__name__}")
    sandbox.env["PATH"] = os.pathsep.join([str(program.parent), str(SCRIPTS), "/usr/bin", "/bin"])
    sandbox.write("app.py", APP)
    assert sandbox.run("install", "--scope", scope, "--client", client.__name__).returncode == 0
    if (client, scope) == (codex, "project"):
        trust_in_codex(sandbox)
    assert sandbox.hosts() == []
    recordings = set(sandbox.state.glob("recordings/*"))

    with loopback_only() as network, scripted_model(network.listen(), *CALL) as model:
        arguments, variables = client(model.url)
        result = subprocess.run(
            network.command([program, *arguments]),
            env=sandbox.environment(variables),
            cwd=sandbox.workspace,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=150,
        )

    assert result.returncode == 0 and model.results, result.stdout + result.stderr
    report = model.results[0]
    assert "paused" in report and "app.py:4" in report
    assert "subtotal: int = 4600" in report
    assert "tax: int = 460" in report
    assert LISTED_SKILL.search(json.dumps(model.requests))
    assert ("reports it in a few lines" in json.dumps(model.requests)) == (client is not codex)
    if client is codex:  # it will not wait for a host, so install must have recorded all it asks
        assert set(sandbox.state.glob("recordings/*")) == recordings


def trust_in_codex(sandbox):
    (sandbox.home / ".codex").mkdir()
    trust = f'[projects."{sandbox.workspace}"]\ntrust_level = "trusted"\n'
    (sandbox.home / ".codex/config.toml").write_text(trust)
