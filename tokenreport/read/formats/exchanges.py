"""Read an HTTP request with its response, as proxies and recorders log them. Headers hold keys, and are left out."""

import re
from urllib.parse import unquote

from msgspec import Struct

from tokenreport.read.bodies import by_shape
from tokenreport.read.call_log import CallLog
from tokenreport.session.model import Request
from tokenreport.support.json_values import Json
from tokenreport.support.patterns import regex

_MODEL_IN_PATH = regex(r"/models/([^/:]+):|/model/(.+)/(?:converse|invoke)")
_FREE_PATHS = ("/count_tokens", "/count-tokens", ":countTokens", "/input_tokens", "/moderations", "/input_items")
_MEDIA_CALLS = {
    "image call": ("/images/generations", "/images/edits", "/images/variations"),
    "speech call": ("/audio/speech", "/audio/transcriptions", "/audio/translations"),
}
_TIMED_OUT = regex("(?<!connect)timeout|timed out|interrupted|cancel", re.IGNORECASE)


class Exchange(Struct, kw_only=True):
    request: Json
    response: object
    url: str = ""
    method: str = ""
    status: int = 0
    error: str = ""  # why no response came
    model: str = ""
    time: float | None = None
    ended: float | None = None
    line: int = 0

    @property
    def path(self) -> str:
        return self.url.partition("?")[0]

    @property
    def media_call(self) -> str:
        """Return a noun for a call that may be billed by the picture, second or character."""
        return next((noun for noun, paths in _MEDIA_CALLS.items() if self.path.endswith(paths)), "")

    @property
    def is_billed_by_tokens(self) -> bool:
        return not (self.media_call or self.path.endswith(_FREE_PATHS))


def add_exchange(log: CallLog, exchange: Exchange) -> Request | None:
    if exchange.path.endswith(_FREE_PATHS) or _only_looks_back(exchange):
        return None
    if exchange.status >= 400 or (exchange.error and not exchange.response):
        # Without an answer, nobody knows whether the provider finished the work.
        log.add_failure(exchange.line, "timed_out" if _TIMED_OUT.search(exchange.error) else "")
        return None
    if exchange.media_call and not by_shape.read_usage(by_shape.whole_body(exchange.response).get("usage")):
        log.add_unpriced(exchange.media_call)
        return None
    in_path = _MODEL_IN_PATH.search(exchange.path)
    model = exchange.model or (unquote(in_path[1] or in_path[2]) if in_path else "")
    call = log.add_bodies(exchange.request, exchange.response, exchange.line, model)
    if call:
        call.time = exchange.time or call.time
        call.began, call.ended = exchange.time, exchange.ended
    return call


def _only_looks_back(exchange: Exchange) -> bool:
    """Fetching a stored response costs nothing. Only a background one gives its usage that way."""
    is_fetch = exchange.method.upper() not in ("", "POST")
    return is_fetch and not by_shape.whole_body(exchange.response).get("background")
