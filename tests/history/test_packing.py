"""A profile comes back from its packed form as it was."""

import pytest
from builders import claude, random_session
from support import analyse

from tokenreport.report.packing import pack, primer, unpack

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


@pytest.mark.parametrize("kind", ["profile", "markup"])
def test_all_of_a_primer_is_within_the_compressors_reach(kind):
    assert 10_000 < len(primer(kind)) < WINDOW
