"""Call GitHub's REST API."""

import json
import time
from collections.abc import Iterator
from http.client import HTTPException, HTTPMessage
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from tokenreport import __version__
from tokenreport.action import runner
from tokenreport.action.inputs import text_input
from tokenreport.support.json_values import as_object, as_text, parse

_TIMEOUT_SECONDS = 30
_RETRY_PAUSES = (1, 3)  # seconds
_PAGE_SIZE = 100
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "Content-Type": "application/json",
    "User-Agent": f"tokenreport/{__version__}",
    "X-GitHub-Api-Version": "2022-11-28",
}


class GitHubError(Exception):
    """`status` is 0 where no answer came."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(f"GitHub answered {status}: {cause}" if status else f"GitHub did not answer: {cause}")
        self.status = status
        self.lacks_permission = status == 403 and "rate limit" not in cause.lower()


class GitHub:
    """A path is within the workflow's repository, unless it starts with a slash."""

    def __init__(self) -> None:
        self._api, self._repository = runner.variable("GITHUB_API_URL"), runner.variable("GITHUB_REPOSITORY")
        self._token = text_input("token")

    def get(self, path: str) -> Any:
        return _decode(self.download(path))

    def download(self, path: str) -> bytes:
        return self._request("GET", path)[0]

    def send(self, method: str, path: str, **fields: str) -> Any:
        return _decode(self._request(method, path, json.dumps(fields).encode())[0])

    def items(self, path: str, *, most_pages: int, within: str = "", **query: str) -> Iterator[Any]:
        """Yield the items of a list, page by page. Some lists lie `within` a key of the answer."""
        for page in range(1, most_pages + 1):
            body, headers = self._request("GET", f"{path}?{urlencode(query | {'per_page': _PAGE_SIZE, 'page': page})}")
            yield from _decode(body)[within] if within else _decode(body)
            if 'rel="next"' not in headers.get("Link", ""):
                return

    def _request(self, method: str, path: str, body: bytes | None = None) -> tuple[bytes, HTTPMessage]:
        # A POST that seemed to fail may have made its comment, so it is never repeated.
        for pause in () if method == "POST" else _RETRY_PAUSES:
            try:
                return self._request_once(method, path, body)
            except GitHubError as error:
                if 0 < error.status < 500:
                    raise
            time.sleep(pause)
        return self._request_once(method, path, body)

    def _request_once(self, method: str, path: str, body: bytes | None) -> tuple[bytes, HTTPMessage]:
        url = self._api + (path if path.startswith("/") else f"/repos/{self._repository}/{path}")
        request = Request(url, data=body, headers=_HEADERS, method=method)
        if self._token:
            # A download redirects to a storage host, which must never see the token.
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return response.read(), response.headers
        except HTTPError as error:
            message = as_text(as_object(parse(error.read().decode(errors="replace"))).get("message"))
            raise GitHubError(error.code, (message or error.reason).partition(". ")[0].rstrip(".")) from error
        except (OSError, HTTPException) as error:
            raise GitHubError(0, str(getattr(error, "reason", error))) from error


def _decode(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError as error:
        raise GitHubError(200, "something other than JSON") from error
