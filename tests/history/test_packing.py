"""A profile comes back from its packed form as it was."""

import json

import pytest
from builders import claude, random_session
from support import analyse

from tokenreport.report.packing import compressed, pack, packed_json, primer, unpack

WINDOW = 32_768


@pytest.mark.parametrize("seed", range(5))
def test_a_session_with_every_kind_of_request(seed):
    report = analyse(random_session(seed), detail="excerpts")
    assert unpack(pack(report)) == report


def test_requests_with_no_time_or_price_among_others():
    report = analyse(claude().chat(5))
    report.requests[2].time = report.requests[0].time = report.requests[3].largest_added = None
    report.requests[1].costs, report.requests[1].cost_usd = [], None
    assert unpack(pack(report)) == report


def test_only_figures_that_follow_from_others_are_left_out():
    report = analyse(claude().chat(3))
    report.requests[1].cost_usd, report.requests[2].input_tokens = 1.0, 1
    requests = json.loads(packed_json(report))["requests"]
    assert requests["cost_usd"][:2] == [True, 1.0] and requests["input_tokens"] == [True, True, 1]
    assert unpack(pack(report)) == report


def test_the_primers_are_within_reach():
    """The markup's lines are found by number too, so it only has to fit a browser's one stored block."""
    assert 10_000 < len(primer("profile")) < WINDOW and 10_000 < len(primer("markup")) < 2 * WINDOW


def without_column(name, replacement=None):
    packed = json.loads(packed_json(analyse(claude().chat(3).say())))
    del packed["requests"][name]
    packed["requests"] |= replacement or {}
    return compressed(json.dumps(packed).encode(), "profile")


def test_a_column_that_an_earlier_release_lacked_takes_its_default():
    first, second, *_ = unpack(without_column("pushed_to", {"of_a_later_release": []})).requests
    assert first.pushed_to == [] and first.pushed_to is not second.pushed_to
    assert {row.effort for row in unpack(without_column("effort")).requests} == {""}


@pytest.mark.parametrize(("name", "values"), [("model", None), ("model", ["one"]), ("effort", [1, 2, 3, 4])])
def test_a_missing_short_or_mistyped_column_is_an_error(name, values):
    with pytest.raises(ValueError):
        unpack(without_column(name, values and {name: values}))
