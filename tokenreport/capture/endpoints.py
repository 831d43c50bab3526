"""Which HTTP requests are model calls."""

from msgspec import Struct

from tokenreport.support.patterns import regex

_CALL = regex(r"/(?:messages|chat/completions|responses|responses/compact)$")
_BEDROCK = regex(r"/model/(.+)(/invoke(?:-with-response-stream)?)$")
_VERTEX = regex(r"/models/([^/]+)(:(?:rawPredict|streamRawPredict))$")
_RETRIEVAL = regex(r"/responses/[^/]+$")
_CANCELLATION = regex(r"/responses/[^/]+/cancel$")


class Endpoint(Struct, frozen=True, kw_only=True):
    path: str  # only its end: the rest can name a project or a deployment
    model: str = ""  # where the URL holds it, and the body does not
    collects: bool = False  # it only fetches the response of an earlier call


def endpoint_of(method: str, path: str) -> Endpoint | None:
    if method == "GET":
        return Endpoint(path="/responses", collects=True) if _RETRIEVAL.search(path) else None
    if method != "POST" or "/threads/" in path:  # a message that is added to a thread is only stored
        return None
    if _CANCELLATION.search(path):
        return Endpoint(path="/responses", collects=True)
    if call := _CALL.search(path):
        return Endpoint(path=call[0])
    hosted = _BEDROCK.search(path) or _VERTEX.search(path)
    return Endpoint(path=hosted[2], model=hosted[1]) if hosted and hosted[1] != "count-tokens" else None
