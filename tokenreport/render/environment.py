"""The one Jinja environment, and the package's other files."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from tokenreport import wording
from tokenreport.render import summary


def asset(name: str) -> str:
    """Read with universal newlines: a checkout with CRLF would otherwise break the page's hashes."""
    return files("tokenreport.assets").joinpath(name).read_text(encoding="utf-8")


def render_template(name: str, **context: object) -> str:
    return _environment().get_template(name).render(**context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(lambda name: files("tokenreport.templates").joinpath(name).read_text(encoding="utf-8")),
        autoescape=lambda name: not str(name).endswith(".md"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "dollars": wording.dollars,
        "signed": summary.signed_dollars,
        "short": wording.short_count,
        "grouped": "{:,}".format,
        "plural": wording.plural,
        "percent": wording.percent,
        "day": summary.day,
    }
    environment.globals |= {"REGION_NAMES": summary.REGION_NAMES, "DETAIL_NOTES": summary.DETAIL_NOTES}
    return environment
