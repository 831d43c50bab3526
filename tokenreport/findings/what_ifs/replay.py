"""A replay holds all that is particular to one kind of what-if: how it is worked out, and how it is worded."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from tokenreport.charge.pricing import PriceBook
from tokenreport.findings.fixes import Remedy, ReportFacts, User, spelt_out
from tokenreport.findings.what_ifs.conversations import Conversation, conversations_of
from tokenreport.schema.findings import WhatIf, WhatIfKind
from tokenreport.schema.plan import ReplayTable
from tokenreport.schema.report import Report
from tokenreport.session.controls import Options


class ReplayContext(Struct, frozen=True, kw_only=True):
    """A replay sees one profile's rows, and never its transcript."""

    profile: Report
    conversations: list[Conversation]
    prices: PriceBook

    @classmethod
    def of(cls, profile: Report, prices: PriceBook) -> "ReplayContext":
        return cls(profile=profile, conversations=conversations_of(profile), prices=prices)


def _sessions_covered(what_if: WhatIf, facts: ReportFacts) -> str:
    total = facts.report.session_count
    if not 0 < what_if.sessions < total:
        return ""
    names = ", ".join(user.harness.name for user in facts.users(what_if.harnesses))
    return f"It covers {what_if.sessions:,} of the {total:,} sessions ({names})."


class Replay(Struct, frozen=True, kw_only=True):
    """A replay prices one profile under another choice. Its words are used last, on the what-ifs of a whole report."""

    kind: WhatIfKind
    run: Callable[[ReplayContext], Iterable[WhatIf]]
    title: Callable[[WhatIf], str]
    assumptions: Callable[[WhatIf], str]
    coverage: Callable[[WhatIf, ReportFacts], str] = _sessions_covered

    # The rest is for a choice that the plan can make. The table is that of the user's latest session.
    advice: Callable[[WhatIf], str] = lambda _: ""  # This is its title as a step.
    general_advice: str = ""  # This takes its place where harnesses make different choices, which fill its `{}`.
    fix: Callable[[WhatIf, User, ReplayTable], Remedy] = lambda what_if, user, now: Remedy(text="")
    is_open: Callable[[WhatIf, ReplayTable], bool] = lambda what_if, now: True  # It is not made, or outdated, already.
    observed: Callable[[ReplayTable], str] = lambda _: ""  # This says what the latest session did instead.
    risk: str = ""
    risks_quality: bool = True


def set_option(user: User, options: Options, *values: object, otherwise: str) -> Remedy:
    option = user.option(options)
    if option is None:
        return Remedy(text=otherwise)
    setting = option.write(*values)
    clause = spelt_out(option, setting)
    text = f"{clause[0].upper()}{clause[1:]} in `{user.settings_file}`. {option.note}"
    return Remedy(text=text.rstrip(), settings=[setting])


def chosen_number(what_if: WhatIf) -> int:
    """Return a what-if's choice as a number, or 0, since an edited report may hold anything there."""
    return int(what_if.choice[:12]) if what_if.choice.isdecimal() else 0
