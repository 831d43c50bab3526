"""What can be told from texts alone. A helper process runs this, so it imports nothing of a session."""

from tokenreport.findings.texts.keywords import Passage, find_unmentioned
from tokenreport.findings.texts.similarity import Pair, find_similar


def survey_texts(distinct: list[str], passages: list[Passage]) -> tuple[list[Pair], list[int]]:
    """In one call, so that each text is sent to the helper once."""
    return find_similar(distinct), find_unmentioned(passages)
