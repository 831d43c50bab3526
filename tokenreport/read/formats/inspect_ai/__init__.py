"""Read Inspect's evaluation logs: one JSON file, an `.eval` zip, or such a zip unpacked. Each sample is a session."""

import re
from collections.abc import Iterable, Iterator

from tokenreport.read import disk
from tokenreport.read.formats.inspect_ai.calls import read_usage
from tokenreport.read.formats.inspect_ai.sample import SAMPLE_FILE, read_sample, with_chunks
from tokenreport.read.formats.runs import named_runs, record_beside
from tokenreport.read.reader import Reader, ZipReader
from tokenreport.read.source import Source, Zip, open_source
from tokenreport.read.stated import reconcile
from tokenreport.session.model import Session
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.grouping import grouped
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text, as_time

FORMAT = "Inspect log"
_HEADERS = ("header.json", "_journal/start.json")  # an evaluation that has not ended has only the second


def recognises(record: Json) -> bool:
    return _is_log(record) or _is_sample(record)


def read(source: Source) -> Iterator[Session]:
    return named_runs(source.name, _read_records(source))


def recognises_zip(members: list[str]) -> bool:
    return any(name in members for name in _HEADERS)


def read_zip(archive: Zip) -> Iterator[Session]:
    header = _member(archive, next(name for name in _HEADERS if name in archive.members))
    if not _is_log(header):
        raise NotATranscriptError(f"{archive.name}: this zip is no Inspect log. If it holds transcripts, unpack it.")
    by_sample = grouped(archive.members, lambda name: "/".join(name.split("/")[:2]))
    samples = (_zipped_sample(archive, name, by_sample) for name in archive.members if _holds_sample(name))
    return named_runs(archive.name, _read_log(header, samples, archive.name))


def _is_log(record: Json) -> bool:
    return as_object(record.get("eval")).keys() >= {"task", "model"}


def _is_sample(record: Json) -> bool:
    """Tell a sample from its summary, which holds its usage too."""
    has_content = any(key in record for key in ("events", "output", "message_refs"))
    return "epoch" in record and "model_usage" in record and has_content


def _holds_sample(member: str) -> bool:
    return member.startswith("samples/") and bool(re.search(r"_epoch_\d+(/sample)?\.json$", member))


def _zipped_sample(archive: Zip, name: str, by_sample: dict[str, list[str]]) -> Json:
    sample = _member(archive, name)
    folder, _, file = name.rpartition("/")
    if file != SAMPLE_FILE:
        return sample
    names = [member.removeprefix(f"{folder}/") for member in by_sample.get(folder, [])]
    return with_chunks(sample, names, lambda chunk: archive.open(f"{folder}/{chunk}"))


def _member(archive: Zip, name: str) -> Json:
    with archive.open(name) as source:
        records = list(source.peek())
        if source.damaged_lines or len(records) != 1:
            raise InputError(f"{source.name}: it is not valid JSON, or is cut short. Copy the log again.")
    return records[0]


def _read_records(source: Source) -> Iterator[Session]:
    for _, record in source.objects():
        if _is_log(record):
            if "samples" not in record and source.path and disk.find(source.path.parent, "samples/"):
                raise NotATranscriptError(f"{source.name}: this is the header of an unpacked log. Give its folder.")
            yield from _read_log(record, as_objects(record.get("samples")), source.name)
        elif _is_sample(record):
            yield _read_unpacked_sample(record, source)


def _read_unpacked_sample(sample: Json, source: Source) -> Session:
    session, header, place = Session(FORMAT), {}, source.path
    if place and place.name == SAMPLE_FILE and "message_refs" in sample:
        folder = place = place.absolute().parent
        paths = disk.find(folder, "**/*.json")
        session.files += paths  # alone, some of them look like message lists
        names = [path.relative_to(folder).as_posix() for path in paths]
        sample = with_chunks(sample, names, lambda chunk: open_source(folder / chunk))
    if place and place.parent.name == "samples":
        header = record_beside(place.parent.parent, _HEADERS[0])
    return read_sample(session, sample, as_object(header.get("eval")), source.name)


def _read_log(header: Json, samples: Iterable[Json], source_name: str) -> Iterator[Session]:
    """The log's own totals may go beyond its samples', if they were not kept."""
    evaluation, stats = as_object(header.get("eval")), as_object(header.get("stats"))
    rest = {model: dict(as_object(usage)) for model, usage in as_object(stats.get("model_usage")).items()}
    for sample in samples:
        for model, usage in as_object(sample.get("model_usage")).items():
            for key in as_object(usage).keys() & rest.get(model, {}).keys():
                rest[model][key] = as_count(rest[model][key]) - as_count(usage[key])
        yield read_sample(Session(FORMAT), sample, evaluation, source_name)

    session = Session(FORMAT, id=as_text(evaluation.get("eval_id") or evaluation.get("run_id")))
    for model, usage in rest.items():
        reconcile(session, read_usage(usage), [], model)
    for request in session.requests:
        request.time = as_time(stats.get("completed_at"))
        request.id = f"{session.id}/rest of {request.model}" if session.id else ""
    if session.requests:
        yield session


READERS = (
    Reader(format=FORMAT, recognises=recognises, read=read),
    ZipReader(format=FORMAT, recognises=recognises_zip, read=read_zip, usual_name="*.eval"),
)
