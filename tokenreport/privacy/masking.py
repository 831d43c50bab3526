"""Mask secrets and user names in any text that may leave."""

import re
from collections.abc import Iterable

from tokenreport.privacy.homes import HOME_IN_TEXT
from tokenreport.support.patterns import regex

MASK = "***"
USER = "<user>"

_KEY_PREFIXES = (
    r"sk-[\w-]{16,}|[spr]k_(?:live|test)_\w{8,}|whsec_\w{16,}|gh[opusr]_\w{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{12,}|AIza[\w-]{20,}|ya29\.[\w.-]{16,}|xox[a-z]-[\w-]{8,}|xapp-[\w-]{8,}"
    r"|(?:npm|hf|gsk|r8|dop_v1|sbp|shpat)_[A-Za-z0-9]{20,}|(?:pypi|xai|pplx)-[\w-]{24,}|SG\.[\w.-]{24,}"
    r"|eyJ[\w-]{8,}\.[\w.-]{8,}"
)
_SECRET_NAME = r"(?:passw(?:or)?d|passphrase|pwd|_pass|secret|token|credentials?|(?:api|access|private|_)[_-]?key)"
_QUOTE = r"""(?:\\?["'])?"""
_VALUE = r"""(?:\\?"[^"]*"?|'[^']*'?|[^\s,;&]+)"""
# Each pattern keeps its first group. It is tried only on text that holds one of its signs, which is far quicker.
_SECRETS = (
    (("-----begin",), r"(?s)()-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)"),
    (("@",), r"(://)[^\s/]{1,300}(?=@)"),
    (("",), rf"()(?=[sprwgAyxnhdSe])(?<![A-Za-z0-9])(?:{_KEY_PREFIXES})"),
    (
        ("authorization", "cookie", "bearer"),
        rf"(?i)(\b(?:authorization|cookie){_QUOTE}\s*[:=]\s*|\bbearer\s+){_QUOTE}(?:(?:bearer|basic|token)\s+)?\S+",
    ),
    (
        ("pass", "pwd", "secret", "token", "credential", "key"),
        rf"(?i)(?=[psatc_-])({_SECRET_NAME}{_QUOTE}\s*(?:=>|:=|[=:])\s*|--[a-z-]{{0,20}}{_SECRET_NAME}\s+){_VALUE}",
    ),
    (("-u",), r"(\s(?:-u|--user)\s+)\S+:\S+"),
    (("hooks",), r"(hooks\.slack\.com/|/api/webhooks/)\S+"),
    (("@",), r"()(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z][\w-]*(?:\.[\w-]+)*\.(?!png|jpe?g|svg|webp|gif)[A-Za-z]{2,}\b"),
    (("arn:",), r"(arn:aws[\w:-]{0,60}?:)\d{12}"),
)
_SIGNS_OF_SECRETS = [(sign, pattern) for signs, pattern in _SECRETS for sign in signs]
# Account names that identify nobody, and that are everyday words in paths.
_NOBODY = frozenset(
    "user users root admin dev test app node runner ubuntu shared public local home src lib code work workspace "
    "projects repos git docs documents desktop downloads tmp data build".split()
)
_SIGNS_OF_A_HOME = ("home", "user", "people", "/u", "scratch", "settings")
_UNPRINTABLE = regex(r"[\s\x00-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")


def printable(text: str) -> str:
    """One line, with nothing that a terminal or a bidirectional layout would obey."""
    return text if text.isprintable() else _UNPRINTABLE.sub(" ", text)


def could_be(masked: str, text: str) -> bool:
    """Whether masking this text may have given that one. A branch is often named after its author."""
    if USER not in masked and MASK not in masked:
        return masked == text
    kept = re.split(f"{re.escape(USER)}|{re.escape(MASK)}", masked, maxsplit=3)
    return re.fullmatch(".+".join(map(re.escape, kept)), text) is not None


class Masker:
    def __init__(self, user_names: Iterable[str] = ()) -> None:
        accounts = {name.lower() for name in user_names}
        accounts |= {name.partition("@")[0] for name in accounts}
        names = {name for name in accounts if len(name) > 2} - _NOBODY
        self._names = sorted(names, reverse=True)  # a longer name before one that starts it

    def __call__(self, text: str) -> str:
        lowered = text.lower()
        for pattern in dict.fromkeys([pattern for sign, pattern in _SIGNS_OF_SECRETS if sign in lowered]):
            text = re.sub(pattern, _masked, text)
        if any(map(lowered.__contains__, _SIGNS_OF_A_HOME)):
            text = HOME_IN_TEXT.sub(_without_owner, text)
        if any(map(lowered.__contains__, self._names)):
            text = re.sub(rf"(?i)(?<![^\W_])(?:{'|'.join(map(re.escape, self._names))})(?![^\W\d_])", USER, text)
        return printable(text)


def _masked(found: re.Match[str]) -> str:
    return found[1] + MASK


def _without_owner(found: re.Match[str]) -> str:
    return found[1] + USER
