"""Reduce the address of a repository to its name, so that its host, owner and credentials go no further."""

from urllib.parse import unquote

from tokenreport.support.patterns import regex

_HOSTED = regex(r"(?:[a-z+]+://)?(?:[^?#]*@)?[^/\\:@]{2,}(?::\d+/|[:/])(?P<path>[^@?#]+)(?:[?#][^@]*)?")
_NAME = regex(r"\w[\w. -]{0,99}|\.\w[\w.-]{0,98}")
_LONGEST_ADDRESS = 2000


def repository_name(address: str) -> str:
    """The name in a git remote, or nothing where the last part could be a user's or a host's."""
    address = address.strip().rstrip("/")
    if len(address) > _LONGEST_ADDRESS:
        return ""
    hosted = None if address.startswith(("file:", ".")) else _HOSTED.fullmatch(address)
    path = hosted["path"].strip("/") if hosted else address.replace("\\", "/")
    is_certain = path.endswith(".git") or (hosted and "/" in path)
    name = unquote(path.removesuffix(".git").rstrip("/").rpartition("/")[2])
    return name if is_certain and _NAME.fullmatch(name) else ""
