import base64
import json
import random
import string

import pytest

from debug_mcp_daemon.safety.secrets import MASK, mask, mask_lines, mask_value

# Made up, and put together here so that no scanner takes this file for a leak.
BODY = "Zq7Xw2Lm9Rt4Vb6Nk1Hs8Jd3Fg5Pc0Ya7Ue2"
TOKEN = "ghp_" + BODY
SHAPED = [
    "AKIA" + BODY.upper()[:16],
    *(
        prefix + BODY
        for prefix in [
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "xoxb-",
            "xapp-1-",
            "sk-",
            "sk-ant-api03-",
            "sk-proj-",
            "sk_live_",
            "rk_test_",
            "whsec_",
            "AIza",
            "GOCSPX-",
            "ya29.",
            "pypi-Ag",
            "hvs.",
            "dop_v1_",
            "dmcp1_",
            "npm_",
            "hf_",
            "hooks.slack.com/services/",
        ]
    ),
    f"SG.{BODY[:22]}.{BODY}",
    "AGE-SECRET-KEY-1" + BODY.upper(),
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{BODY}",
]
KEY_LINES = base64.encodebytes(random.Random(1).randbytes(1201)).decode().split()
KEY = "\n".join(
    ["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"]
)


@pytest.mark.parametrize("secret", SHAPED, ids=range(len(SHAPED)))
def test_a_shape_is_masked_whole_or_cut_short(secret):
    assert mask(f"sent {secret} today") == f"sent {MASK} today"
    assert mask(repr(f"one\n{secret}")) == f"'one\\n{MASK}'"
    for cut in ("'...", "...", "…"):
        assert mask(f"'{secret[:-9]}{cut}") == f"'{MASK}{cut}"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("postgres://app:{}@db/main", "hunter2"),
        ("redis://:{}@cache", "hunter2"),
        ("'postgres://app:{}'...", "hunt"),
        ("Authorization: Bearer {}", BODY),
        ("{{'Authorization': 'Basic {}'}}", "dXNlcjpwYXNzd29yZA=="),
        ("Config(user='a', password='{}')", "correct horse"),
        ('{{"db_password": "{}"}}', "letmein"),
        ("password: str = '{}'", "letmein"),
        ("DB_PASSWORD={}", "letmein"),
        ("login password={} ok", "hunter2"),
        ("/login?password={}&next=1", "letmein"),
        ("env['AWS_SECRET_ACCESS_KEY'] = '{}'", BODY),
        ("X-Api-Key: {}", "0123456789abcdef0123456789abcdef"),
        ("SERVICE_TOKEN={}", "0123456789abcdef"),
        ("Client(apiKey='{}'...)", "ab"),
        ("token = '{}'", BODY),
    ],
)
def test_a_value_is_masked_by_what_surrounds_it(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)
    assert mask(template.format(MASK)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        *('token = "IDENT"', "key = '64063'", "token: str = 'LEFT_PARENTHESIS_OR_BRACKET'"),
        *("token = '550e8400-e29b-41d4-a716-446655440000'", "max_tokens=100000", "secret = 42"),
        *("key = 'da39a3ee5e6b4b0d3255bfef95601890afd80709'", f"digest = '{BODY}'"),
        *("password = ''", "password = None", "password: str", "connect(password=password)"),
        *("password = args.password", "password = getpass2()", "if password == 'x'", "bypass='on'"),
        *("PASSWORD=$DB_PASSWORD", "password_hash = 'abc123abc123'", "Enter password: ", "pass"),
        *("http://localhost:8000/a@b", "'http://localhost:80'...", "ssh://git@example.com:22"),
        *("task-1234567890123456789012", "sk-learn-is-a-library-for-2-things", "npm_config_cache"),
        *("Basic authentication failed", "Bearer token_is_missing_here", "'hf_model'...", "ASIA"),
        *("secret = 'the cake is a lie'", "PWD=/home/me", "-----BEGIN PUBLIC KEY-----"),
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_a_variable_is_judged_with_its_name():
    assert mask_value("env['DB_PASSWORD']", "'letmein'") == f"'{MASK}'"
    assert mask_value("password", '0x4020 "letmein"') == f'0x4020 "{MASK}"'
    assert mask_value("len(password)", "7") == "7"
    assert mask_value("token", "'IDENT'") == "'IDENT'"


def test_a_private_key_is_masked_in_every_form():
    lines = [*KEY.split("\n"), "ordinary_line_after_the_key 0123456789abcdef0123"]
    for start in range(len(lines)):
        masked = mask_lines(lines[start:], lines[:start])
        assert not set(masked) & set(KEY_LINES)
        assert masked[-1] == lines[-1]
    assert KEY_LINES[0][:8] not in mask(KEY) + mask(repr(KEY)) + mask(repr(KEY[:60]) + "...")


@pytest.mark.timeout(60)
def test_no_text_takes_more_than_linear_time():
    """At this size a quadratic pattern would take many minutes."""
    pieces = ["eyJ-", "eyJaaaaaa.", "sk-", "://a:", "password='", "password=", "token:", "Bearer "]
    for piece in [*pieces, "AKIA", "npm_", "\\neyJ", "secret", KEY[:32], "a"]:
        assert mask(f"key {piece * (400_000 // len(piece))}").startswith("key ")


def test_masking_random_text_never_fails_or_adds_to_it():
    chance = random.Random(8)
    words = [*string.punctuation, *" \n", "password", "token", "://", "...", TOKEN, BODY, "Bearer "]
    for _ in range(3000):
        text = "".join(chance.choices(words, k=8))
        assert all(part in text for part in mask(text).split(MASK))
        assert mask(f"{text} {TOKEN}").endswith(MASK)


PROGRAM = f"""
def login(password):
    token, kind = {TOKEN!r}, "IDENT"
    far = "x" * 85 + " " + token
    settings = dict(url="postgres://app:" + password + "@db", auth=token)
    print("using", token); print({KEY!r})
    password = password[::-1]
    raise ValueError("bad " + token)
login("hunter" + str(2))
"""


def assert_clean(text):
    for secret in (BODY[:6], BODY[-6:], "hunter2", "2retnuh", *KEY_LINES):
        assert secret not in text


@pytest.mark.parametrize("format", ["text", "json"])
def test_no_reply_shows_a_secret(sandbox, format):
    sandbox.write("login.py", PROGRAM)
    agent = sandbox.agent(format)

    def call(tool, **arguments):
        text, _ = agent.start(tool, **arguments).outcome()
        assert_clean(text)
        assert MASK in text, text
        return text

    assert "IDENT" in call("start_debugging", program="login.py", breakpoints=["login.py:6"])
    stepped = call("step")
    assert "changed" in stepped and "password" in stepped.partition("changed")[2]
    call("get_state")
    call("get_variables", depth=3)
    call("get_variables", path="token", start=4)
    call("get_variables", path="token", count=12)
    call("get_variables", path="far", start=90, count=10)
    call("get_variables", path="password", start=1)
    agent.fails("get_variables", path="token[5]")
    call("evaluate", expression="password")
    call("evaluate", expression="int(token)")
    call("dap_request", command="evaluate", arguments={"expression": "settings"})
    call("read_output", tail=3)
    call("find_code", file="login.py", line=2)
    call("continue_execution")
    agent.call("stop_debugging")
    call("trace", function="login")
    agent.call("stop_debugging")
    call("trace", file="login.py", line=6, watch=["password", "token"])
    call("read_output", source="trace")


@pytest.mark.parametrize("format", ["text", "json"])
def test_tasks_and_terminals_show_no_secret(sandbox, format):
    sandbox.write("id_rsa", f"{KEY}\n")
    # Long enough that a listing cuts it short inside the token.
    command = f"echo {'x' * 80} {TOKEN}; cat id_rsa"
    task = {"label": "deploy", "type": "shell", "command": command}
    sandbox.write(".vscode/tasks.json", json.dumps({"version": "2.0.0", "tasks": [task]}))
    agent = sandbox.agent(format)
    for tool, arguments in [
        ("list_configurations", {}),
        ("run_task", {"name": "deploy"}),
        ("read_output", {"source": "deploy", "tail": 5}),
        ("run_in_terminal", {"command": f"{command}; printf 'name: '; read name; echo $name"}),
        ("send_input", {"text": TOKEN, "target": "terminal"}),
    ]:
        text = str(agent.call(tool, **arguments))
        assert_clean(text)
        assert MASK in text, text
    agent.call("stop_task", name="terminal")


def test_the_log_shows_no_secret(sandbox, configure):
    """A host logs the name of its folder."""
    configure("redact_secrets = false")
    folder = sandbox.write(f"{TOKEN}/.git/HEAD", "").parent.parent
    for command in (["call", "get_state"], ["stop"]):
        assert sandbox.run(*command, cwd=folder).returncode == 0
    log = sandbox.run("logs", cwd=folder).stdout
    assert f"serves {sandbox.workspace / MASK}" in log
    assert_clean(log)


def test_a_search_cannot_confirm_a_guess(sandbox):
    sandbox.write("login.py", PROGRAM)
    agent = sandbox.agent("json")
    agent.call("start_debugging", program="login.py", breakpoints=["login.py:6"])
    assert agent.call("read_output", grep="using")["matches"] == 1
    for guess in (TOKEN[:6], KEY_LINES[3][:4].replace("+", ".")):
        assert agent.call("read_output", grep=guess)["matches"] == 0
    assert agent.call("find_code", file="login.py", text=TOKEN[:6])["matches"] == 0


def test_only_the_user_can_turn_masking_off(sandbox, agent, configure):
    sandbox.write("login.py", PROGRAM)
    sandbox.write(".debug-mcp.toml", "redact_secrets = false")
    assert_clean(agent.call("start_debugging", program="login.py", breakpoints=["login.py:6"]))
    configure("redact_secrets = false")
    assert TOKEN in agent.call("evaluate", expression="token")
    assert TOKEN in agent.call("read_output")
