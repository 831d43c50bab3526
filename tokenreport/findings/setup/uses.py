"""Find which installed things a session used, and at which requests."""

import re
from collections import defaultdict
from pathlib import PureWindowsPath

from tokenreport.charge.ledger import Account
from tokenreport.session.actions.action import Action
from tokenreport.session.model import SKILL, Block, Session, SetupKind
from tokenreport.session.servers import server_of
from tokenreport.support.json_values import as_object, as_text, parse
from tokenreport.support.patterns import regex

_TYPED_COMMAND = regex(r"(?:^|>)[/$]([\w:-]+)")
_SKILL_FILE = regex(r"([^/\\]+)[/\\]SKILL\.md$")
_COMMAND_WINDOW = 300


class Uses:
    def __init__(self, session: Session, accounts: dict[Block, Account], actions: dict[Block, Action]) -> None:
        self._tools = session.harness.tools
        self._requests: defaultdict[tuple[SetupKind, str], list[int]] = defaultdict(list)
        loaded_skills: dict[str, int] = {}
        for block, account in accounts.items():
            if block.region == "tool_call":
                self._add_call(block, actions.get(block), account.first_request)
            elif block.region == "tool_result" and block.call not in accounts:
                self._add_call(block.call or block, actions.get(block), account.first_request)
            elif block.region == "user_message":
                if typed := _TYPED_COMMAND.search(block.text, 0, _COMMAND_WINDOW):
                    self._requests["skill", typed[1]].append(account.first_request)
            elif block.name == SKILL and block.path:
                loaded_skills.setdefault(_skill_name(block.path), account.first_request)
        # A skill's text follows its call, and is sent again after a compaction, so it counts only alone.
        for name, request in loaded_skills.items():
            if not self.of("skill", name):
                self._requests["skill", name].append(request)
        uncharged = {block.name for block in actions if block.region == "tool_call"} | session.calls_elsewhere
        for name in sorted(uncharged):
            if not self.of("tool", name):
                self._add_tool(name, 0)

    def of(self, kind: SetupKind, name: str) -> list[int]:
        if kind == "mcp_server":
            return self._requests.get((kind, _plain(name))) or self._of_tools_named_after(_plain(name))
        found = self._requests.get((kind, name), [])
        if kind == "skill" and not found:  # a plugin's skill is listed under the plugin's name, and filed without it
            return self._requests.get((kind, name.rpartition(":")[2]), [])
        return found

    def _of_tools_named_after(self, server: str) -> list[int]:
        """Where a tool's name does not show where its server's ends, any that may be the server's counts as a use."""
        tools = ((name, requests) for (kind, name), requests in self._requests.items() if kind == "tool")
        return [
            each
            for name, requests in tools
            if "__" not in name and f"_{server}_" in f"_{_plain(name)}"
            for each in requests
        ]

    def _add_call(self, call: Block, action: Action | None, request: int) -> None:
        self._add_tool(call.name, request)
        if "mcp" in call.name.lower() and (server := as_text(as_object(parse(call.arguments)).get("server"))):
            self._requests["mcp_server", _plain(server)].append(request)  # one of its resources was read
        for step in action.steps if action else ():
            if step.tool and step.tool != call.name:
                self._add_tool(step.tool, request)
            if step.topic:
                self._requests["subagent_type" if step.kind == "subagent" else "skill", step.topic].append(request)
            for path in step.paths:
                if path.endswith("SKILL.md"):
                    self._requests["skill", _skill_name(path)].append(request)

    def _add_tool(self, name: str, request: int) -> None:
        is_new = ("tool", name) not in self._requests
        self._requests["tool", name].append(request)
        if is_new and "." in name:  # called through its namespace
            self._requests.setdefault(("tool", name.rpartition(".")[2]), self._requests["tool", name])
        if server := server_of(name, self._tools):
            self._requests["mcp_server", _plain(server)].append(request)


def _skill_name(path: str) -> str:
    found = _SKILL_FILE.search(path)
    return found[1] if found else PureWindowsPath(path).name


def _plain(server: str) -> str:
    """A server's name is spelt with underscores in some of the places where it stands."""
    return re.sub(r"\W", "_", server)
