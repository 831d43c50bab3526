"""Run `python -m tokenreport.action report|publish|enforce`. Everything else comes from the environment."""

import sys
from argparse import ArgumentParser

from tokenreport.action import runner
from tokenreport.action.publish import publish
from tokenreport.action.report import report
from tokenreport.action.result import FAILED, Result
from tokenreport.support.errors import InputError


def enforce() -> int:
    """Only this step fails on a report, so that a run over budget has been published by then."""
    result = Result.load()
    if result.status:
        runner.annotate("error", result.reason)
    return result.status


def main() -> int:
    steps = {"report": report, "publish": publish, "enforce": enforce}
    parser = ArgumentParser(prog="python -m tokenreport.action", description="One step of the GitHub Action.")
    parser.add_argument("step", choices=steps)
    try:
        return steps[parser.parse_args().step]() or 0
    except InputError as error:
        runner.annotate("error", str(error))
        return FAILED


if __name__ == "__main__":
    sys.exit(main())
