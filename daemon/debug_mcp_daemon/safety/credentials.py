"""Whether a value is a credential, judged by its name and its look."""

import base64
import re

_PASSWORD = r"pass(?:word|wd|phrase)"
_CREDENTIAL = (
    r"secret|credentials?|authorization"
    r"|(?:api|secret|access|private|account|signing|encryption|master)[_-]?key"
    r"|(?:api|access|auth|refresh|bearer|session|bot)[_-]?token"
)
# The end of a name that may be a secret's.
NAME = (
    r"(?=[-_a-cemprstA-CEMPRST])"
    rf"(?P<name>(?i:(?P<password>{_PASSWORD})|(?P<short>[_-](?:pass|pwd))"
    rf"|(?P<credential>{_CREDENTIAL})|token))"
)

# Words that come before it. A `pass` is as often a compiler's as an account's.
_ACCOUNT = re.compile(
    r"(?i)(?:db|database|sql|pg|postgres|mongo|redis|rabbit(?:mq)?|amqp|smtp|imap|mail|ftp|ssh|ldap"
    r"|proxy|auth|login|admin|root|user|account|wifi|store|key|default)$"
)
_ABOUT = re.compile(
    r"(?i)(?<![a-z])(?:is|has|use|no|ask|show|hide|needs?|requires?|allow|forgot|reset|change"
    r"|check|verify|validate)[_-]?$"
)
_PIECE_OF_TEXT = re.compile(
    r"(?i)(?<![a-z])(?:pad|[be]os|unk|cls|sep|mask|start|end|stop|page|next|continuation)[_-]?$"
)

_PLACEHOLDER = re.compile(
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*+$|[a-z_]++$|\d$)|\$$|<[^<>]*+(?:>|$)|\{(?:\{|[\w.]*+[}\[:!(]|$)"
    r"|%(?:[sdrvq]$|\(|\w++%$)|#\{|[*•x]++$|\[[\w /|-]*+\]$|\[redacted"
    r"|(?i:none|null|nil|true|false|undefined)$|[:@][a-z_]*pass[a-z_]*+$"
    r"|(?i:your(?:[_-][a-z]++){1,6}+$)"
)
_PATH = re.compile(
    r"(?:~|\.\.?|[A-Z]:)?[/\\]++[a-z.][\w.-]{0,24}+(?:[/\\]++[\w.-]{0,40}+)*+$"
    r"|[\w./-]+\.(?:json|pem|key|txt|ya?ml|html|env|p12)$"
)
# What forms, schemas and translations keep under the name `password`.
_LABEL = re.compile(
    r"(?i)(?:(?:new|old|current|confirm|user)[ _-]?)?password(?:[ _-]?confirm\w*+)?:? ?$"
    r"|(?:str|string|text|required|optional|hidden|missing|invalid)$"
)
_MESSAGE_WORD = re.compile(
    r"(?i)\b(?:required|must|should|cannot|can't|invalid|incorrect|wrong|missing|too|please|enter"
    r"|match|characters|blank|empty|field|your|not|expired|password)\b"
)
_WORD = re.compile(r"(?:[A-Z]?[a-z]++|[A-Z]++)?\d{0,4}")


def is_secret(name: re.Match[str], value: str, is_cut: bool) -> bool:
    """`name` has matched NAME. The vaguer it is, the more the value must look the part."""
    before = name.string[max(0, (at := name.start("name")) - 20) : at]
    if not value or _PLACEHOLDER.match(value) or _PATH.match(value[:300]):
        return False
    if name["password"] or (name["short"] and _ACCOUNT.search(before)):
        is_about_one = _ABOUT.search(before) and (len(value) < 8 or is_wordy(value))
        return not (is_about_one or _LABEL.match(value) or _is_a_message(value))
    if " " in value:
        return False
    is_cut = is_cut or value.endswith(("...", "…"))
    has_digits = any(map(str.isdigit, value))
    if name["short"]:
        return has_digits and len(value) >= 8 and not is_wordy(value)
    if name["credential"]:
        # A secret's name in a vault, or the state of a request.
        if (value.count("/") > 1 or name["name"].lower() == "authorization") and is_wordy(value):
            return False
        return is_cut or len(value) >= (8 if has_digits else 16)
    if _PIECE_OF_TEXT.search(before):
        return False
    if name.string.startswith(("_TOKEN", "--token"), max(0, at - 1 - before.endswith("--"))):
        return is_cut or (len(value) >= 8 and not is_wordy(value))
    has_both_cases = value.lower() != value != value.upper()
    return has_digits and has_both_cases and len(value) >= (8 if is_cut else 20)


def is_wordy(value: str) -> bool:
    """Made of words and small numbers, as nothing random is."""
    return all(len(part) < 16 and _WORD.fullmatch(part) for part in re.split(r"[-_./ ]", value))


def is_basic_login(encoded: str) -> bool:
    """HTTP's Basic scheme has `user:password`, in base 64."""
    try:
        return ":" in base64.b64decode(encoded.rstrip("=") + "==").decode()
    except ValueError:
        return False


def _is_a_message(value: str) -> bool:
    if " " not in value.strip():
        return False
    is_a_sentence = value[0].isupper() and value[-1] in ".?:" and not value.endswith("...")
    # In any language. A passphrase seldom has one capital and one short word among several.
    words = value.split()
    is_a_phrase = len(words) > 2 and value[0].isupper() and min(map(len, words)) < 3
    return is_a_sentence or is_a_phrase or bool(_MESSAGE_WORD.search(value[:200]))
