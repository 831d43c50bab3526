"""Find the calls that two files of one session know by different ids."""

from collections import defaultdict
from collections.abc import Hashable

from tokenreport.history.profile import Profile
from tokenreport.privacy.model_names import public_model_name
from tokenreport.schema.rows import RequestRow

_SECONDS_APART = (0, -1, 1)  # two records are not written at once, and their times are kept in whole seconds


class CountedCalls:
    """One session's calls are known by their model, usage and moment. Those of one file are all different."""

    def __init__(self) -> None:
        self._fingerprints: defaultdict[tuple[Hashable, int], list[str]] = defaultdict(list)

    def add(self, profile: Profile, requests: list[int]) -> list[int]:
        """Count those of these requests that repeat no call of an earlier file, and give their indexes."""
        rows, held = profile.view().requests, set(filter(None, profile.fingerprints))
        unmatched: dict[tuple[Hashable, int], int] = {}

        def take_twin(key: tuple[Hashable, int]) -> bool:
            """A call that this file also holds under its own id is not the twin of another."""
            if key not in unmatched:
                unmatched[key] = sum(each not in held for each in self._fingerprints.get(key, ()))
            unmatched[key] -= 1
            return unmatched[key] >= 0

        keys = {index: key for index in requests if profile.inputs[index] and (key := _key(rows[index]))}
        repeats = set[int]()
        for apart in _SECONDS_APART:
            repeats |= {
                index
                for index, (usage, time) in keys.items()
                if index not in repeats and take_twin((usage, time + apart))
            }
        for index in keys.keys() - repeats:
            self._fingerprints[keys[index]].append(rows[index].fingerprint)
        return [index for index in requests if index not in repeats]


def _key(row: RequestRow) -> tuple[Hashable, int] | None:
    usage = row.input_tokens, row.cache_read_tokens, row.cache_write_tokens, row.output_tokens
    return ((public_model_name(row.model), usage), row.time) if row.time else None
