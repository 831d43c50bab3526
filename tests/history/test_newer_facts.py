"""A report of an earlier release lacks activities, times and limits, and gives way to a copy that has them."""

import json

import pytest
from builders import claude
from support import analyse, as_json

import tokenreport
from tokenreport import cli

ACTIVITIES = ["read", "answer"]


@pytest.fixture
def transcript(tmp_path):
    return claude().read("cart.py", 900).say().save(tmp_path / "m.jsonl")


def as_released(transcript, name, **session):
    old = json.loads(as_json(analyse(transcript, detail="titles")))
    old["sessions"][0] |= {"knows_pull_requests": False, **session}
    for row in old["requests"]:
        del row["activity"]
    transcript.with_name(name).write_text(json.dumps(old))
    return transcript.with_name(name)


def activities(*paths):
    return [row.activity for row in tokenreport.analyze_file(paths).requests]


@pytest.mark.parametrize("name", ["a.json", "z.json"])
@pytest.mark.parametrize("session_id", ["s", "another"])
def test_the_newer_copy_counts_whatever_the_older_is_called(transcript, name, session_id):
    old, new = as_released(transcript, name, id=session_id), transcript.with_name("m.json")
    new.write_text(as_json(analyse(transcript)))
    assert activities(old) == ["", ""]
    assert activities(old, transcript) == activities(old, new) == ACTIVITIES


@pytest.mark.parametrize("detail", ["numbers", "labels", "titles"])
def test_an_archive_gains_them_at_any_level_and_keeps_them(transcript, tmp_path, detail, capsys):
    old, archive = as_released(transcript, "old.json"), tmp_path / "kept"
    for source, expected in ((old, ["", ""]), (transcript, ACTIVITIES), (old, ACTIVITIES)):
        assert cli.main([str(source), "--archive", str(archive), "--detail", detail, "--jobs", "1"]) == 0
        assert activities(archive) == expected
        assert len(list((archive / "sessions").iterdir())) == 1
        assert "restored" not in capsys.readouterr().err


def test_a_run_with_less_detail_says_how_to_gain_them(transcript, tmp_path, capsys):
    options = ["--archive", str(tmp_path / "kept"), "--jobs", "1"]
    cli.main([str(as_released(transcript, "old.json")), "--detail", "titles", *options])
    for detail, is_said in (("labels", True), ("titles", False), ("labels", False)):
        cli.main([str(transcript), "--detail", detail, *options])
        assert ("of an earlier release" in capsys.readouterr().err) == is_said
        assert activities(tmp_path / "kept") == (["", ""] if is_said else ACTIVITIES)
