"""Make a report's plan: gather what could be changed, have the steps chosen, and word them."""

from msgspec.structs import replace

from tokenreport.findings.fixes import WORTH_A_CHANGE, Remedy, ReportFacts, User
from tokenreport.findings.plan.choice import Step, choose_steps, flat
from tokenreport.findings.plan.moves import Move, Pricer
from tokenreport.findings.rule import GO_BACK, AsStep, is_named
from tokenreport.findings.rules import rule_for
from tokenreport.findings.what_ifs import REPLAYS
from tokenreport.findings.what_ifs.newer_model import same_limit
from tokenreport.findings.what_ifs.other_families import in_its_place
from tokenreport.schema.findings import Finding, Limit, WhatIf
from tokenreport.schema.plan import Plan, PlanStep, ReplayTable
from tokenreport.support.figures import continued, listed, quoted
from tokenreport.support.grouping import grouped
from tokenreport.wording.findings import UNKNOWN_CAUSE, joined_fixes, remedy_for
from tokenreport.wording.settings import Paste, joined_by_file, pastes_for

_PLACES = 9
_UNDO_EDIT = "Take what it adds out of {}, and put back any value that it replaced."


def plan_for(facts: ReportFacts) -> Plan:
    """The findings must be ranked and worded already."""
    return _Planner(facts).plan()


class _Planner:
    def __init__(self, facts: ReportFacts) -> None:
        self._facts, self._report = facts, facts.report
        self._pricer = Pricer(facts)
        self._fixes: dict[Move, tuple[Remedy, list[Paste]]] = {}
        self._wordings: dict[int, AsStep] = {}

    def plan(self) -> Plan:
        pricer = self._pricer
        self._gather_findings()
        steps = choose_steps([*pricer.what_if_moves(), *self._fixes], pricer)
        moves = flat(steps)
        for move in moves:
            self._settle_fix(move, moves)
        # Each move is credited with what it adds to those before it.
        totals = [pricer.saving(moves[:count]).usd for count in range(len(moves) + 1)]
        added = {move: totals[place + 1] - totals[place] for place, move in enumerate(moves)}
        worded = [self._worded(step, moves, sum(added[move] for move in step)) for step in steps]
        return Plan(
            saving_usd=self._dollars(sum(step.saving_usd or 0 for step in worded)),
            saving_tokens=sum(step.saving_tokens for step in worded),
            safe_saving_usd=self._dollars(pricer.saving([move for move in moves if not move.risks_quality]).usd),
            steps=worded,
            settings=joined_by_file(paste for move in moves for paste in self._pastes(move, added[move])),
        )

    def _gather_findings(self) -> None:
        facts = self._facts
        for index, finding in enumerate(self._report.findings):
            steps = rule_for(finding.kind).steps
            wording = steps.get(finding.cause, steps.get(""))
            if finding.severity == "info" or not wording or facts.share_saved(finding) < WORTH_A_CHANGE:
                continue
            self._wordings[index] = wording
            for user in facts.users(finding.harnesses):
                own = facts.own_part(finding, user)
                remedy, pastes = self._fix_for(own, user)
                if remedy.is_moot or remedy is UNKNOWN_CAUSE:
                    continue
                move = Move(
                    kind=finding.kind,
                    harness=user.id,
                    risks_quality=wording.risks_quality,
                    is_standing_rule=bool(remedy.instruction and not remedy.settings),
                    finding=index,
                    # A setting may save less than its finding claims.
                    saving_usd=_saved_by(pastes) if pastes else own.wasted_cost_usd or 0,
                    saving_tokens=own.unpriced_tokens if self._report.totals.cost_usd else own.wasted_tokens,
                    part=wording.part,
                )
                self._fixes[move] = remedy, pastes

    def _settle_fix(self, move: Move, moves: list[Move]) -> None:
        """A newer model needs a current release of the agent, so every setting is then written for that."""
        user = self._user(move)
        choices = {each.kind: each.choice for each in moves if each.harness == move.harness and not each.other_family}
        if "newer_model" in choices:
            user = replace(user, version="")
        if move.other_family:
            self._fixes[move] = in_its_place(move.other_family), []
        elif move.finding is None:
            remedy = self._what_if_remedy(move, user, choices)
            self._fixes[move] = remedy, pastes_for(remedy, user, 1)
        elif "newer_model" in choices:
            self._fixes[move] = self._fix_for(self._facts.own_part(self._report.findings[move.finding], user), user)

    def _fix_for(self, own: Finding, user: User) -> tuple[Remedy, list[Paste]]:
        remedy = remedy_for(own, user, self._facts)
        return remedy, pastes_for(remedy, user, own.wasted_cost_usd, is_floor=own.unpriced_tokens > 0)

    def _what_if_remedy(self, move: Move, user: User, choices: dict[str, str]) -> Remedy:
        """Word a choice for the model and the limit that the whole plan leaves."""
        now = self._now(move)
        if move.kind != "newer_model":
            now = replace(now, model=choices.get("newer_model", now.model))
        remedy = REPLAYS[move.kind].fix(self._what_if([move], [move]), user, now)
        keeps_limit = move.kind == "newer_model" and remedy.settings and "context_limit" not in choices
        if keeps_limit and (limit := same_limit(move.choice, user, now)):
            return Remedy(text=f"{remedy.text} {limit.text}", settings=remedy.settings + limit.settings)
        return remedy

    def _what_if(self, step: Step, moves: list[Move]) -> WhatIf:
        """Return a step as a what-if, for its replay to word."""
        first = step[0]
        bills = [after for move in step for *_, after in self._pricer.bills(move.harness, moves)]
        size = int(first.choice) if first.kind == "context_limit" else 0
        return WhatIf(
            kind=REPLAYS[first.kind].kind,
            choice=first.choice,
            change_usd=0,
            limits=[Limit(size, 0, sum(bill.compactions for bill in bills))],
            tasks=[task for each in self._report.what_ifs if each.kind == first.kind for task in each.tasks],
        )

    def _worded(self, step: Step, moves: list[Move], saving: float) -> PlanStep:
        first, by_user = step[0], grouped(step, self._user)
        users = list(by_user)
        files = [f"`{paste.file}`" for move in step for paste in self._fixes[move][1]]
        if first.finding is None:
            replay, what_ifs = REPLAYS[first.kind], [self._what_if([move], moves) for move in step]
            whole = self._what_if(step, moves)
            titles = list(dict.fromkeys(map(replay.advice, what_ifs)))
            title = (
                titles[0] if len(titles) == 1 else replay.general_advice.format(listed([each.choice for each in step]))
            )
            facts = [self._observed(move, step) for move in step]
            facts += [replay.coverage(whole, self._facts) if whole.tasks else "", replay.assumptions(whole)]
            evidence = " ".join(filter(None, dict.fromkeys(facts)))
            risk, undo = replay.risk, GO_BACK
        else:
            finding, wording = self._report.findings[first.finding], self._wordings[first.finding]
            title = f"{wording.title}: {quoted(finding.subject)}" if is_named(finding) else wording.title
            evidence = f"{finding.title}: {finding.evidence}." if finding.evidence else f"{finding.title}."
            risk, undo = wording.risk, wording.undo
        is_for_some = len(users) < len({session.harness for session in self._report.sessions})
        return PlanStep(
            kind=first.kind,
            choice=first.choice if len({move.choice for move in step}) == 1 else "",
            finding=first.finding,
            harnesses=[user.id for user in users],
            title=f"{title}, in {listed([user.harness.name for user in users])}" if is_for_some else title,
            action=joined_fixes({user: self._together(own) for user, own in by_user.items()}),
            evidence=evidence,
            risk=risk,
            risks_quality=first.risks_quality,
            undo=_UNDO_EDIT.format(listed(files)) if files else undo,
            saving_usd=self._dollars(saving),
            saving_tokens=sum(move.saving_tokens for move in step),
            has_settings=all(self._fixes[move][1] for move in step),
        )

    def _together(self, moves: list[Move]) -> Remedy:
        """Join one user's fixes, of which there is one for each family of models."""
        remedies = [self._fixes[move][0] for move in moves]
        return replace(remedies[0], text=" ".join(remedy.text for remedy in remedies))

    def _observed(self, move: Move, step: Step) -> str:
        """Say what the latest session did instead. Where there are several programs, each has its own."""
        if move.other_family:
            tables = filter(None, (each.other_family for each in step if each.harness == move.harness))
            sentence = f"Your last week also had sessions on {listed([quoted(table.model) for table in tables])}."
        else:
            sentence = REPLAYS[move.kind].observed(self._now(move))
        if sentence and len(self._pricer.present) > 1:
            return f"In {self._user(move).harness.name}, {continued(sentence)}"
        return sentence

    def _pastes(self, move: Move, saving: float) -> list[Paste]:
        """Divide what a move adds to the plan among its files."""
        pastes = self._fixes[move][1]
        scale = saving / (_saved_by(pastes) or 1)
        return [replace(paste, saving=paste.saving and paste.saving * scale) for paste in pastes]

    def _now(self, move: Move) -> ReplayTable:
        return self._pricer.present[move.harness]

    def _user(self, move: Move) -> User:
        return self._facts.users([move.harness])[0]

    def _dollars(self, amount: float) -> float | None:
        return round(amount, _PLACES) if self._report.totals.cost_usd else None


def _saved_by(pastes: list[Paste]) -> float:
    return sum(paste.saving or 0 for paste in pastes)
