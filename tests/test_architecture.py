"""Imports point one way, and each heavy library has one home."""

import ast
import re
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions

import pytest
from support import REPOSITORY

from tokenreport.findings.rules import RULES
from tokenreport.support.patterns import regex

# A package may import only those of earlier layers, so no two import each other. docs/architecture.md explains them.
LAYERS = [
    "support",
    "session",
    "read size schema capture",
    "charge privacy",
    "work",
    "findings",
    "wording",
    "report",
    "pipeline",
    "history",
    "archive render",
    "load",
    "api cli action",
    "__main__",
]
LAYER = {part: number for number, parts in enumerate(LAYERS) for part in parts.split()}
PACKAGE = REPOSITORY / "tokenreport"


def part_of(module):
    return module.partition(".")[0]


def imports():
    """Each module of the package, with each name that it imports."""
    for path in sorted(PACKAGE.rglob("*.py")):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def own_imports():
    for module, name in imports():
        if name.startswith("tokenreport.") and module != "__init__" and name != "tokenreport.__version__":
            yield module, name.removeprefix("tokenreport.")


def test_imports_point_one_way():
    upward = [
        (module, name)
        for module, name in own_imports()
        if part_of(name) != part_of(module) and LAYER[part_of(name)] >= LAYER[part_of(module)]
    ]
    assert upward == []


def test_only_the_pool_and_the_tokenizer_start_processes():
    concurrent = {module for module, name in imports() if name.split(".")[0] in ("multiprocessing", "concurrent")}
    assert {module for module in concurrent if part_of(module) != "capture"} == {
        "support.pool",
        "support.child_process",
        "size.background",
    }


def test_few_modules_lie_loose():
    assert {path.stem for path in PACKAGE.glob("*.py")} == {"__init__", "__main__", "api", "pipeline"}


def test_renderers_see_no_transcript():
    seen = {name for module, name in own_imports() if module.startswith("render.")}
    forbidden = ("read.", "size.", "charge.", "session.actions.")
    assert {name for name in seen if name.startswith(forbidden)} <= {"read.harnesses.HARNESSES"}


def test_only_its_own_module_names_a_rule():
    """The migration of release 0.1's reports has to, since it reads that release's sentences."""
    kinds = {rule.kind for rule in RULES}
    named = {
        (path.stem, node.value)
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and node.value in kinds and not path.stem.startswith("release_")
    }
    assert named == {(kind, kind) for kind in kinds}
    assert {path.stem for path in PACKAGE.glob("findings/rules/*.py")} == {"__init__", *kinds}


def test_only_its_own_package_imports_a_harness():
    allowed = ("read.harnesses.HARNESSES", "read.harnesses.READERS")
    outside = ((module, name) for module, name in own_imports() if not module.startswith("read."))
    assert [pair for pair in outside if pair[1].startswith("read.harnesses.") and pair[1] not in allowed] == []


def test_readers_reach_the_disk_only_through_its_door():
    """The cache knows only what the door has noted. `source/` copies databases, and opens what the door has."""
    calls = "is_file|is_dir|exists|l?stat|iterdir|r?glob|scandir|listdir|walk|read_text|read_bytes"
    direct = re.compile(rf"\.({calls})\(|(?<!archive)\.open\(|(?<![\w.])open\(")
    readers = set(PACKAGE.glob("read/**/*.py")) - {PACKAGE / "read/disk.py", *PACKAGE.glob("read/source/*")}
    assert [path.name for path in readers if direct.search(path.read_text(encoding="utf-8"))] == []


def test_every_imported_library_is_declared():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {canonical(re.match(r"[\w.-]+", each)[0]) for each in project["dependencies"]}
    owners = packages_distributions()
    imported = {name.split(".")[0] for _, name in imports()} - sys.stdlib_module_names - {"tokenreport"}
    assert [name for name in imported if declared.isdisjoint(map(canonical, owners[name]))] == []


def canonical(distribution):
    return re.sub("[-_.]+", "-", distribution).lower()


@pytest.mark.parametrize(
    ("library", "home"),
    [
        ("tiktoken", "size"),
        ("genai_prices", "charge"),
        ("jinja2", "render"),
        ("tree_sitter", "session"),
    ],
)
def test_each_library_has_one_home(library, home):
    assert {module.split(".")[0] for module, name in imports() if name.split(".")[0] == library} == {home}


def test_every_pattern_compiles_although_it_waits_for_its_first_use():
    names = (".".join(path.relative_to(REPOSITORY).with_suffix("").parts) for path in PACKAGE.rglob("*.py"))
    modules = [import_module(name.removesuffix(".__init__")) for name in names if not name.endswith("__main__")]
    patterns = [value for module in modules for value in vars(module).values() if type(value) is type(regex(""))]
    assert len(patterns) > 100 and all(pattern.groups >= 0 for pattern in patterns)
    assert not [value for module in modules for value in vars(module).values() if isinstance(value, re.Pattern)]
