"""Every format's sample, read into a dump that a person can check against the file."""

import hashlib
import json
import random
import shutil
import subprocess
import sys

import pytest
from support import SAMPLE_FILES, SAMPLES, analyse, as_json

import tokenreport
from tokenreport.read.choose import every_reader
from tokenreport.read.reader import Reader
from tokenreport.render.markdown import render_markdown

each_sample = pytest.mark.parametrize("sample", SAMPLE_FILES, ids=lambda path: path.name)
JSON_SAMPLES = [path for path in SAMPLE_FILES if path.suffix in (".json", ".jsonl")]
each_json_sample = pytest.mark.parametrize("sample", JSON_SAMPLES, ids=lambda path: path.name)


def dump(report):
    entries = report.rebilling_entries
    rows = [session.format for session in report.sessions]
    for number, request in enumerate(report.requests, 1):
        cache = f"{request.cache_read_tokens} read, {request.cache_write_tokens} written"
        usage = f"{request.input_tokens} in ({cache}), {request.output_tokens} out, ${request.cost_usd}"
        rows.append(f"request {number}: {request.agent}, {request.model}, {usage}; keeps {request.keep} blocks")
        for verb, pairs in (("sends", request.placed), ("writes", request.wrote)):
            for block, size in zip(pairs[::2], pairs[1::2], strict=True):
                each = entries[block]
                rows.append(f"  {verb:6} #{block:<2} {size:>5} {each.basis:9} {each.region}: {each.label}")
    return "\n".join([*rows, *(f"warning: {each.message}" for each in report.warnings), ""])


def parsed(sample):
    text = sample.read_text(encoding="utf-8")
    return json.loads(text) if sample.suffix == ".json" else [json.loads(line) for line in text.splitlines()]


@each_sample
def test_snapshot(sample, snapshot):
    snapshot(sample.name, dump(analyse(sample)))


def test_only_the_reader_that_is_used_is_imported():
    code = "import sys, tokenreport; tokenreport.analyze_file(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, SAMPLES / "codex.jsonl"]
    modules = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    readers = "harnesses.codex.threads harnesses.claude_code.transcript harnesses.pi.entries formats.agent_vcr".split()
    assert [name for name in readers if f"tokenreport.read.{name}" in modules] == ["harnesses.codex.threads"]


def test_every_reader_of_json_has_a_sample():
    """Databases and zips are built by their readers' own tests."""
    formats = {session.format for sample in SAMPLE_FILES for session in analyse(sample).sessions}
    json_formats = {reader.format for reader in every_reader() if isinstance(reader, Reader)}
    assert json_formats - formats == {"Codex exec output", "OpenCode storage"}  # which lead to other files


@each_json_sample
def test_the_name_and_the_layout_make_no_difference(sample, tmp_path):
    renamed = shutil.copy(sample, tmp_path / "notes.txt")
    (tmp_path / "sorted").write_text(json.dumps(parsed(sample), indent=4, sort_keys=True))
    expected = analyse(sample).totals
    assert [analyse(each).totals for each in (renamed, tmp_path / "sorted", parsed(sample))] == [expected] * 3


@each_sample
def test_a_report_opens_as_it_was_written(sample, tmp_path):
    report = analyse(sample)
    (tmp_path / "report.json").write_text(as_json(report), encoding="utf-8")
    (tmp_path / "report.html").write_text(tokenreport.render_html_report(report), encoding="utf-8")
    assert analyse(tmp_path / "report.json") == analyse(tmp_path / "report.html") == report


def test_gemini_clis_project_root_is_found_from_its_hash():
    session = parsed(SAMPLES / "gemini-cli.json") | {"projectHash": hashlib.sha256(b"/srv/shop").hexdigest()}
    session["messages"][1]["toolCalls"][0]["args"] = {"file_path": "/srv/shop/src/cart.py"}
    assert "Read src/cart.py" in [each.label for each in analyse(session).rebilling_entries]


ODD_VALUES = [None, True, -1, 0, 1.5, 10**30, "", "x", "7", [], {}, [None], ["x"], [{}], {"x": 1}, {"type": []}]


def mutate(value, chance, rate):
    """Drop, retype, repeat and reorder at random, at every depth."""
    if chance.random() < rate:
        return chance.choice(ODD_VALUES)
    if isinstance(value, list):
        items = [mutate(item, chance, rate) for item in value if chance.random() >= rate]
        items += chance.sample(items, 1) if items and chance.random() < 3 * rate else []
        return chance.sample(items, len(items)) if chance.random() < 3 * rate else items
    if isinstance(value, dict):
        keys = chance.sample(list(value), len(value))
        return {key: mutate(value[key], chance, rate) for key in keys if chance.random() >= rate}
    if isinstance(value, str) and value.startswith("data: "):
        events = [json.loads(line[6:]) for line in value.split("\n") if line.startswith("data: {")]
        return "".join(f"data: {json.dumps(mutate(event, chance, rate))}\n\n" for event in events)
    return value


def mutate_records(records, chance):
    mutated = mutate(records, chance, chance.choice([0.01, 0.03, 0.1]))
    return mutated if isinstance(mutated, list | dict) else []


@each_json_sample
def test_mutations_give_a_balanced_report_or_a_clear_error(sample):
    reports = 0
    for seed in range(80):
        chance = random.Random(seed)
        try:
            report = analyse(mutate_records(parsed(sample), chance))
        except tokenreport.InputError as error:
            assert str(error).startswith("trace: ") and "\n" not in str(error)
        else:
            reports += 1
            assert seed % 8 or (tokenreport.render_html_report(report) and render_markdown(report))
    assert reports > 20
