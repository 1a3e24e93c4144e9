"""Finds credentials in text, by their shape or by the name that they are given.

Every pattern takes linear time: it can begin only at the start of a word, and its repeats are
possessive or bounded.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar

MASK = "[redacted]"
# How far back the header of a private key is looked for. One of 8192 bits has 100 lines.
KEY_LINES = 120

# The toolbox sets this for each call, from `redact_secrets`.
masking: ContextVar[bool] = ContextVar("masking", default=True)

Span = tuple[int, int]

# In a repr, a line starts after the two characters `\n`.
_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_CUT = r"(?=['\"]?(?:\.\.\.|…))"
_MIXED = r"(?=[\w-]{0,24}[0-9])(?=[\w-]{0,24}[A-Za-z])"

# An issuer's prefix, the characters that follow it, and how many of them at least.
_TOKENS = [
    (r"A[KS]IA", r"[A-Z0-9]", 16),
    (r"gh[pousr]_", r"[A-Za-z0-9]", 20),
    (r"github_pat_", r"\w", 20),
    (r"glpat-", r"[\w-]", 16),
    (r"xox[abeprs]-|xapp-(?=\d)", r"[\w-]", 10),
    (rf"sk-(?:ant-|proj-|(?![a-z]++-){_MIXED})", r"[\w-]", 16),
    (r"[sr]k_(?:live|test)_|whsec_", r"[A-Za-z0-9]", 10),
    (r"AIza|GOCSPX-|ya29\.|pypi-Ag|hvs\.(?=[A-Z])|dop_v1_|dmcp1_", r"[\w-]", 20),
    (r"(?:npm|hf)_(?![a-z0-9]++(?![A-Z]))", r"[A-Za-z0-9]", 30),
    (r"SG\.[\w-]{22}\.", r"[\w-]", 20),
    (r"AGE-SECRET-KEY-1", r"[A-Z0-9]", 20),
    (r"hooks\.slack\.com/services/", r"[\w/]", 20),
]
_SHAPES = [
    *(
        rf"(?:{prefix})(?:{body}{{{least},}}+|{body}++{_CUT})"  # whole, or cut short in a preview
        for prefix, body, least in _TOKENS
    ),
    rf"eyJ[\w-]{{6,}}+(?:\.[\w-]{{2,}}+(?:\.[\w-]++|{_CUT})|\.?{_CUT})",  # a JSON web token
]
_SHAPED = re.compile(f"(?=[AGSdeghnprswxy]){_START}(?:{'|'.join(_SHAPES)})", re.ASCII)
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/]{2,15}+={0,2}+(?=\W*+$)")
# In each of these, the last group that took part is the secret.
_IN_CONTEXT = [
    re.compile(_KEY_HEADER.pattern + r"(?:\s|\\[nr])*+((?:[\w+/=\s:,]|\\[nr]|-(?!-)){8,}+)"),
    re.compile(r"://[^\s/:@'\"]{0,100}+:(?![$%{<*])([^\s/@'\"]{1,200}+)@"),
    re.compile(
        rf"://[^\s/:@'\"\[]{{0,100}}+:(?!\d*+(?!\w)|[$%{{<*])([^\s/@'\".…]{{1,200}}+){_CUT}"
    ),
    re.compile(
        r"(?:Bearer|bearer|Basic) (?=[\w.~+/-]{0,40}(?:[0-9=]|[a-z][A-Z]{2}))"
        rf"([\w~+/=-]{{12,}}+(?:\.[\w~+/=-]++)*+|[\w~+/=-]++{_CUT})"
    ),
]

_PASSWORD = r"pass(?:word|wd|phrase)|[_-]pass"
_CREDENTIAL = (
    r"secret|credentials?|authorization|(?:api|secret|access|private|account|signing)[_-]?key"
    r"|(?:api|access|auth|refresh|bearer|session|bot)[_-]?token"
)
_NAME = rf"(?=[-_a-cprstA-CPRST])(?i:(?P<password>{_PASSWORD})|(?P<credential>{_CREDENTIAL})|token)"
_QUOTED = r"""[bu]?(?:'(?P<single>(?:[^'\\\n]|\\.)*+)|"(?P<double>(?:[^"\\\n]|\\.)*+))"""
_BARE = r"(?P<bare>[^\s'\"\\,;&(){}\[\]<>]{1,500}+)"
_ASSIGNED = re.compile(
    rf"{_NAME}['\"]?\]?(?:: [\w\[\]]{{1,30}}+(?= = ))?(?P<sign> ?(?:=>|:=|=|:) ?)"
    rf"(?:{_QUOTED}|{_BARE}(?![(\[]))"
)
_NAMED = re.compile(rf"{_NAME}['\"\])]*+$")
# A string as debuggers show it, perhaps behind its address.
_STRING = re.compile(rf"(?:0x[0-9a-f]++ )?{_QUOTED}")
_PLACEHOLDER = re.compile(r"[$<{%*]|\[redacted|(?i:none|null|nil|true|false|undefined)$")
_CODE = re.compile(r"[A-Za-z_]\w*+(?:\.[A-Za-z_]\w*+)++|[A-Za-z_.-]++:?")

# A pattern runs only on text that has one of its clues, which little text does.
_SHAPE_CLUES = (
    *("akia", "asia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox", "xapp-"),
    *("sk-", "k_live_", "k_test_", "whsec_", "aiza", "gocspx-", "ya29.", "pypi-", "hvs.", "dop_"),
    *("dmcp1_", "npm_", "hf_", "sg.", "hooks.slack", "eyj", "age-secret"),
)
_CONTEXT_CLUES = ("private key", "://", "bearer ", "basic ")
_NAME_CLUES = (
    *("passw", "passphrase", "_pass", "-pass", "secret", "token", "credential", "authorization"),
    *("_key", "-key", "apikey", "accesskey", "privatekey", "accountkey", "signingkey"),
)
_CLUES = _SHAPE_CLUES + _CONTEXT_CLUES + _NAME_CLUES


def may_hold_secrets(text: str) -> bool:
    return any(map(text.lower().__contains__, _CLUES))


def mask(text: str) -> str:
    return _replace(text, _spans(text)) if may_hold_secrets(text) else text


def mask_value(name: str, text: str) -> str:
    """The text of the variable, field or expression `name`."""
    if not may_hold_secrets(f"{name} {text}"):
        return text
    return _replace(text, _value_spans(name, text))


def mask_page(name: str, page: str, surroundings: str) -> str:
    """A page of a long string, which may begin or end inside a secret that `surroundings` shows."""
    string = _STRING.match(page)
    start, end = string.span(string.lastindex or 0) if string else (0, len(page.rstrip(".")))
    inside, spans = page[start:end], [*_spans(page)]
    for first, last in _value_spans(name, surroundings):
        secret = surroundings[first:last]
        if inside in secret:
            spans.append((start, end))
        for size in range(1, min(len(secret), len(inside)) + 1):
            if inside.startswith(secret[-size:]):
                spans.append((start, start + size))
            if inside.endswith(secret[:size]):
                spans.append((end - size, end))
    return _replace(page, spans if inside else [])


def mask_lines(lines: Sequence[str], before: Sequence[str] = ()) -> list[str]:
    """Lines of a file or of output. A private key among them may have begun in `before`."""
    if not may_hold_secrets("\n".join([*before, *lines])):
        return list(lines)
    masked = []
    key_ends = 0  # the number of the first line past the key, if one has begun
    for number, line in enumerate([*before, *lines], -len(before)):
        if "PRIVATE KEY" in line:
            header = _KEY_HEADER.search(line)
            is_open = header and "-----END" not in line and len(line) - header.end() < 8
            key_ends = number + KEY_LINES if is_open else 0
        elif 0 <= number < key_ends:
            key_ends = key_ends if _KEY_LINE.search(line) or not line.strip() else 0
            line = _KEY_LINE.sub(MASK, line)
        if number >= 0:
            masked.append(mask(line))
    return masked


def _value_spans(name: str, text: str) -> Iterator[Span]:
    yield from _spans(text)
    if (named := _NAMED.search(name[-100:])) and (string := _STRING.match(text)):
        group = string.lastindex or 0
        if _is_secret(named, string[group], text.startswith(("...", "…"), string.end() + 1)):
            yield string.span(group)


def _spans(text: str) -> Iterator[Span]:
    has = text.lower().__contains__
    if any(map(has, _SHAPE_CLUES)):
        yield from (found.span() for found in _SHAPED.finditer(text))
    for pattern in _IN_CONTEXT if any(map(has, _CONTEXT_CLUES)) else ():
        yield from (found.span(found.lastindex or 0) for found in pattern.finditer(text))
    for found in _ASSIGNED.finditer(text) if any(map(has, _NAME_CLUES)) else ():
        group = found.lastgroup or 0
        is_cut = text.startswith(("...", "…"), found.end() + 1)
        if _is_secret(found, found[group], is_cut) and not _is_code(found):
            yield found.span(group)


def _is_secret(name: re.Match[str], value: str, is_cut: bool) -> bool:
    """The vaguer the name, the more the value itself must look like a credential."""
    if not value or _PLACEHOLDER.match(value):
        return False
    if name["password"]:
        return True
    if " " in value:
        return False
    is_cut = is_cut or value.endswith(("...", "…"))
    has_digits = any(map(str.isdigit, value))
    has_both_cases = value.lower() != value != value.upper()
    if name["credential"] or name.string.startswith("_TOKEN", max(0, name.start() - 1)):
        return is_cut or len(value) >= (8 if has_digits else 16)
    return has_digits and has_both_cases and len(value) >= (8 if is_cut else 20)


def _is_code(found: re.Match[str]) -> bool:
    """`password=args.password` is a line of a program. `DB_PASSWORD=letmein` is not."""
    if not (value := found["bare"]):
        return False
    if found["sign"] == "=" and found.string[found.start() : found.start("sign")].isupper():
        return False
    if found["sign"] == "=" and found.string[found.start() - 1 : found.start()] in ("?", "&", ";"):
        return False
    return len(value) < 6 or value[0] == "=" or bool(_CODE.fullmatch(value))


def _replace(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
