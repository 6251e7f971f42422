"""Answers score tables with the gepa package: one JSON object a line, in and out."""

import json
import random
import sys
from collections.abc import Sequence
from itertools import combinations
from typing import TypedDict

from gepa.core.state import GEPAState, ValsetEvaluation
from gepa.gepa_utils import (
    find_dominator_programs,
    remove_dominated_programs,
    select_program_candidate_from_pareto_front,
)
from gepa.proposer.base import CandidateProposal
from gepa.proposer.merge import sample_and_attempt_merge_programs_by_common_predictors
from gepa.strategies.acceptance import StrictImprovementAcceptance

# A Python set yields the numbers below 8 in order, and larger ones as its hash table has them.
ORDERED_SET_SIZE = 8


class Candidate(TypedDict):
    Parts: list[str]
    Parents: list[int]
    Scores: list[float]


class Table(TypedDict):
    Pool: list[Candidate]
    Before: list[float]
    After: list[float]


class Merge(TypedDict):
    Left: int
    Right: int
    Ancestor: int
    Parts: list[str]


class Answer(TypedDict):
    Front: list[list[int]]
    Pruned: list[list[int]]
    Weights: list[int]
    Accepts: bool
    Merges: list[Merge]


class Spy(random.Random):
    """Keeps the list that a parent is drawn from, and takes the first of any choice."""

    tickets: Sequence[int] = ()

    def choice(self, seq):
        self.tickets = seq
        return seq[0]

    def choices(self, population, weights=None, *, cum_weights=None, k=1):
        return [population[0]]


def components(candidate: Candidate) -> dict[str, str]:
    return {str(i): part for i, part in enumerate(candidate["Parts"])}


def scores(candidate: Candidate) -> ValsetEvaluation:
    return ValsetEvaluation({}, dict(enumerate(candidate["Scores"])))


def merges(state: GEPAState, survivors: list[int]) -> list[Merge]:
    found: list[Merge] = []
    for pair in combinations(sorted(survivors), 2):
        tried: list[tuple[int, int, int]] = []
        while merged := sample_and_attempt_merge_programs_by_common_predictors(
            state.per_program_tracked_scores, Spy(), pair, (tried, []),
            state.program_candidates, state.parent_program_for_candidate, max_attempts=1,
        ):
            parts, left, right, ancestor = merged
            tried.append((left, right, ancestor))
            found.append({"Left": left, "Right": right, "Ancestor": ancestor, "Parts": list(parts.values())})
    return sorted(found, key=lambda m: (m["Right"], m["Left"], m["Ancestor"]))


def answer(table: Table) -> Answer:
    seed, *rest = table["Pool"]
    state = GEPAState(components(seed), scores(seed))
    for candidate in rest:
        state.update_state_with_new_program(candidate["Parents"], components(candidate), scores(candidate), None, 0)
    front, means = state.get_pareto_front_mapping(), state.per_program_tracked_scores
    if len(means) > ORDERED_SET_SIZE:
        front = {case: sorted(leaders) for case, leaders in front.items()}
    spy = Spy()
    select_program_candidate_from_pareto_front(front, means, spy)
    proposal = CandidateProposal({}, [0], subsample_scores_before=table["Before"], subsample_scores_after=table["After"])
    return {
        "Front": [sorted(leaders) for leaders in front.values()],
        "Pruned": [sorted(leaders) for leaders in remove_dominated_programs(front, means).values()],
        "Weights": [spy.tickets.count(i) for i in range(len(means))],
        "Accepts": StrictImprovementAcceptance().should_accept(proposal, state),
        "Merges": merges(state, find_dominator_programs(front, means)),
    }


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))))
