"""Tools' names for the `numbers` level. A tool can be named after its MCP server, or after a type of subagent."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import get_args

from tokenreport.read.harnesses import HARNESSES
from tokenreport.schema.comparison import Baseline
from tokenreport.schema.report import Report
from tokenreport.session.harness import OWN_CODE
from tokenreport.session.model import SetupKind
from tokenreport.session.servers import MCP_TOOL, server_of
from tokenreport.support.figures import QUOTED_LABEL, quoted
from tokenreport.support.patterns import regex

_OTHER_TOOL = "Other tool"
TOOL_REGIONS = ("tool_schema", "tool_call", "tool_result")
# Older versions, plugins and gateways join a server's name to a tool's in these ways, whatever the harness.
_OF_A_SERVER = regex(r"(?i)mcp[-_.:/]|.+__.")
_QUALIFIED = regex(r"\S+[-.:/]\S+")


def public_tool_name(name: str, harnesses: Sequence[str]) -> str:
    """The name itself, unless it may hold another name in one of these harnesses. Kinds of text pass unchanged."""
    for harness in harnesses or [OWN_CODE]:
        name = _public_name(name, harness)
    return name


def withhold_tool_names(report: Report) -> bool:
    """Replace them in place, in a report whose labels are already withheld. Returns whether there were any."""
    harnesses = [report.sessions[request.session].harness for request in report.requests]
    found = False
    for entry in report.rebilling_entries:
        if (
            entry.region in TOOL_REGIONS
            and (name := _public_name(entry.source, harnesses[entry.request])) != entry.source
        ):
            entry.label, entry.source, found = name, name, True
    for finding in report.findings:
        if (name := public_tool_name(finding.source, finding.harnesses)) != finding.source:
            finding.subject, finding.source, found = name, name, True
    for row in report.setup:
        if row.kind == "tool" and (name := public_tool_name(row.source, row.harnesses)) != row.source:
            row.name, row.source, found = name, name, True
    return found


def withhold_compared_tool_names(comparison: Baseline) -> None:
    """A comparison does not say which harnesses it is of, so its findings name only tools that some harness has."""

    def public(label: re.Match[str]) -> str:
        name = _public_name(label[0][1:-1], OWN_CODE)
        return quoted(name if " " in name or name.lower() in HARNESSES[OWN_CODE].tools.kinds else _OTHER_TOOL)

    for change in comparison.findings:
        change.name, change.source = (QUOTED_LABEL.sub(public, text) for text in (change.name, change.source))
    for change in comparison.setup:
        change.name = change.source = _public_name(change.source, OWN_CODE)


@lru_cache(maxsize=4096)
def _public_name(name: str, harness_id: str) -> str:
    tools = (HARNESSES.get(harness_id) or HARNESSES[OWN_CODE]).tools
    if not name or name in get_args(SetupKind) or name.lower() in tools.kinds:
        return name
    if server_of(name, tools) or _OF_A_SERVER.match(name):
        return MCP_TOOL
    is_added = tools.other_names is not None and name not in tools.other_names and " " not in name
    return _OTHER_TOOL if is_added or _QUALIFIED.fullmatch(name) else name
