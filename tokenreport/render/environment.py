"""The one Jinja environment, and the package's other files."""

from functools import cache

import jinja2
from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from tokenreport import __version__
from tokenreport.render import changes, evidence, names
from tokenreport.support import figures
from tokenreport.support.cache_folder import Cache
from tokenreport.support.resources import package_file

_MOST_CACHED_BYTES = 5_000_000


def asset(name: str) -> str:
    """Read with universal newlines: a checkout with CRLF would otherwise break the page's hashes."""
    return package_file("assets", name).read_text(encoding="utf-8")


def render_template(name: str, **context: object) -> str:
    return _environment().get_template(name).render(**context)


def load_page_templates() -> None:
    for name in _environment().list_templates(extensions=["html"]):
        _environment().get_template(name)


class _CompiledTemplates(BytecodeCache):
    """Compiling takes longer than rendering. Jinja itself checks that an entry matches the template's source."""

    def __init__(self) -> None:
        self._cache = Cache("templates", _MOST_CACHED_BYTES)

    def load_bytecode(self, bucket: Bucket) -> None:
        if stored := self._cache.get(self._key(bucket)):
            bucket.bytecode_from_string(stored)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._cache.put(self._key(bucket), bucket.bytecode_to_string())
        self._cache.trim()

    def _key(self, bucket: Bucket) -> str:
        return f"{__version__} {jinja2.__version__} {bucket.key}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(package_file("templates", "")),
        autoescape=lambda name: not str(name).endswith(".md"),
        undefined=StrictUndefined,
        optimized=False,  # folding constants costs more than it saves in one run
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=_CompiledTemplates(),
    )
    environment.filters |= {
        "dollars": figures.dollars,
        "signed": figures.signed_dollars,
        "short": figures.short_count,
        "grouped": "{:,}".format,
        "plural": figures.plural,
        "percent": figures.percent,
        "day": figures.day,
    }
    environment.globals |= {
        "REGION_NAMES": names.REGION_NAMES,
        "DETAIL_NOTES": names.DETAIL_NOTES,
        "SETUP_NAMES": names.SETUP_NAMES,
        "budget_sentence": changes.budget_sentence,
        "frequency": evidence.frequency,
        "more_places": evidence.more_places,
    }
    return environment
