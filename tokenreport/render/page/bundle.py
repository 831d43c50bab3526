"""The page's styles and scripts, each as one text, and the security policy that allows those alone."""

import posixpath
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256

from markupsafe import Markup
from msgspec import Struct

from tokenreport.render.environment import asset
from tokenreport.support.patterns import regex

_STYLES = (
    "palette",
    "base",
    "summary",
    "sections",
    "plan",
    "charts",
    "limits",
    "explorer",
    "story",
    "history",
    "statement",
    "adaptations",
    "frame",
)
_D3 = "array color interpolate scale selection axis path shape hierarchy".split()  # each after those that it needs
_IMPORT = regex(r'\nimport (?P<names>\{[^}]*\}) from "(?P<path>[^"]+)";')
_EXPORT = regex(r"\nexport (?=(?:const|function|async function) (\w+))")


class Bundle(Struct, frozen=True):
    style: Markup
    library: Markup
    script: Markup
    policy: Markup


@cache
def bundle(main_module: str) -> Bundle:
    style = "".join(asset(f"css/{name}.css") for name in _STYLES)
    licence = asset("vendor/d3-array.LICENSE")  # all have this one, and each file has its own copyright notice
    library = f"/*\n{licence}*/\n" + "".join(asset(f"vendor/d3-{name}.min.js") for name in _D3)
    modules: dict[str, str] = {}
    _add_module(main_module, modules)
    script = "const modules = {};\n" + "".join(modules.values())
    policy = (
        f"default-src 'none'; script-src {_hash(library)} {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types session-markup"
    )
    return Bundle(style=Markup(style), library=Markup(library), script=Markup(script), policy=Markup(policy))


def _add_module(path: str, modules: dict[str, str]) -> None:
    """A page cannot import from itself, so each module becomes a block, after those that it imports."""

    def from_block(statement: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), statement["path"]))
        if imported not in modules:
            _add_module(imported, modules)
        return f'\nconst {statement["names"]} = modules["{imported}"];'

    source = _IMPORT.sub(from_block, "\n" + asset(f"js/{path}"))
    exported = ", ".join(_EXPORT.findall(source))
    body = _EXPORT.sub("\n", source)
    modules[path] = f'{{{body}modules["{path}"] = {{ {exported} }};\n}}\n'


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
