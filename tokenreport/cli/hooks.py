"""Run from an agent's session-end hook: find the session that it names, and outlast its time limit."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tokenreport.cli.messages import write_error_stream
from tokenreport.support.errors import InputError
from tokenreport.support.json_values import as_object, as_text, parse

_LONGEST_MESSAGE = 1 << 24
_PATIENCE = 1.0  # seconds; Codex kills a hook after three, and starting Python takes some of them


def hooked_transcripts() -> list[Path]:
    """Find the transcript that the hook's message names, by its path or else by its id. A session may have none."""
    from tokenreport.load.discovery import transcript_of  # a run that only starts another needs no reader

    message = as_object(parse(sys.stdin.buffer.read(_LONGEST_MESSAGE).decode("utf-8-sig", errors="replace")))
    if path := as_text(message.get("transcript_path")):
        return [Path(path).expanduser()]
    if session_id := as_text(message.get("session_id")):
        return list(filter(None, [transcript_of(session_id)]))
    raise InputError(
        "--hook: standard input is not a hook's JSON with a transcript_path or a session_id. Run it from a hook."
    )


def run_in_background(argv: list[str]) -> int:
    """Run the command in a process that outlives this one. If it ends soon, pass on its messages and its status."""
    # A hook runs in the user's project, and -P keeps that project's modules from being imported.
    command = [sys.executable, "-P", "-m", "tokenreport", *argv, "--foreground"]
    with tempfile.TemporaryFile() as messages:
        process = subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,  # the agent waits for its pipes to close
            stderr=messages,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
        try:
            status = process.wait(_PATIENCE)
        except subprocess.TimeoutExpired:
            return 0
        messages.seek(0)
        write_error_stream(messages.read().decode(errors="replace"))
    return status
