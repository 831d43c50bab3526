"""Read Amazon Bedrock: Converse, and its event streams. InvokeModel carries each model maker's own bodies."""

import binascii
import json

from tokenreport.read.bodies.blocks import Reply, service_tier
from tokenreport.read.bodies.content import content_blocks
from tokenreport.session.model import TokenUsage
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text, parse
from tokenreport.support.patterns import regex

# A frame's lengths and checksums are binary, and a log that saves it as text destroys them. This part survives.
_FRAME = regex(r":event-type\x07\x00[\s\S](\w+)[^{]{0,200}(?=\{)")
# Bedrock's own counts, for any maker's model: in a stream's last event, or else in these headers.
_METRICS = "amazon-bedrock-invocationMetrics"
_HEADERS = {
    "inputTokenCount": "x-amzn-bedrock-input-token-count",
    "outputTokenCount": "x-amzn-bedrock-output-token-count",
    "cacheReadInputTokenCount": "x-amzn-bedrock-cache-read-input-token-count",
    "cacheWriteInputTokenCount": "x-amzn-bedrock-cache-write-input-token-count",
}


def is_response(body: Json) -> bool:
    has_message = "message" in as_object(body.get("output"))
    has_only_metrics = _METRICS in body and not body.get("usage")
    return has_message or has_only_metrics or "prompt_token_count" in body or "inputTextTokenCount" in body


def with_header_counts(body: Json, headers: Json) -> Json:
    """Return the body, with the counts that its response's lower-cased headers give."""
    counts = {key: count for key, name in _HEADERS.items() if (count := as_count(headers.get(name)))}
    return body | {_METRICS: counts} if counts else body


def read_response(body: Json) -> Reply:
    if "output" not in body:
        return _read_completion(body)
    usage = _read_usage(as_object(body.get("usage")))
    usage.tier = service_tier(as_object(body.get("serviceTier")).get("type"))
    return Reply(
        blocks=content_blocks("assistant", as_object(as_object(body["output"]).get("message")).get("content")),
        usage=usage,
        id=as_text(as_object(body.get("ResponseMetadata") or body.get("$metadata")).get("RequestId")),
    )


def _read_usage(logged: Json) -> TokenUsage:
    """`inputTokens` is only the part that the cache did not hold. Outside Converse, names may end in `Count`."""
    prompt = as_count(logged.get("inputTokens") or logged.get("inputTokenCount"))
    output = as_count(logged.get("outputTokens") or logged.get("outputTokenCount"))
    read = as_count(logged.get("cacheReadInputTokens") or logged.get("cacheReadInputTokenCount"))
    write = as_count(logged.get("cacheWriteInputTokens") or logged.get("cacheWriteInputTokenCount"))
    writes = as_objects(logged.get("cacheDetails"))
    long_write = sum(as_count(each.get("inputTokens")) for each in writes if each.get("ttl") == "1h")
    return TokenUsage(
        fresh=prompt, cache_read=read, cache_write=write, long_write=min(write, long_write), output=output
    )


def _read_completion(body: Json) -> Reply:
    """Read an answer to InvokeModel that is one text, under a key of its maker's choosing."""
    results = as_objects(body.get("results"))
    holders = [body, *results, *as_objects(body.get("generations") or body.get("outputs"))]
    texts = [holder.get(key) for holder in holders for key in ("generation", "outputText", "completion", "text")]
    output = as_count(body.get("generation_token_count")) + sum(as_count(each.get("tokenCount")) for each in results)
    prompt = as_count(body.get("prompt_token_count") or body.get("inputTextTokenCount"))
    usage = _read_usage(as_object(body[_METRICS])) if _METRICS in body else TokenUsage(fresh=prompt, output=output)
    return Reply(blocks=content_blocks("assistant", texts), usage=usage)


def stream_events(text: str) -> list[Json]:
    """Return each event as the AWS SDKs give it; for InvokeModel, the model's own event that it wraps."""
    events, decoder = [], json.JSONDecoder()
    frames = list(_FRAME.finditer(text))
    ends = [*(frame.start() for frame in frames[1:]), len(text)]
    for frame, end in zip(frames, ends, strict=False):
        try:
            payload, _ = decoder.raw_decode(text[frame.end() : end])
            if frame[1] == "chunk":
                events.append(parse(binascii.a2b_base64(as_text(payload.get("bytes"))).decode()))
            else:
                events.append(parse(json.dumps({frame[1]: payload})))
        except ValueError:
            continue
    return as_objects(events)


def join_stream(events: list[Json]) -> Json:
    body: Json = {}
    calls: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in events:
        body |= as_object(event.get("metadata"))
        fields = as_object(event.get("contentBlockStart") or event.get("contentBlockDelta"))
        index, delta = as_count(fields.get("contentBlockIndex")), as_object(fields.get("delta"))
        if call := as_object(as_object(fields.get("start")).get("toolUse")):
            calls[index] = call
            pieces.setdefault((index, "toolUse"), [])
        for kind, piece in delta.items():
            text = as_object(piece).get("input") or as_object(piece).get("text") or piece
            pieces.setdefault((index, kind), []).append(as_text(text))
    parts = [_joined_part(kind, "".join(texts), calls.get(index, {})) for (index, kind), texts in pieces.items()]
    return body | {"output": {"message": {"content": parts}}}


def _joined_part(kind: str, text: str, call: Json) -> Json:
    if kind == "toolUse":
        return {kind: call | {"input": parse(text) or {}}}
    return {kind: {"reasoningText": {"text": text}}} if kind == "reasoningContent" else {"text": text}
