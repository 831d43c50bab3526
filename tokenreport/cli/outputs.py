"""Write the outputs: atomically, and never over an input."""

import os
import sys
from argparse import Namespace
from importlib import import_module
from pathlib import Path

from tokenreport.errors import InputError
from tokenreport.report import Report

_FORMATS = {".html": "html", ".htm": "html", ".json": "json", ".md": "markdown"}
_CHARTS = ("bar.svg", "area.svg")


def planned_outputs(arguments: Namespace) -> dict[Path, str]:
    """Each file to write, with the name of its format."""
    planned = {}
    for path in arguments.outputs:
        if path.suffix.lower() not in _FORMATS:
            raise InputError(f"{path}: the suffix chooses the format. End the name with .html, .json or .md.")
        planned[path] = _FORMATS[path.suffix.lower()]
    if arguments.otlp in planned:
        raise InputError(f"{arguments.otlp}: both -o and --otlp would write it. Give them different names.")
    planned |= {arguments.otlp: "otlp"} if arguments.otlp else {}
    return planned | ({arguments.charts / name: name for name in _CHARTS} if arguments.charts else {})


def refuse_to_overwrite(outputs: dict[Path, str], inputs: list[Path]) -> None:
    existing = {identity: path for path in outputs if (identity := _identity(path))}
    for source in inputs if existing else ():
        # Standard input may be redirected from the very file.
        if clash := existing.get(_identity(source if source != Path("-") else 0) or (0, 0)):
            raise InputError(f"{clash}: this is an input, and tokenreport never changes those. Choose another name.")


def write_outputs(report: Report, outputs: dict[Path, str]) -> None:
    """Everything is rendered and staged first, so that a failure leaves every earlier file as it was."""
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, kind in outputs.items():
            target = path.resolve()
            if target.is_dir():
                raise InputError(f"{path}: this is a folder. Give the name of a file.")
            data = _render(report, kind)
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = target.with_name(f".tokenreport-{os.getpid()}-{len(staged)}.tmp")
            staged[target].write_bytes(data)
            if target.exists():
                staged[target].chmod(target.stat().st_mode)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def print_report(report: Report, arguments: Namespace, *, has_outputs: bool) -> None:
    if arguments.json:
        sys.stdout.buffer.write(_render(report, "json"))
    elif arguments.flags or arguments.by_turn or not has_outputs:
        from tokenreport.render.terminal import render_terminal

        sys.stdout.write(render_terminal(report, findings_only=arguments.flags, by_turn=arguments.by_turn))
    sys.stdout.flush()


def _render(report: Report, kind: str) -> bytes:
    """Each renderer is imported only when it is asked for."""
    if kind in _CHARTS:
        from tokenreport.render.svg import render_chart

        return render_chart(report, kind).encode()
    return bytes(getattr(import_module(f"tokenreport.render.{kind}"), f"render_{kind}")(report))


def _identity(file: Path | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
