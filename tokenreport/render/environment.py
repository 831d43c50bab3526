"""The one template environment, and the package's other files."""

from functools import cache

from minijinja import Environment

from tokenreport.render import changes, evidence, names
from tokenreport.support import figures
from tokenreport.support.resources import package_file


def asset(name: str) -> str:
    """Read with universal newlines: a checkout with CRLF would otherwise break the page's hashes."""
    return package_file("assets", name).read_text(encoding="utf-8")


def render_template(name: str, **context: object) -> str:
    """A named tuple reaches a template as a plain tuple, so rows are structs."""
    text = _environment().render_template(name, **context)
    # A slash needs no escape, and a search of the file should find a path.
    return text.replace("&#x2f;", "/") if _is_escaped(name) else text


def load_templates(*folders: str) -> None:
    for folder in folders:
        for path in package_file("templates", folder).glob("*.html"):
            name = f"{folder}/{path.name}"
            _environment().add_template(name, _source_of(name))


def _source_of(name: str) -> str:
    return package_file("templates", name).read_text(encoding="utf-8")


def _is_escaped(name: str) -> bool:
    return not name.endswith(".md")


@cache
def _environment() -> Environment:
    return Environment(
        loader=_source_of,
        auto_escape_callback=_is_escaped,
        undefined_behavior="strict",
        debug=False,  # an error would quote the report
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        filters={
            "dollars": figures.dollars,
            "signed": figures.signed_dollars,
            "short": figures.short_count,
            "grouped": "{:,}".format,
            "plural": figures.plural,
            "percent": figures.percent,
            "day": figures.day,
        },
        globals={
            "REGION_NAMES": names.REGION_NAMES,
            "DETAIL_NOTES": names.DETAIL_NOTES,
            "SETUP_NAMES": names.SETUP_NAMES,
            "budget_sentence": changes.budget_sentence,
            "frequency": evidence.frequency,
            "more_places": evidence.more_places,
        },
    )
