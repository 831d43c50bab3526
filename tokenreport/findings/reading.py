"""What the text alone shows. None of it needs sizes, so it is worked out while the tokens are being counted."""

from tokenreport.actions import describe_calls
from tokenreport.findings.keywords import find_unmentioned
from tokenreport.findings.similarity import find_similar
from tokenreport.model import Block, Request


class Reading:
    def __init__(self, blocks: dict[Block, Request]) -> None:
        self.actions = describe_calls(blocks)
        self.similar = find_similar(blocks)
        self.unmentioned = find_unmentioned(blocks)
