"""Tell what a tool is for from its name, where its harness gives it no kind."""

import re
from functools import lru_cache

from tokenreport.session.actions.action import Deed
from tokenreport.session.activities import Activity
from tokenreport.support.patterns import regex

_FILES = r"(?:files?|dirs?|directory|folder|tree|code|codebase|repo|notebook|document)"
# Each is looked for among the words of a name, and the first that is found decides.
_NAMES: tuple[tuple[Activity, str], ...] = (
    ("plan", r"todos?|todowrite|todoread|plan|think|task (?:create|update|get|list)|ask (?:user|human)"),
    ("answer", r"final (?:result|answer)|finish|submit$|complete task|structured output|report findings"),
    ("edit", rf"(?:write|edit|create|delete|remove|move|rename|patch|append|save|update)(?: to)? {_FILES}|apply patch"),
    ("test", r"run tests?|pytest|lint|typecheck|run build"),
    ("git", r"git|pull request"),
    ("delegate", r"(?:sub)?agents?|delegate|handoff|transfer to|specialist|advisor|^send (?:message|input)$"),
    ("read", rf"(?:read|view|open|list|search|find|get) {_FILES}|file search|grep|glob|skills?|load capability"),
    ("read", r"tool search|search tools"),
    ("fetch", r"web|fetch|browser?|http|url|scrape|crawl|google|tavily|wikipedia"),
    ("wait", r"wait|sleep|poll|monitor|wakeup"),
)
_WORD = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME = 200


@lru_cache(maxsize=1024)
def purpose_of_tool(name: str, *, is_mcp: bool) -> tuple[Activity, Deed]:
    """Return a tool's activity and its deed. A name that tells nothing is taken for a command."""
    words = " ".join(_WORD.findall(name[:_LONGEST_NAME])).lower()
    if words.endswith("create pull request"):
        return "git", "pull_request"
    if is_mcp:
        return "fetch", ""
    for activity, pattern in _NAMES:
        if re.search(rf"\b(?:{pattern})\b", words):
            return activity, ""
    return "run", ""
