from builders import claude
from pytest import approx
from support import analyse


def what_if(report, text):
    return next((each for each in report.what_ifs if text in each.title), None)


def test_compacting_at_the_best_prompt():
    report = analyse(claude().read("a.py", 140_000).chat(61))
    context = report.requests[1].input_tokens
    price = context * 0.3 + 4000 * 15 + 29_000 * 3.75
    found = what_if(report, "Compacted")
    assert (found.request, found.change_usd) == (2, approx((price - (context - 49_000) * 0.3 * 60) / 1e6, rel=0.001))
    assert report.totals.recoverable_cost_usd == 0


def test_no_compaction_near_the_end():
    assert what_if(analyse(claude().read("a.py", 140_000).chat(10)), "Compacted") is None


def test_the_hour_long_cache_pays_only_with_pauses():
    steady = analyse(claude().chat(3))
    assert what_if(steady, "one-hour").change_usd == approx(steady.totals.cache_write_tokens * 2.25e-6)
    paused = analyse(claude().say().pause(20).prompt().say().pause(20).prompt().say())
    replayed = (20_076 * 6 + (20_012 + 20_044) * 0.3 + 60 * 15) / 1e6
    assert paused.totals.cost_usd + what_if(paused, "one-hour").change_usd == approx(replayed)


def test_another_model_prices_the_same_tokens():
    report, other = (analyse(claude(model=model).chat(3)) for model in ("claude-sonnet-4-5", "claude-opus-5-6"))
    assert report.totals.cost_usd + what_if(report, "claude-opus-5-6").change_usd == approx(other.totals.cost_usd)
