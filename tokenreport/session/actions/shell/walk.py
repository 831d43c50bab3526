"""Walk a command line's syntax tree, and list what it does in order."""

import posixpath
import re
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.session.actions.action import SCRIPT, Action
from tokenreport.session.actions.patches import describe_patch
from tokenreport.session.actions.shell import files, output, purposes
from tokenreport.session.actions.shell.programs import describe_program, is_well_known
from tokenreport.session.actions.shell.statuses import all_needed, hidden, shared
from tokenreport.session.actions.shell.syntax import Syntax
from tokenreport.session.actions.shell.wrappers import inline_script, program_name, unwrapped
from tokenreport.support.patterns import regex

if TYPE_CHECKING:
    from tree_sitter import Node

_DEEPEST = 40  # counted through nested shells too
_MOST_COMMANDS = 200
_MOST_WORDS = 60
_PRINTERS = ("echo", "printf", "Write-Output", "Write-Host")
# Never what a command line is for, unless it does nothing else.
_INCIDENTAL = output.words_of(
    "set source . true false : [ test read sleep wait exit trap popd shopt continue break return shift mkdir chmod "
    "pwd date which type command hash ulimit umask disown yes seq"
) | set(_PRINTERS)
_NEVER_FAIL = ("tail", "tee", "cat")
_HOLD_STATEMENTS = output.words_of(
    "program list compound_statement do_group if_statement elif_clause else_clause while_statement for_statement "
    "c_style_for_statement case_statement case_item negated_command"
)
_VARIABLE = regex(r"\$(?:(\w+)|\{(\w+)\})")
_ONE_WORD = regex(r"[\w./~$+-]{1,300}")
_OUTPUT_OPERATOR = regex(r"([\d&]?)>>?(&?)")
_CMDLET_VERBS = "Get Set New Select Invoke Write Remove ForEach Where".split()
# The dash comes first, since it is quick to find.
_CMDLET = regex("-(?=[A-Z])(?:" + "|".join(rf"(?<=\b{verb}-)" for verb in _CMDLET_VERBS) + ")")


class _Redirects(Struct, frozen=True, kw_only=True):
    output: str = ""  # the file that takes standard output
    takes_errors: bool = False  # standard error goes to a file, or along with standard output


_NO_REDIRECTS = _Redirects()


class Walk:
    def __init__(self, command: str, folder: str, depth: int = 0) -> None:
        self._command, self._folder, self._depth = command, folder, depth
        self._syntax = Syntax(command)
        # If the quoting may have been misread, an argument can stand where a program should.
        self._is_in_doubt = self._syntax.root.has_error or _looks_like_powershell(command)
        self._has_stopped = False
        self._commands_seen = 0
        self._sleeps = False
        self._stops_on_failure = False  # after `set -e`
        self._pipes_fail = False  # after `set -o pipefail`
        self._functions: set[str] = set()
        self._captured: dict[str, list[Action]] = {}  # what made each variable's value
        self._variables: dict[str, str] = {}
        self._first_incidental: list[Action] = []

    def steps(self) -> list[Action]:
        steps = self._statement(self._syntax.root, _NO_REDIRECTS)
        captured = [step for each in self._captured.values() for step in each]
        steps = steps or captured or self._first_incidental
        is_unfinished = self._has_stopped or self._syntax.is_cut
        if is_unfinished and all(step.quiet for step in steps):
            steps.append(SCRIPT)  # the output came from the part that was not read
        steps = hidden(steps) if is_unfinished or self._is_in_doubt else steps
        return purposes.in_context(steps, sleeps=self._sleeps)

    def _statement(self, node: "Node", redirects: _Redirects) -> list[Action]:
        self._has_stopped |= self._depth > _DEEPEST or self._commands_seen > _MOST_COMMANDS
        if self._has_stopped:
            return []
        self._depth += 1
        steps = self._steps_of(node, redirects)
        self._depth -= 1
        self._has_stopped |= node.has_error
        return steps

    def _steps_of(self, node: "Node", redirects: _Redirects) -> list[Action]:
        match node.type:
            case "command":
                return self._simple_command(node, redirects)
            case "pipeline":
                return self._pipeline(node, redirects)
            case "redirected_statement":
                body = node.child_by_field_name("body")
                return self._statement(body, self._redirects(node, redirects)) if body else []
            case "list":
                # The grammar hangs the last command's redirects on the whole list.
                *earlier, last = _list_items(node)
                parts = [self._statement(item, _NO_REDIRECTS) for item in earlier]
                steps = all_needed([*parts, self._statement(last, redirects)])
                return hidden(steps) if _has_alternative(node) else steps
            case "subshell" | "command_substitution":
                folder = self._folder
                steps = self._sequence(node.named_children, redirects)
                self._folder = folder
                return steps
            case "function_definition":
                name, *statements = node.named_children
                self._functions.add(self._syntax.text(name))
                return hidden(self._sequence(statements, redirects))
            case "variable_assignment":
                self._assign(node)
            case "ERROR":
                return self._sequence(node.children[:1], redirects)
            case kind if kind in _HOLD_STATEMENTS:
                statements = [child for child in node.named_children if child.type != "command_substitution"]
                steps = self._sequence(statements, redirects)
                return steps if kind in ("program", "compound_statement") else hidden(steps)
        return []

    def _sequence(self, nodes: list["Node"], redirects: _Redirects) -> list[Action]:
        """A sequence has the status of its last statement, unless `set -e` ends it at a failure."""
        statements = [node for node in nodes if node.type != "comment"]
        parts = []
        for node in statements:
            steps = self._statement(node, redirects)
            is_heeded = node is statements[-1] or (self._stops_on_failure and node.type != "list")
            parts.append(steps if is_heeded and not _is_in_background(node) else hidden(steps))
        return all_needed(parts) if self._stops_on_failure else [step for part in parts for step in part]

    def _assign(self, node: "Node") -> None:
        name = self._syntax.text(node.children[0])
        self._captured[name] = self._substitutions(node)
        value = node.child_by_field_name("value")
        text = self._expanded(value) if value and node.children[1].type == "=" else ""
        self._variables.pop(name, None)
        if _ONE_WORD.fullmatch(text):
            self._variables[name] = text

    def _expanded(self, node: "Node") -> str:
        """Return the word, with the variables that this command line set."""
        word = self._syntax.word(node)
        if "$" not in word or not self._variables or "'" in self._syntax.text(node):
            return word
        return _VARIABLE.sub(lambda found: self._variables.get(found[1] or found[2], found[0]), word)

    def _substitutions(self, node: "Node") -> list[Action]:
        steps: list[Action] = []
        for child in node.named_children:
            if child.type == "command_substitution":
                steps += hidden(self._statement(child, _NO_REDIRECTS))
            elif child.type in ("string", "concatenation"):
                steps += self._substitutions(child)
            elif child.type in ("simple_expansion", "expansion"):
                steps += self._captured.pop(self._syntax.text(child).strip("${}"), [])
        return steps

    def _redirects(self, node: "Node", outer: _Redirects) -> _Redirects:
        target, takes_errors = outer.output, outer.takes_errors
        for redirect in node.children_by_field_name("redirect"):
            operator = _OUTPUT_OPERATOR.match(self._syntax.text(redirect))
            destination = redirect.child_by_field_name("destination")
            if operator and destination and not redirect.has_error:
                stream, duplicates = operator.groups()
                takes_errors |= stream in ("2", "&")
                if stream in ("", "1", "&") and not duplicates:
                    target = self._expanded(destination)
        return _Redirects(output="" if target in ("/dev/stdout", "/dev/stderr") else target, takes_errors=takes_errors)

    def _pipeline(self, node: "Node", redirects: _Redirects) -> list[Action]:
        """A filter only passes on what came before it. Any other program takes that as its input."""
        first, *later = _pipeline_stages(node)
        before, steps = self._head_of_pipeline(first)
        is_silenced = bool(redirects.output)
        for stage in later:
            command = stage.child_by_field_name("body") if stage.type == "redirected_statement" else stage
            words = self._words(command) if command else []
            program = program_name(unwrapped(words)[0]) if words else ""
            if not self._pipes_fail:
                steps[before:] = hidden(steps[before:])
            elif program not in _NEVER_FAIL:
                steps = shared(steps)
            if program in output.FILTERS and words[0] != "xargs":
                is_silenced |= output.keeps_little(program, words[1:])
                if program == "tee" and not steps and words[1:]:
                    steps = [self._write(words[-1])]
            elif not (steps and files.is_interpreter(program) and {"-c", "-e"}.intersection(words)):
                steps = [_silenced(step, takes_errors=False) for step in steps] + self._statement(stage, _NO_REDIRECTS)
        if not is_silenced:
            return steps
        text = self._syntax.text(node)
        return [_silenced(step, takes_errors="2>" in text or "|&" in text) for step in steps]

    def _head_of_pipeline(self, node: "Node") -> tuple[int, list[Action]]:
        """The grammar pipes the whole of `a && b 2>&1 | c`. Return its steps, and first how many come before `b`."""
        body = node.child_by_field_name("body") if node.type == "redirected_statement" else node
        if body is None or body.type != "list" or _has_alternative(body):
            return 0, self._statement(node, _NO_REDIRECTS)
        *earlier, last = _list_items(body)
        before = [step for item in earlier for step in shared(self._statement(item, _NO_REDIRECTS))]
        piped = self._statement(last, self._redirects(node, _NO_REDIRECTS))
        return len(before), before + (shared(piped) if before else piped)

    def _words(self, node: "Node") -> list[str]:
        name = node.child_by_field_name("name") if node.type == "command" else None
        if name is None or name.has_error:
            return []
        if node.has_error:
            is_past_an_error = any(child.has_error and child.start_byte < name.start_byte for child in node.children)
            return [] if is_past_an_error else [self._syntax.word(name)]
        if plain := self._syntax.plain_words(name, node):
            return plain[: 1 + _MOST_WORDS]
        words = [self._expanded(name)]
        for previous, argument in pairwise([name, *node.children_by_field_name("argument")[:_MOST_WORDS]]):
            if argument.start_byte == previous.end_byte:  # the grammar splits some words
                words[-1] += self._expanded(argument)
            else:
                words.append(self._expanded(argument))
        return words

    def _simple_command(self, node: "Node", redirects: _Redirects) -> list[Action]:
        self._commands_seen += 1
        written = self._words(node)
        if not any(written):
            return []
        words = unwrapped(written)
        program, arguments = program_name(words[0]), words[1:]
        if program in ("cd", "pushd", "Set-Location"):
            self._folder = posixpath.join(self._folder, _folder_entered(arguments))
            return []
        is_to_a_file = redirects.output and not redirects.output.startswith("/dev/")
        if is_to_a_file and program in ("cat", *_PRINTERS):
            return [self._write(redirects.output)]
        if program in _INCIDENTAL or program in self._functions:
            self._note_incidental(program, arguments)
            return self._substitutions(node) if program in _PRINTERS and self._syntax.may_expand(node) else []
        steps = self._run(program, words)
        if "xargs" in written[: -len(words)]:
            steps = [replace(step, program=step.program or program, paths=()) for step in steps]  # they are templates
        return [_silenced(step, takes_errors=redirects.takes_errors) for step in steps] if redirects.output else steps

    def _note_incidental(self, program: str, arguments: list[str]) -> None:
        if not self._first_incidental:
            activity, _ = purposes.purpose_of(program, arguments)
            self._first_incidental = [Action("command", program, activity=activity) if program[0].isalpha() else SCRIPT]
        self._sleeps |= program in purposes.SLEEPS
        if program == "set" and arguments:
            if re.match(r"[-+][a-z]*e", arguments[0]):
                self._stops_on_failure = arguments[0][0] == "-"
            if "pipefail" in arguments:
                self._pipes_fail = arguments[arguments.index("pipefail") - 1].startswith("-")

    def _run(self, program: str, words: list[str]) -> list[Action]:
        if self._is_in_doubt and not is_well_known(program):
            return [SCRIPT]
        if program in ("apply_patch", "applypatch"):
            return [describe_patch(self._command, self._folder)]
        if (script := inline_script(words)) is not None:
            return Walk(script, self._folder, self._depth + _DEEPEST // 5).steps()
        step = describe_program(program, words[1:], self._folder)
        is_written_out = files.is_interpreter(program) and not (step.paths or step.activity)
        return [replace(step, activity="edit") if is_written_out and purposes.writes_files(self._command) else step]

    def _write(self, file: str) -> Action:
        paths = files.nameable([file]) if not file.startswith("-") else ()
        return Action("write", program="" if paths else "cat", paths=paths, folder=self._folder, quiet=True)


def _looks_like_powershell(command: str) -> bool:
    return "$env:" in command or _CMDLET.search(command) is not None


def _silenced(step: Action, *, takes_errors: bool) -> Action:
    """Builds and tests write much to standard error, which a pipe or a file does not take unless told to."""
    return replace(step, quiet=True) if takes_errors or step.fetches or step.kind != "command" else step


def _folder_entered(arguments: list[str]) -> str:
    operands = [word for word in arguments if word not in ("--", "-P", "-L", "-Path", "-LiteralPath")]
    return operands[0] if len(operands) == 1 and operands[0] != "-" else "~"


def _is_in_background(node: "Node") -> bool:
    following = node.next_sibling
    return following is not None and following.type == "&"


def _list_items(node: "Node") -> list["Node"]:
    """`a && b && c` nests to the left, as deep as it is long."""
    items: list[Node] = []
    while node.type == "list":
        node, *rest = node.named_children
        items += reversed(rest)
    return [node, *reversed(items)]


def _has_alternative(node: "Node") -> bool:
    """Tell whether a list holds `||`, which can turn any failure into a success."""
    while node.type == "list":
        if any(child.type == "||" for child in node.children):
            return True
        node = node.named_children[0]
    return False


def _pipeline_stages(node: "Node") -> list["Node"]:
    stages: list[Node] = []
    pending = [node]
    while pending:
        stage = pending.pop()
        if stage.type == "pipeline":
            pending += reversed(stage.named_children)
        elif stage.type != "comment":
            stages.append(stage)
    return stages
