"""Finds credentials in text, by their shape or by the name that they are given.

Every pattern takes linear time: it can begin only at the start of a word, and its repeats are
possessive or bounded.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar

from debug_mcp_daemon.safety.credentials import NAME, is_basic_login, is_secret, is_wordy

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
    (rf"sk-(?:ant-|proj-|svcacct-|or-v1-|(?=\w{{16}}|\w++{_CUT}){_MIXED})", r"[\w-]", 16),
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
        r"\bcurl [^\n]{0,200}?(?<= )(?:-u|--user) ['\"]?[\w.@-]{1,100}+:(?![$%{<*])([^\s'\"]++)"
    ),
    re.compile(r"\bmysql\w{0,8} [^\n]{0,200}?(?<= )-p['\"]?(?![$%{<*])([^\s'\"]++)"),
    re.compile(r"\b(?:sshpass|docker login) [^\n]{0,200}?(?<= )-p ['\"]?(?![$%{<*])([^\s'\"]++)"),
    re.compile(r"\bredis-cli (?:[^\n]{0,200}? )?-a ['\"]?(?![$%{<*])([^\s'\"]++)"),
    re.compile(r";(?i:pwd)=(?![$%{<*/])([^\s;'\"]{1,200}+)"),
    re.compile(r"[?&](?:sig|X-Amz-Signature)=([\w%+/=-]{30,}+)"),
    re.compile(r"\b(?:PASSWORD|IDENTIFIED BY) '(?![$%{<*])([^'\n]{1,200}+)'"),
    re.compile(r"(?i:<password>)(?![$%{*])([^\s<]{1,200}+)</"),
    re.compile(r"\b(?i:sessionid|jsessionid|phpsessid|connect\.sid)=([\w%.-]{20,}+)(?![(\[])"),
]
_SCHEME = re.compile(
    r"(Bearer|bearer|Basic|(?:(?<=ion: )|(?<=['\"]))[Tt]oken)"
    r" (?=[\w.~+/-]{0,40}(?:[0-9=]|[a-z][A-Z]{2}))"
    rf"(?:([\w~+/=-]++){_CUT}|([\w~+/=-]{{12,}}+(?:\.[\w~+/=-]++)*+))"
)

# Up to its closing quote. In JSON that is itself inside a string, the quotes are escaped.
_QUOTED = (
    r"""[bu]?(?:'(?P<single>(?:[^'\\\n]|\\.)*+)|"(?P<double>(?:[^"\\\n]|\\.)*+)"""
    r"""|(?P<quote>\\{1,7}+['"])(?P<escaped>(?:[^'"\\\n]|(?!(?P=quote))\\++['"]?|'(?!\.\.))*+))"""
)
_QUOTE = r"""(?:\\{0,7}+['"])"""
_BARE = r"(?P<bare>[^\s'\"\\,;&(){}\[\]<>]{1,500}+)"
# The field in which a wrapper keeps its value.
INSIDE = r"_{0,2}(?:secret_)?(?:value|inner\w{0,10}+|data)"
# What takes a value out of its wrapper: `[0]`, `.0`, `.as_ref().unwrap()`, `->c_str()`.
_UNWRAPPING = (
    r"(?:\[-?\d{1,9}\]|\._{0,2}\d|(?:\.|->)(?:\w{1,30}+\(\)|"
    rf"(?:{INSIDE}|to_s|first|last)\b)){{0,6}}+"
)
_SIGN = r"(?:: [\w\[\]]{1,30}+(?= = ))?(?P<sign> ?(?:=>|:=|=|:) ?)"
_ASSIGNED = re.compile(rf"{NAME}{_QUOTE}?\]?{_SIGN}(?:{_QUOTED}|{_BARE}(?![(\[]))")
_HOLDER = re.compile(rf"{NAME}(?P<plural>s)?{_QUOTE}?\]?(?P<unwrapping>{_UNWRAPPING}){_SIGN}")
_NAMED = re.compile(rf"{NAME}(?P<plural>s)?['\"\])]*+(?P<unwrapping>{_UNWRAPPING})\)*+$")
# The tokens of a value that only wraps or lists others: `Some("...")`, `['...', '...']`.
_HELD = re.compile(
    r"(?P<opens>[\[(](?!\d++\) \[)|\{(?=['\"])|(?:bytearray|String::from|[A-Z]\w{0,50}+)"
    r"(?<!Field)(?<!Column)(?<!Env)(?<!Option)(?<!Error)\("
    rf"|(?:\w{{1,50}}+ ?)?[{{(] ?{INSIDE}[=:] ?)"
    r"|(?P<closes>[\])}])|[, *&]|-> |\(\d++\) |(?:interface \{\}|any|error)\(\*?string\) "
    rf"|0x[0-9a-f]++ |(?P<number>\d{{4,}}+)n?(?![\w.])"
    rf"|{_QUOTED}{_QUOTE}?+(?:\.\.\.|…)?+(?! ?(?::|=>))"
)
_MOST_HELD = 200
_COUNTS = re.compile(r"(?i)len|size|count|capacity|hash")
# A string as debuggers show it, perhaps behind its address.
_STRING = re.compile(rf"(?:0x[0-9a-f]++ )?{_QUOTED}")
_OPTION = rf"(?<![\w-])--?(?:\w{{1,30}}?[_-]){{0,3}}?{NAME}"
# On a command line, or as two items of a list of arguments.
_AFTER_OPTION = re.compile(rf"{_OPTION}(?: |{_QUOTE}, ?(?=[bu]?{_QUOTE}))(?:{_QUOTED}|{_BARE})")
_PAIRED = re.compile(
    rf"[(\[{{] ?[bu]?{_QUOTE}[\w-]{{0,40}}?{NAME}{_QUOTE}, ?{_QUOTED}"
    rf"(?={_QUOTE}(?:\.\.\.)? ?[)\]}}]|$)"
)
_IS_OPTION = re.compile(f"{_OPTION}$")
# What follows an option in help and in errors, and a field's name in a list of them.
_NO_ARGUMENT = re.compile(
    r"-|[A-Z_]++$|(?:is|was|and|or|to|if|for|in|on|with|must|may|can|not|needs|requires?|required"
    r"|options?|flag|argument|value|instead|when|the|string)[.:]?$"
)
_FIELD = re.compile(
    r"(?i)(?:\w*_)?(?:e?mail|user(?:name)?|name|login|id|salt|hash|token|secret|key|role|phone)$"
    r"|password\d$|\w*_password$|\w+_(?:at|confirmation)$|(?:is|has)_[a-z]+$|-\w$|--[a-z]"
)
# Before a name: it is an option, or is in a query or a connection string.
_IS_NO_VARIABLE = re.compile(r"(?:[?&;]|--)[\w-]*$")
_CODE = re.compile(r"[A-Za-z_]\w*+(?:\.[A-Za-z_]\w*+)++|[A-Za-z_.-]++:?")

# A pattern runs only on text that has one of its clues, which little text does.
_SHAPE_CLUES = (
    *("akia", "asia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox", "xapp-"),
    *("sk-", "k_live_", "k_test_", "whsec_", "aiza", "gocspx-", "ya29.", "pypi-", "hvs.", "dop_"),
    *("dmcp1_", "npm_", "hf_", "sg.", "hooks.slack", "eyj", "age-secret"),
)
_CONTEXT_CLUES = (
    *("private key", "://", "bearer ", "basic ", "token ", "curl ", "mysql", "<password>"),
    *(
        "sessionid=",
        "sessid=",
        ".sid=",
        "sshpass ",
        "redis-cli ",
        ";pwd=",
        "sig=",
        "-signature=",
        "docker login ",
        "password '",
        "identified by ",
    ),
)
_NAME_CLUES = (
    *(
        "passw",
        "passphrase",
        "_pass",
        "-pass",
        "_pwd",
        "-pwd",
        "secret",
        "token",
        "credential",
        "authorization",
    ),
    *("_key", "-key", "apikey", "accesskey", "privatekey", "accountkey", "signingkey"),
    *("encryptionkey", "masterkey"),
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


def mask_item(before: str, text: str, is_pair: bool) -> str:
    """An item of a list, which the one before it may name: `--password`, or a pair's first half."""
    first, second = _STRING.match(before), _STRING.match(text)
    name = first[first.lastindex or 0] if first else before
    start, end = second.span(second.lastindex or 0) if second else (0, len(text))
    if bool(first) != bool(second) or len(name) > 100:
        return text
    value = text[start:end]
    if named := _IS_OPTION.match(name):
        is_ordinary = bool(_NO_ARGUMENT.match(value))
    elif is_pair and re.fullmatch(r"[\w-]+", name) and (named := _NAMED.search(name)):
        is_ordinary = bool(named["plural"] or _FIELD.match(value[:100]))
    else:
        return text
    if is_ordinary or not is_secret(named, value, text.startswith(("...", "…"), end + 1)):
        return text
    return _replace(text, [(start, end)])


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
    if named := _NAMED.search(name[-200:]):
        yield from _held(named, text, 0)


def _held(named: re.Match[str], text: str, at: int) -> Iterator[Span]:
    """The secrets in the value that begins here, at any depth of wrappers and lists."""
    depth = 0
    for _ in range(_MOST_HELD):
        if not (found := _HELD.match(text, at)) or (found[0] == "," and not depth):
            return
        at, group = found.end(), found.lastgroup
        depth += (group == "opens") - (group == "closes")
        if group and group not in ("opens", "closes"):
            is_count = group == "number" and _COUNTS.search(named["unwrapping"])
            is_an_item = depth or named["unwrapping"] or not named["plural"]
            is_cut = found[0].endswith(("...", "…"))
            if is_an_item and not is_count and is_secret(named, found[group], is_cut):
                yield found.span(group)
        if group and depth <= 0:
            return


def _spans(text: str) -> Iterator[Span]:
    has = text.lower().__contains__
    if any(map(has, _SHAPE_CLUES)):
        yield from (found.span() for found in _SHAPED.finditer(text))
    if any(map(has, _CONTEXT_CLUES)):
        for pattern in _IN_CONTEXT:
            yield from (found.span(found.lastindex or 0) for found in pattern.finditer(text))
        for found in _SCHEME.finditer(text):
            scheme, cut, whole = found.groups()
            if is_basic_login(whole) if whole and scheme == "Basic" else not is_wordy(cut or whole):
                yield found.span(found.lastindex or 0)
    if any(map(has, _NAME_CLUES)):
        yield from _named(_ASSIGNED, text, lambda found, _: _is_code(found))
        for found in _HOLDER.finditer(text):
            if found["unwrapping"] or not _STRING.match(text, found.end()):  # as judged above
                yield from _held(found, text, found.end())
        yield from _named(_AFTER_OPTION, text, lambda _, value: _NO_ARGUMENT.match(value))
        yield from _named(_PAIRED, text, lambda _, value: _FIELD.match(value[:100]))


def _named(
    pattern: re.Pattern[str], text: str, is_ordinary: Callable[[re.Match[str], str], object]
) -> Iterator[Span]:
    for found in pattern.finditer(text):
        group = found.lastgroup or 0
        is_cut = text.startswith(("...", "…"), found.end() + 1)
        if is_secret(found, found[group], is_cut) and not is_ordinary(found, found[group]):
            yield found.span(group)


def _is_code(found: re.Match[str]) -> bool:
    """`password=args.password` is a line of a program. `DB_PASSWORD=letmein` is not."""
    if not (value := found["bare"]):
        return _ends_a_prompt(found)
    at = found.start()
    if found["sign"] == "=" and found.string[found.start() : found.start("sign")].isupper():
        return False
    if found["sign"] == "=" and _IS_NO_VARIABLE.search(found.string, max(0, at - 30), at):
        return False
    return len(value) < 6 or value[0] == "=" or bool(_CODE.fullmatch(value))


def _ends_a_prompt(found: re.Match[str]) -> bool:
    """In `input("Password: ")`, the quote closes a string and opens none."""
    at = found.start(found.lastgroup or 0) - 1
    is_closing = found.string.count(found.string[at], max(0, at - 200), at) % 2
    return bool(is_closing) and found.string.startswith((",", ")", " +", " %"), at + 1)


def _replace(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
