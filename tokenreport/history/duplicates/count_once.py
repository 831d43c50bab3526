"""Decide which profile counts each call that several hold. It goes to the session that had it first."""

from collections.abc import Container, Hashable, Iterator
from itertools import combinations

from tokenreport.history.duplicates.better_copy import Standing, shared_calls
from tokenreport.history.duplicates.same_moment import CountedCalls
from tokenreport.history.duplicates.without_fingerprints import repeated_requests
from tokenreport.history.profile import Profile
from tokenreport.privacy.model_names import public_model_name
from tokenreport.schema.rows import RequestRow
from tokenreport.support.grouping import grouped


def own_requests(profiles: list[Profile]) -> list[list[int]]:
    """Give each profile the indexes of the requests that it counts."""
    if len(profiles) == 1:
        return [list(range(len(profiles[0].fingerprints)))]
    assignment = _Assignment(profiles)
    own: list[list[int]] = [[] for _ in profiles]
    for fullest, *copies in _sessions_in_order(profiles, assignment.identities):
        skipped = {fullest: set[int]()}
        skipped |= {
            index: assignment.provisional(index, fullest) | assignment.covered(index, fullest) for index in copies
        }
        for index, later in combinations(skipped, 2):
            for request, better in assignment.held_better(index, later):
                if request not in skipped[index]:
                    skipped[index].add(request)
                    skipped[later].discard(better)
        for index, skipping in skipped.items():
            own[index] = assignment.take(index, skipping)
        if len(counting := [index for index in skipped if own[index]]) > 1:
            counted = CountedCalls()
            for index in counting:
                own[index] = counted.add(profiles[index], own[index])
    return own


def holds_all_of(holder: Profile, other: Profile) -> bool:
    assignment = _Assignment([holder, other], in_order=True)
    held, rest = assignment.take(0), assignment.take(1, assignment.provisional(1, 0))
    if rest and holder.session_id and holder.session_id == other.session_id:
        counted = CountedCalls()
        counted.add(holder, held)
        rest = counted.add(other, rest)
    return not rest


class _Assignment:
    def __init__(self, profiles: list[Profile], *, in_order: bool = False) -> None:
        self._profiles = profiles
        self.identities = _identities(profiles)
        known = [all(identities) for identities in self.identities]
        self._needs_outlines = not all(known)
        self._repeated = repeated_requests(profiles, known, in_order=in_order) if self._needs_outlines else {}
        self._contested = _in_several(self.identities)
        # The profile and request of each call with an identity, in profiles that share any.
        self._taken: dict[str, tuple[tuple[int, int], ...]] = {}
        self._outlines: set[Hashable] = set()
        self._outlines_of_unknown: set[Hashable] = set()

    def provisional(self, index: int, fuller: int) -> set[int]:
        """Find a copy's stand-ins for calls that a fuller one has: rests of totals, and usage not yet logged."""
        copy, other = self._profiles[index], self._profiles[fuller]
        if not self._tells_all_of(fuller, index):
            return set()
        remainders = copy.remainders if other.remainders or copy.ended <= other.ended else []
        if all(copy.inputs):
            return set(remainders)
        is_metered, knows_all = any(other.inputs), all(other.fingerprints)

        def is_accounted_for(row: RequestRow) -> bool:
            if row.time or row.fingerprint:
                return is_metered and other.started <= (row.time or 0) <= other.ended
            return is_metered or knows_all  # it had no answer yet

        rows = enumerate(copy.view().requests)
        return {*remainders, *(index for index, row in rows if row.estimated and is_accounted_for(row))}

    def covered(self, index: int, fuller: int) -> set[int]:
        """A stated total covers every call before it, even one whose record has since been lost."""
        copy, other = self._profiles[index], self._profiles[fuller]
        is_within = 0 < other.started <= copy.started and copy.ended <= other.ended
        return (
            set(range(len(copy.inputs)))
            if other.remainders and other.is_complete and is_within and self._tells_all_of(fuller, index)
            else set()
        )

    def held_better(self, index: int, other_index: int) -> Iterator[tuple[int, int]]:
        """Yield a copy's requests of which another has a better record, each with that record's index.

        Logged usage beats an estimate. Prices and detail count only among reports, since a transcript has those that
        were asked for.
        """
        copy, other = self._profiles[index], self._profiles[other_index]
        are_reports = copy.origin.is_archive and other.origin.is_archive
        are_apart = 0 < copy.ended < other.started or 0 < other.ended < copy.started  # as runs under one id are
        if (are_reports or copy.estimated_requests) and not are_apart:
            for call in shared_calls(copy, other):
                is_worse = call.standing < Standing() if are_reports else call.standing.usage < 0
                if is_worse and call.other_request not in self._repeated.get(other_index, ()):
                    yield call.request, call.other_request

    def _tells_all_of(self, fuller: int, index: int) -> bool:
        """Tell whether one profile is an uncut log of the other's run. Successive runs can share a session id."""
        copy, other = self._profiles[index], self._profiles[fuller]
        if other.sessions[0].is_partial:
            return False
        if copy.sessions[0].format != other.sessions[0].format or copy.started == other.started != 0:
            return True
        return not set(self.identities[index]).isdisjoint(filter(None, self.identities[fuller]))

    def take(self, index: int, skipping: Container[int] = ()) -> list[int]:
        """Claim whichever of one profile's requests are still free, and give their indexes."""
        identities, taken = self.identities[index], self._taken
        if not (skipping or self._needs_outlines) and self._contested.isdisjoint(identities):
            return list(range(len(identities)))
        repeated = self._repeated.get(index, ())
        free = [
            request
            for request, identity in enumerate(identities)
            if (identity not in taken or all(self._differ((index, request), other) for other in taken[identity]))
            and request not in repeated
            and request not in skipping
        ]
        if self._needs_outlines:
            free = self._take_by_outline(index, free)
        for request in free:
            if identity := identities[request]:
                taken[identity] = (*taken.get(identity, ()), (index, request))
        return free

    def _differ(self, call: tuple[int, int], other_call: tuple[int, int]) -> bool:
        """A relay may give one id to different calls. Their usage, text or time then shows it."""
        (index, request), (other_index, other_request) = call, other_call
        one, other = self._profiles[index], self._profiles[other_index]
        evidence = [(one.inputs[request], other.inputs[other_request])]
        row, other_row = one.sessions[0], other.sessions[0]
        if row.format == other_row.format and not (one.session_id or other.session_id):
            if one.checksums and other.checksums:
                evidence.append((one.checksums[request], other.checksums[other_request]))
            if row.requests == other_row.requests == 1:  # a file for each call
                evidence += [(row.started or 0, other_row.started or 0), (row.output_tokens, other_row.output_tokens)]
        return any(own and others and own != others for own, others in evidence)

    def _take_by_outline(self, index: int, requests: list[int]) -> list[int]:
        """A call with no identity may be history that another session shares. It goes by its time, model and usage."""
        rows, identities = self._profiles[index].view().requests, self.identities[index]
        outlines = {
            request: (row.time, public_model_name(row.model), row.input_tokens, row.cache_read_tokens)
            for request in requests
            if (row := rows[request]).time
        }
        free = [
            request
            for request in requests
            if outlines.get(request) not in (self._outlines_of_unknown if identities[request] else self._outlines)
        ]
        self._outlines.update(outlines[request] for request in free if request in outlines)
        self._outlines_of_unknown.update(
            outlines[request] for request in free if request in outlines and not identities[request]
        )
        return free


def _identities(profiles: list[Profile]) -> list[list[str]]:
    """Return what each request is known by. It is empty in an archive that does not say."""
    # A transcript that is wholly the start of another is an earlier copy of it.
    longest = {
        state: digests[-1]
        for digests in sorted((profile.origin.text_digests for profile in profiles), key=lambda own: (len(own), own))
        for state in digests
    }

    def identities_of(profile: Profile) -> list[str]:
        if not profile.origin.text_digests:
            return profile.fingerprints
        whole = longest[profile.origin.text_digests[-1]].hex()
        return [fingerprint or f"{whole} {index}" for index, fingerprint in enumerate(profile.fingerprints)]

    return list(map(identities_of, profiles))


def _in_several(identities: list[list[str]]) -> set[str]:
    seen: set[str] = set()
    shared: set[str] = set()
    for own in identities:
        shared |= seen.intersection(own)
        seen.update(own)
    return shared


def _sessions_in_order(profiles: list[Profile], identities: list[list[str]]) -> list[list[int]]:
    """Group the copies of each session, the earlier session first. The fullest copy leads, and supersedes the rest."""
    ids = [profile.session_id for profile in profiles]
    by_first_call = {own[0]: id for id, own in zip(ids, identities, strict=True) if id and own[0]}

    def session_of(index: int) -> Hashable:
        first_call = identities[index][0]
        return ids[index] or by_first_call.get(first_call) or first_call or index

    def fullest_first(index: int) -> tuple[int, int, int, int, bool, bool, str]:
        profile = profiles[index]
        logged = len(profile.fingerprints) - len(profile.remainders)
        origin = profile.origin
        return (
            -logged,
            -profile.ended,
            profile.estimated_requests,
            -len(origin.text_digests),
            origin.is_archive,
            not profile.knows_activities,
            origin.path,
        )

    def earliest_first(copies: list[int]) -> tuple[int, bool, int, bool, bool, str]:
        fullest = profiles[copies[0]]
        started = min((profiles[index].started for index in copies if profiles[index].started), default=0)
        # Where two tie, they are one session under two ids, and the one with the newer facts counts.
        staleness = fullest.origin.is_archive, not fullest.knows_activities
        return started, not all(identities[copies[0]]), len(fullest.fingerprints), *staleness, fullest.origin.path

    def in_order(copies: list[int]) -> list[int]:
        """A later copy with a stated total leads even a fuller one, since that total covers what it has lost."""
        copies.sort(key=fullest_first)
        latest = max(copies, key=lambda index: profiles[index].ended)
        return sorted(copies, key=lambda index: index != latest) if profiles[latest].remainders else copies

    sessions = [in_order(own) if own[1:] else own for own in grouped(range(len(profiles)), session_of).values()]
    return sorted(sessions, key=earliest_first)
