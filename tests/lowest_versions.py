"""Run the tests that exercise the dependencies on the lowest versions that pyproject.toml allows."""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# Between them, these call every dependency, and give the parsers damaged input.
TESTS = (
    "tests/findings/test_settings.py",
    "tests/history/test_keeping.py",
    "tests/history/test_packing.py",
    "tests/history/test_second_run.py",
    "tests/privacy/test_shell.py",
    "tests/readers/test_samples.py",
    "tests/render/test_outputs.py",
    "tests/render/test_terminal_layout.py",
    "tests/test_containers.py",
    "tests/test_pricing.py",
    "tests/test_sizing.py",
    "tests/test_source.py",
    "tests/test_stored.py",
)


def lower_bound(specifiers):
    """Fails unless there is exactly one."""
    (version,) = (each.version for each in specifiers if each.operator == ">=")
    return version


def at_lowest(dependency):
    requirement = Requirement(dependency)
    requirement.specifier = SpecifierSet(f"=={lower_bound(requirement.specifier)}")
    return str(requirement)


def main():
    python = lower_bound(SpecifierSet(PROJECT["requires-python"]))
    if python != "{}.{}".format(*sys.version_info):
        print(f"Skipped: the lowest versions are tested on Python {python}, since they have no wheels for later ones.")
        return 0
    pins = map(at_lowest, PROJECT["dependencies"])
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, *pins])
        # These shadow the installed versions, whose pytest plugins they may lack.
        environment = os.environ | {"PYTHONPATH": folder, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.call([sys.executable, "-m", "pytest", *TESTS], cwd=ROOT, env=environment)


if __name__ == "__main__":
    sys.exit(main())
