"""Imports point one way, and each heavy library has one home."""

import ast

import pytest
from support import REPOSITORY

# A part may import only parts of earlier layers. docs/architecture.md explains them.
LAYERS = [
    "errors model values wording shares grouping families resources similarity",
    "source tokens report actions recording",
    "readers sizing pricing privacy archive compare",
    "ledger render",
    "billing findings",
    "assemble",
    "pipeline",
    "inputs",
    "api cli",
    "__main__",
]
LAYER = {part: number for number, parts in enumerate(LAYERS) for part in parts.split()}
PACKAGE = REPOSITORY / "tokenreport"


def imports():
    for path in sorted(PACKAGE.rglob("*.py")):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((part, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_point_one_way():
    own = {
        (part, name.split(".")[1]) for part, name in imports() if name.startswith("tokenreport.") and part != "__init__"
    }
    assert [(a, b) for a, b in own if b not in (a, "__version__") and LAYER[b] >= LAYER[a]] == []


def test_renderers_see_only_the_report():
    seen = {
        name.split(".")[1]
        for part, name in imports()
        if part in ("render", "compare") and name.startswith("tokenreport.")
    }
    assert not seen & {"readers", "source", "sizing", "pricing", "actions"}


@pytest.mark.parametrize(
    ("library", "home"),
    [("tiktoken", "tokens"), ("genai_prices", "pricing"), ("jinja2", "render"), ("httpx2", "recording")],
)
def test_each_library_has_one_home(library, home):
    assert {part for part, name in imports() if name.split(".")[0] == library} == {home}
