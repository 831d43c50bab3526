"""Pair each response with its usage, whichever order this version logs them in."""

from typing import Literal

from msgspec import Struct

from tokenreport.read.harnesses.codex.usage import MeteredCall
from tokenreport.read.tree import Node
from tokenreport.session.limits import MeterReading
from tokenreport.session.model import Block
from tokenreport.support.patterns import regex

_VERSIONS_WITH_USAGE_FIRST = regex(r"0\.([0-5]?\d|6[0-5])\.")


class TurnContext(Struct, frozen=True, kw_only=True):
    """A turn is the work on one prompt, with the settings in force."""

    id: str = ""
    started: float | None = None
    line: int = 0
    model: str = ""
    effort: str = ""
    tier: str = ""
    branch: str = ""


class RolloutResponse(Struct, eq=False, kw_only=True):
    context: Node
    turn: TurnContext
    line: int
    time: float | None
    after_compaction: bool
    output: list[Block] = []
    searches: int = 0
    images: int = 0  # that it had generated, at a price of their own
    call: MeteredCall | None = None
    readings: list[MeterReading] = []
    compacts: Literal["", "locally", "remotely"] = ""


class RolloutResponses:
    """Most versions log a response's items and then its usage. Early ones log the usage first, or none at all."""

    def __init__(self, version: str) -> None:
        self.all: list[RolloutResponse] = []
        self.usage_may_lead = not version or bool(_VERSIONS_WITH_USAGE_FIRST.match(version))
        self.open: RolloutResponse | None = None  # the one that further output belongs to
        self.last_billed: RolloutResponse | None = None

    def start(self, response: RolloutResponse) -> RolloutResponse:
        self.all.append(response)
        self.open = response
        return response

    def close(self) -> None:
        self.open = None

    def awaits_usage(self) -> RolloutResponse | None:
        return self.open if self.open and not self.open.call else None

    def bill(self, response: RolloutResponse, call: MeteredCall) -> None:
        response.call, self.last_billed = call, response
        if response.output or not self.usage_may_lead:
            self.close()
