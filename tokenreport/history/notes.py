"""What a history says that belongs to none of its sessions."""

from copy import deepcopy

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.privacy import withhold
from tokenreport.privacy.tool_names import withhold_compared_tool_names
from tokenreport.schema.comparison import Baseline, Budget
from tokenreport.schema.detail import Detail, allows
from tokenreport.schema.report import Report
from tokenreport.schema.warnings import ReportWarning


class Notes(Struct, kw_only=True):
    detail: Detail = "excerpts"
    warnings: list[ReportWarning] = []
    baseline: Baseline | None = None
    budget: Budget | None = None
    synthetic: bool = False
    skips_older_files: bool = False

    @classmethod
    def of(cls, report: Report) -> "Notes":
        if report.baseline and report.detail == "numbers":
            withhold_compared_tool_names(report.baseline)  # an earlier release kept them
        return cls(
            detail=report.detail,
            warnings=[warning for warning in report.warnings if not warning.sessions],
            baseline=report.baseline,
            budget=report.budget,
            synthetic=report.synthetic,
            skips_older_files=report.skips_older_files,
        )

    @classmethod
    def joined(cls, parts: list["Notes"]) -> "Notes":
        """A comparison holds only for the report that it was made with."""
        warnings = [warning for notes in parts for warning in notes.without_comparison().warnings]
        return cls(
            warnings=warnings,
            synthetic=any(notes.synthetic for notes in parts),
            skips_older_files=any(notes.skips_older_files for notes in parts),
        )

    def without_comparison(self) -> "Notes":
        warnings = [warning for warning in self.warnings if not warning.in_baseline]
        return replace(self, warnings=warnings, baseline=None, budget=None)

    def limited_to(self, detail: Detail) -> "Notes":
        if allows(detail, self.detail):
            return self
        notes = deepcopy(self)
        notes.detail = detail
        withhold(notes, detail)
        return notes
