"""Session -> Report: the stages in order, and nothing else."""

from dataclasses import dataclass, field

from tokenreport.actions import describe_calls
from tokenreport.assemble.breakdowns import breakdowns
from tokenreport.assemble.coarsen import coarsen
from tokenreport.assemble.combine import combine
from tokenreport.assemble.ranking import rank_findings
from tokenreport.assemble.session import Naming, session_report
from tokenreport.billing import bill_session
from tokenreport.findings import audit
from tokenreport.findings.hit import Scene
from tokenreport.findings.what_ifs import what_ifs
from tokenreport.model import Session
from tokenreport.pricing import Catalogue, CostModel, PriceBook, list_prices
from tokenreport.privacy import restrict
from tokenreport.privacy.labels import Labeller
from tokenreport.report import DEFAULT_COST_THRESHOLD, Detail, Report


@dataclass(frozen=True)
class Options:
    cost_model: CostModel = field(default_factory=CostModel)
    detail: Detail = "labels"
    cost_threshold: float = DEFAULT_COST_THRESHOLD
    catalogue: Catalogue = list_prices


def analyse(session: Session, options: Options) -> Report:
    """One session's part of a report. `conclude` makes it whole."""
    prices = PriceBook(options.cost_model, options.catalogue)
    bill = bill_session(session, prices)
    actions = describe_calls(bill.ledger.accounts)
    naming = Naming(bill.ledger, Labeller(session, actions))
    scene = Scene(session, bill.ledger, actions, naming.labels, naming.labeller.safe, options.cost_threshold)
    excerpts = options.detail == "excerpts"
    return session_report(scene, bill, audit(scene), what_ifs(scene, prices), naming, excerpts=excerpts)


def conclude(parts: list[Report], detail: Detail) -> Report:
    report = combine(parts)
    report.region_summaries.sort(key=lambda row: (row.cost_usd or 0, row.input_tokens), reverse=True)
    report.findings = rank_findings(report)
    report.breakdowns = breakdowns(report)
    coarsen(report)
    return restrict(report, detail)
