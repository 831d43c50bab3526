"""Session -> Report: the stages in order, and nothing else."""

from msgspec import Struct, field

from tokenreport.actions import describe_calls
from tokenreport.assemble.breakdowns import breakdowns
from tokenreport.assemble.coarsen import coarsen
from tokenreport.assemble.combine import combine
from tokenreport.assemble.ranking import rank_findings
from tokenreport.assemble.session import Naming, session_report
from tokenreport.billing import bill_session
from tokenreport.errors import NotATranscriptError
from tokenreport.findings import audit
from tokenreport.findings.copies import similar_blocks
from tokenreport.findings.hit import Reading, Scene
from tokenreport.findings.keywords import find_unmentioned
from tokenreport.findings.what_ifs import what_ifs
from tokenreport.model import Mapper, Session
from tokenreport.pricing import CostModel, PriceBook
from tokenreport.privacy import restrict
from tokenreport.privacy.labels import Labeller
from tokenreport.report import DEFAULT_COST_THRESHOLD, Detail, Report
from tokenreport.sizing import size_session
from tokenreport.sizing.counts import TextCounts


class Options(Struct, frozen=True):
    cost_model: CostModel = field(default_factory=CostModel)
    detail: Detail = "labels"
    cost_threshold: float = DEFAULT_COST_THRESHOLD
    counter: Mapper = map  # counts and compares texts
    pricer: Mapper = map  # looks up prices


def analyse(session: Session, options: Options) -> Report:
    """One session's part of a report. `conclude` makes it whole."""
    blocks = session.blocks()
    counts = TextCounts(blocks, options.cost_model.model, options.counter)
    actions, unmentioned = describe_calls(blocks), find_unmentioned(blocks)
    sizes = size_session(session, counts)
    reading = Reading(actions, unmentioned, similar_blocks(blocks, options.counter))
    prices = PriceBook(options.cost_model, options.pricer)
    bill = bill_session(session, sizes, prices)
    if not bill.ledger.accounts:
        raise NotATranscriptError(f"{session.name}: its requests hold no text and no tokens. Give a whole transcript.")
    naming = Naming(bill.ledger, Labeller(session, actions))
    scene = Scene(session, bill.ledger, reading, naming.labels, naming.labeller.safe, options.cost_threshold)
    excerpts = options.detail == "excerpts"
    return session_report(scene, bill, audit(scene), what_ifs(scene, prices), naming, excerpts=excerpts)


def conclude(parts: list[Report], detail: Detail) -> Report:
    report = combine(parts)
    report.region_summaries.sort(key=lambda row: (row.cost_usd or 0, row.input_tokens), reverse=True)
    report.findings = rank_findings(report)
    report.breakdowns = breakdowns(report)
    coarsen(report)
    return restrict(report, detail)
