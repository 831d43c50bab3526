"""Name blocks so that their owner recognises them, without any message text, argument or output."""

from functools import cache
from pathlib import PureWindowsPath

from tokenreport.privacy.masking import Masker
from tokenreport.privacy.places import OUTSIDE, Project, host_of, project_name
from tokenreport.privacy.tool_names import TOOL_REGIONS
from tokenreport.privacy.typed_text import as_typed
from tokenreport.session.actions.action import Action
from tokenreport.session.actions.shell.programs import MAKES_A_WORKTREE
from tokenreport.session.model import SKILL, Block, Region, Session
from tokenreport.support.figures import shortened
from tokenreport.support.patterns import regex

_LONGEST_LABEL = 120
_TITLE_LENGTH = 80
_EXCERPT_LENGTH = 280
_MASKED_WINDOW = 700  # masked before the cut, so that no secret is cut in half and missed
_NAME = regex(r"/?([\w:.-]{1,60})")
_INSTRUCTION_FILE = regex(r"([A-Z]+)(?:\.local|\.override)?\.md")
_SKILL_FILE = "SKILL.md"
_MOST_STEPS = 3
_VERBS = {"read": "Read", "edit": "Edit", "write": "Write"}
_UNNAMED: dict[Region, str] = {
    "system": "system prompt",
    "tool_schema": "unnamed tool",
    "user_message": "user message",
    "retrieved_content": "retrieved text",
    "injected": "injected text",
    "assistant_message": "assistant reply",
    "thinking": "thinking",
    "tool_call": "unnamed tool",
    "tool_result": "unnamed tool",
    "unlogged": "input",
}


class Labeller:
    def __init__(self, session: Session, actions: dict[Block, Action]) -> None:
        self._actions, self._tools = actions, session.harness.tools
        self._instruction_files = (session.harness.controls.instruction_file, "AGENTS.md", "MEMORY.md")
        self._project = _project_of(session, actions)
        self._repository = session.repository or project_name(session.repository_folder)
        self._masker = Masker(self._project.user_names)
        self.safe = cache(self._safe)
        self.source = cache(self._source)
        self._steps = cache(self._name_steps)

    @property
    def project(self) -> str:
        """A home folder is no project, even if it is kept in a repository."""
        return self.safe(self._project.name and (self._repository or self._project.name))

    def mask(self, text: str) -> str:
        return self._masker(text)

    def label(self, block: Block) -> str:
        source = self.source(block.region, block.name)
        if action := self._actions.get(block):
            return self._steps(action.steps, source, (block.call or block).folder)
        if block.name == SKILL and block.path:
            path = PureWindowsPath(block.path)
            return f"Skill {self.name(path.parent.name if path.name == _SKILL_FILE else path.name)}".rstrip()
        return self.safe(f"{source} {self._place(block.path)}") if block.path else source

    def path(self, path: str) -> str:
        """Name a file from the project's root. Outside it, only a well-known file of instructions keeps its name."""
        return self.safe(self._place(path))

    def name(self, name: str) -> str:
        """The name of a skill or a type of subagent, if it looks like one."""
        found = _NAME.fullmatch(name)
        return self.safe(found[1]) if found else ""

    def call_site(self, file: str, line: int) -> str:
        return self.safe(f"{self._project.relative(file)}:{line}")

    def culprit(self, block: Block) -> str:
        """The label without the commands that cannot have made a long output."""
        action = self._actions.get(block)
        if action is None:
            return self.label(block)
        return self._steps(action.culprits, self.source(block.region, block.name), (block.call or block).folder)

    def step(self, call: Block, step: Action) -> str:
        """Name one of the several things that a call did."""
        return self._steps((step,), self.source(call.region, call.name), call.folder)

    def title(self, text: str) -> str:
        """The start of a prompt, a heading or a description, as one line."""
        line = self._masked_start(as_typed(text))
        return line if len(line) <= _TITLE_LENGTH else line[: _TITLE_LENGTH - 1].rstrip() + "…"

    def excerpt(self, block: Block) -> str:
        line = self._masked_start(block.text)
        return line if len(line) <= _EXCERPT_LENGTH else line[:_EXCERPT_LENGTH] + "…"

    def _place(self, path: str) -> str:
        name = _INSTRUCTION_FILE.fullmatch(PureWindowsPath(path).name)
        is_well_known = name and f"{name[1]}.md" in self._instruction_files
        return self._project.locate(path) if is_well_known else self._project.relative(path)

    def _masked_start(self, text: str) -> str:
        text = text.lstrip()
        window = text[:_MASKED_WINDOW]
        if len(text) > _MASKED_WINDOW:
            window = window.rpartition(" ")[0] or window
        return " ".join(self._masker(window).split())

    def _safe(self, text: str) -> str:
        return shortened(self._masker(text[:_MASKED_WINDOW]), _LONGEST_LABEL)

    def _source(self, region: Region, name: str) -> str:
        """The tool, or the kind of text. At `numbers` this stands in for the label."""
        if name and region in TOOL_REGIONS:
            return self.safe(name)
        phrase = name or _UNNAMED[region]
        phrase = self.safe(f"{phrase} not in the transcript" if region == "unlogged" else phrase)
        return phrase[0].upper() + phrase[1:]

    def _name_steps(self, steps: tuple[Action, ...], tool: str, folder: str) -> str:
        """Such as `git status + make test`. Of a long chain, the steps that can have cost the most."""
        groups: dict[str, list[Action]] = {}
        for step in steps:
            is_on_files = step.kind in _VERBS and step.paths
            groups.setdefault(_VERBS[step.kind] if is_on_files else self._name_step(step, tool, folder), []).append(
                step
            )
        weighty = [name for name, group in groups.items() if any(not x.quiet or x.changes_files for x in group)]
        shown = list(dict.fromkeys([*weighty, *groups]))[:_MOST_STEPS]
        names = [self._with_files(name, group, folder) for name, group in groups.items() if name in shown]
        if len(groups) > len(shown):
            names.append(f"{len(groups) - len(shown)} more")
        return self.safe(" + ".join(names))

    def _name_step(self, step: Action, tool: str, folder: str) -> str:
        detail = host_of(step.url) if step.url else self.name(step.topic)
        if step.paths and step.program != MAKES_A_WORKTREE:
            path = self._path(step.paths[0], step, folder)
            detail = "" if path == "." else path
        return f"{step.program or step.tool or tool} {detail}".rstrip()

    def _with_files(self, name: str, steps: list[Action], folder: str) -> str:
        """Reads of several files are named by the first that can have been long; likewise edits and writes."""
        if steps[0].kind not in _VERBS or not steps[0].paths:
            return name
        first = next((step for step in steps if not step.quiet), steps[0])
        others = len({path for step in steps for path in step.paths}) - 1
        label = f"{name} {self._path(first.paths[0], first, folder)}".removesuffix(" .")
        return f"{label} and {others} more" if others else label

    def _path(self, path: str, step: Action, folder: str) -> str:
        if self._tools.is_saved_output(path):
            return "saved tool output"
        relative = self._project.relative(path, folder, step.folder)
        if relative.startswith(OUTSIDE) and path.endswith(_SKILL_FILE):
            file = PureWindowsPath(path)
            if "skills" in file.parts[:-2] and (skill := self.name(file.parent.name)):
                return f"skill {skill}"
        return relative


def _project_of(session: Session, actions: dict[Block, Action]) -> Project:
    steps = [(block, step) for block, action in actions.items() if not block.call for step in action.steps]
    paths = {path for _, step in steps for path in step.paths}
    paths |= {f"{folder}/*" for block, step in steps for folder in (block.folder, step.folder) if folder}
    has_branch = any(request.branch not in ("", "HEAD") for request in session.requests)
    project = Project(session.root, paths, has_branch=has_branch)
    for block, step in steps:
        if step.program == MAKES_A_WORKTREE and step.paths:
            project.add_worktree(step.paths[0], block.folder, step.folder)
    return project
