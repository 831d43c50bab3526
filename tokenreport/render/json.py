"""The Report as JSON."""

import msgspec

from tokenreport.report import Report


def render_json(report: Report) -> str:
    return msgspec.json.encode(report).decode() + "\n"
