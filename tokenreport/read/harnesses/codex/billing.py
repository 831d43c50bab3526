"""Turn a thread's responses into requests, checked against its running totals."""

from functools import reduce

from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.harnesses.codex.copies import CopiedHistory
from tokenreport.read.harnesses.codex.limits import own_readings
from tokenreport.read.harnesses.codex.responses import RolloutResponse
from tokenreport.read.harnesses.codex.rollout import Rollout
from tokenreport.read.harnesses.codex.usage import Counts
from tokenreport.read.harnesses.common.calls import COMPACTION, Unbilled
from tokenreport.read.stated import reconcile
from tokenreport.read.thread import Thread
from tokenreport.read.tree import SentPath
from tokenreport.session.model import BUILT_IN_TOOLS, Agent, Block, Request, Session
from tokenreport.session.notice import Notice

_COMPACTION_PROMPT_TOKENS = 88  # of the built-in one, in 0.177


class Biller:
    """A biller takes the files of one thread in order."""

    def __init__(self, session: Session, agent: Agent) -> None:
        self._session = session
        self._thread = Thread(session, agent)
        self._sent = SentPath()

    def add_context(self, rollout: Rollout, responses: list[RolloutResponse]) -> None:
        """Add the requests that another thread paid for. Their usage still tells the sizes of what they sent."""
        for response in responses:
            if response.call and not response.compacts:
                self._send(rollout, response, _reply(response, scope="")).billed = False

    def add_own(self, rollout: Rollout, copy: CopiedHistory) -> None:
        own = [response for response in rollout.responses.all if response.line >= copy.end_line]
        metered = [response for response in own if response.call]
        scope = _scope(rollout, copy)
        # A response without usage was cut short, unless this file logs no usage at all.
        requests = [self._send(rollout, response, _reply(response, scope)) for response in metered or own]
        for request, response, following in zip(requests, metered, [*metered[1:], None], strict=False):
            request.readings = own_readings(response, following)
        if not copy.is_certain and requests:
            self._session.notices.append(Notice(code="uncertain_fork", count=len(requests)))
        if images := sum(response.images for response in own):
            self._session.notices.append(Notice(code="unpriced_usage", cause="generated image", count=images))
        if metered:
            unbilled = Unbilled()
            unbilled.unlogged["unfinished"] = len(own) - len(metered)
            unbilled.unlogged[COMPACTION] = sum(line >= copy.end_line for line in rollout.unlogged_compactions)
            self._session.notices += unbilled.notices()
            stated = _stated(metered, follows_copy=copy.end_line > 0)
            reconcile(self._session, stated.usage(), requests, requests[-1].model)

    def _send(self, rollout: Rollout, response: RolloutResponse, reply: Reply) -> Request:
        if response.compacts:
            thread = Thread(self._session, Agent("background", COMPACTION))
            thread.history = _compaction_input(response)
        else:
            thread = self._thread
            keep, added = self._sent.move_to(response.context)
            thread.truncate(keep)
            thread.history += added
        request = thread.send(reply, response.line)
        request.file = rollout.file
        request.compacted = response.after_compaction and not response.compacts
        request.effort = response.turn.effort
        request.branch = response.turn.branch
        return request


def _reply(response: RolloutResponse, scope: str) -> Reply:
    reply = Reply(blocks=response.output, model=response.turn.model, time=response.time)
    if call := response.call:
        reply.usage = call.counts.usage()
        reply.usage.tier = response.turn.tier
        reply.usage.searches = response.searches
        reply.model = call.model or reply.model
        reply.id = call.response_id
        if scope and call.total.input and not reply.id:
            reply.id = f"{scope}/{call.total.input}/{call.total.output}"
    return reply


def _scope(rollout: Rollout, copy: CopiedHistory) -> str:
    """Older rollouts log no response id. Within this scope, the running total names a call just as well."""
    header = rollout.header
    if not copy.is_certain:
        return rollout.copied_thread_id or header.thread_id  # so that the parent's file, if it is there, shares ids
    # A revert takes the total back too.
    return f"{header.thread_id}@{header.created}" if header.base else header.thread_id


def _stated(responses: list[RolloutResponse], *, follows_copy: bool) -> Counts:
    calls = [response.call for response in responses if response.call]
    # A fork's total goes on from its parent's, whose last calls the copy may lack.
    first = calls[0].counts if follows_copy else calls[0].stated
    return reduce(Counts.plus, (call.stated for call in calls[1:]), first)


def _compaction_input(response: RolloutResponse) -> list[Block]:
    """Return the context, and what the log leaves out. Only the provider's compaction is sent the tools."""
    blocks = response.context.all_blocks()
    if response.compacts == "locally":
        return [*blocks, Block("injected", name="compaction prompt", wrapper_tokens=_COMPACTION_PROMPT_TOKENS)]
    logs_tools = bool(blocks) and blocks[0].region == "tool_schema"
    return blocks if logs_tools else [Block("system", name=BUILT_IN_TOOLS, opaque=True), *blocks]
