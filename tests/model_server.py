"""A loopback server that answers like Anthropic's and OpenAI's APIs."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

KEY = "invented-key-7731"
INPUT_TOKENS, OUTPUT_TOKENS = 20, 5
_numbers = count()


def _anthropic(number, model):
    text = {"type": "text", "text": "Hello."}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    body = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    return body | {"content": [text], "stop_reason": "end_turn"}, [
        {"type": "message_start", "message": body | {"content": [], "usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": text | {"text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hello."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def _chat(number, model):
    message = {"role": "assistant", "content": "Hello."}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    body = {"id": f"chatcmpl-{number}", "model": model}
    chunks = [body | {"choices": [{"index": 0, "delta": message}]}, body | {"choices": [], "usage": usage}]
    return body | {"choices": [{"index": 0, "message": message}], "usage": usage}, chunks


def _responses(number, model):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hello."}]}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    body = {"id": f"resp_{number}", "object": "response", "model": model, "output": [item], "usage": usage}
    return body, [{"type": "response.completed", "response": body}]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = {"messages": _anthropic, "completions": _chat, "responses": _responses}[self.path.rpartition("/")[2]]
        body, events = answer(next(_numbers), request["model"])
        refused = request["model"] == "refused"
        if request.get("stream") and not refused:
            names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
            kind, text = (
                "text/event-stream",
                "".join(f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, events, strict=True)),
            )
        else:
            kind, text = "application/json", json.dumps({"error": {"message": f"Bad key {KEY}"}} if refused else body)
        data = gzip.compress(text.encode())
        self.send_response(401 if refused else 200)
        for name, value in (("Content-Type", kind), ("Content-Encoding", "gzip"), ("Content-Length", len(data))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def model_server():
    """Yields the arguments that point an SDK's client at the server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield {"base_url": f"http://127.0.0.1:{server.server_port}", "api_key": KEY}
        finally:
            server.shutdown()
