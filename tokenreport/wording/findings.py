"""Word a report's findings, checks and what-ifs, each by its own rule or replay, and join their settings."""

from tokenreport.findings.fixes import IN_THE_PAST, TOO_SMALL, WORTH_A_CHANGE, Remedy, ReportFacts, User, earns_a_rule
from tokenreport.findings.rule import SEVERAL, Rule, is_named
from tokenreport.findings.rules import rule_for
from tokenreport.findings.what_ifs import REPLAYS
from tokenreport.findings.what_ifs.other_families import in_its_place, still_in_use
from tokenreport.findings.what_ifs.tables import present_by_harness
from tokenreport.schema.findings import Finding, WhatIf
from tokenreport.schema.plan import ReplayTable
from tokenreport.schema.report import Report
from tokenreport.support.figures import continued, listed, plural, quoted
from tokenreport.support.grouping import grouped
from tokenreport.wording.settings import Paste, joined_by_file, pastes_for

UNKNOWN_CAUSE = Remedy(
    text="This report does not say what caused each. Report on the transcripts again for their fixes."
)
_OUTDATED = Remedy(text="Your latest sessions have made this change, or moved on.", is_moot=True)
_FIXES_SHOWN = 2


def word_findings(facts: ReportFacts) -> None:
    """Fill in the sentences and settings of findings, checks and what-ifs, from the report's fields alone."""
    report = facts.report
    pastes = [paste for finding in report.findings for paste in _word_finding(finding, facts)]
    report.settings = joined_by_file(pastes)
    for check in report.checks:
        check.title = rule_for(check.kind).title
    for what_if in report.what_ifs:
        _word_what_if(what_if, facts)


def finding_name(finding: Finding) -> str:
    """Name a finding by its kind, cause and subject alone, so that it has the same name in any report."""
    rule = rule_for(finding.kind)
    name = rule.names.get(finding.cause)
    if name is None:
        return f"{rule.title}, from several causes" if finding.cause else rule.title
    if name.withheld and not is_named(finding):
        return name.text.format(name.withheld)
    return name.text.format(name.subject.format(quoted(finding.subject)))


def _word_finding(finding: Finding, facts: ReportFacts) -> list[Paste]:
    """Word one finding, and return what its fix adds to the report's settings."""
    rule, report = rule_for(finding.kind), facts.report
    is_saving, users = finding.severity != "info", facts.users(finding.harnesses)
    parts = {user: facts.own_part(finding, user) if is_saving else finding for user in users}
    users.sort(key=lambda user: -(parts[user].wasted_cost_usd or 0))
    remedies = {user: remedy_for(parts[user], user, facts) for user in users}
    changes = {user: remedy for user, remedy in remedies.items() if not remedy.is_moot}
    pastes = []
    for user, remedy in changes.items():
        is_floor = user.has_unpriced and finding.unpriced_tokens > 0
        pastes += pastes_for(remedy, user, parts[user].wasted_cost_usd, is_floor=is_floor)
    finding.title = _title(rule, finding, report)
    is_for_some = bool(pastes) and len(changes) < len(users)
    finding.fix = joined_fixes(changes, names_programs=is_for_some) or remedies[users[0]].text
    if is_saving and changes and (caveat := rule.caveat(report)):
        finding.fix += f" {caveat}"
    finding.evidence = rule.evidence(report, finding)
    finding.settings = joined_by_file(pastes)
    finding.is_folded = is_saving and (not changes or facts.share_saved(finding) < WORTH_A_CHANGE)
    finding.is_promoted = not is_saving and rule.promotes(finding, facts)
    return pastes


def _title(rule: Rule, finding: Finding, report: Report) -> str:
    name = finding_name(finding)
    if finding.severity == "info" or finding.subject or not rule.takes_example(finding) or not finding.cases:
        return name
    entry = finding.cases[0].entry
    if entry is None or report.detail == "numbers":  # A tool's name alone is no example.
        return name
    example = quoted(report.rebilling_entries[entry].label)
    return f"{name}: {example}" if finding.count == 1 else f"{name}, such as {example}"


def remedy_for(finding: Finding, user: User, facts: ReportFacts) -> Remedy:
    """Return one user's fix for their own part of a finding."""
    rule = rule_for(finding.kind)
    if finding.severity == "info":
        why = rule.why_unclaimed
        return Remedy(text=why if isinstance(why, str) else why(finding, user, facts))
    if rule.fix is None or finding.cause == SEVERAL or finding.cause not in rule.names:
        return UNKNOWN_CAUSE
    # What stands in every request is gone once the latest session lacks it, but an event may yet recur.
    is_present = facts.happened_lately if rule.scope == "request" else facts.stands_now
    if not is_present(finding, user):
        return IN_THE_PAST
    remedy = rule.fix(finding, user, facts) or UNKNOWN_CAUSE
    share = facts.share_saved(finding)
    if remedy.settings or remedy.by_project:
        return remedy if share >= WORTH_A_CHANGE else TOO_SMALL
    return TOO_SMALL if remedy.instruction and not earns_a_rule(share, remedy.instruction, user) else remedy


def _word_what_if(what_if: WhatIf, facts: ReportFacts) -> None:
    replay = REPLAYS[what_if.kind]
    remedies = {user: _what_if_remedy(what_if, user, facts) for user in facts.users(what_if.harnesses)}
    saves = what_if.change_usd < 0
    saving = -what_if.change_usd if len(remedies) == 1 else None
    pastes = [paste for user, remedy in remedies.items() for paste in pastes_for(remedy, user, saving)]
    what_if.title = replay.title(what_if)
    what_if.assumptions = f"{replay.assumptions(what_if)} {replay.coverage(what_if, facts)}".rstrip()
    if unpriced := facts.report.totals.unpriced_requests:
        what_if.assumptions += f" It leaves out {plural(unpriced, 'unpriced request')}."
    what_if.fix = joined_fixes(remedies) if saves else ""
    what_if.settings = joined_by_file(pastes) if saves else []


def _what_if_remedy(what_if: WhatIf, user: User, facts: ReportFacts) -> Remedy:
    replay, now = REPLAYS[what_if.kind], present_by_harness(facts.report.replays).get(user.id)
    if now is None:
        return replay.fix(what_if, user, ReplayTable(harness=user.id))
    if replay.is_open(what_if, now):
        return replay.fix(what_if, user, now)
    older = still_in_use(facts.report, user.id).get(what_if.choice) if what_if.kind == "newer_model" else None
    return in_its_place(older) if older else _OUTDATED


def joined_fixes(remedies: dict[User, Remedy], *, names_programs: bool = False) -> str:
    """Give one fix for all the users, or where their harnesses differ, the fixes of the first few."""

    def advice(user: User) -> tuple[tuple[str, ...], User | None]:
        remedy = remedies[user]
        return tuple(remedy.text.split(user.instruction_file)), user if remedy.has_own_figures else None

    groups = list(grouped(remedies, advice).items())
    sentences = []
    for (around_the_file, _), users in groups[:_FIXES_SHOWN]:
        text = listed([user.instruction_file for user in users]).join(around_the_file)
        programs = listed([user.harness.name for user in users])
        sentences.append(f"In {programs}, {continued(text)}" if names_programs or len(groups) > 1 else text)
    if others := [user.harness.name for _, users in groups[_FIXES_SHOWN:] for user in users]:
        sentences.append(f"For {listed(others)}, see each session's own report.")
    return " ".join(sentences)
