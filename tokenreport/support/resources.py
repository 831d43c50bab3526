"""The files that ship beside the code."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal


def package_file(package: Literal["assets", "templates"], name: str) -> Path:
    """These folders are packages so that a checkout and an installation find them alike."""
    return _folder(package) / name


@cache
def _folder(package: str) -> Path:
    return Path(str(import_module(f"tokenreport.{package}").__file__)).parent
