"""The queries that `auto` chooses among, and the score by which it chooses."""

import json
import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from tablellm.grounding.schema import Grounding
from tablellm.grounding.words import Word
from tablellm.sql.extract import extract_sql
from tablellm.strategies.checks import Problem, find_problems, loose_words
from tablellm.strategies.loose_words import names_a_thing
from tablellm.strategies.run import Attempt, Run
from tablellm.strategies.stages.bind import ModelCalls
from tablellm.strategies.stages.options import options
from tablellm.strategies.stages.vote import same_values

WEIGHTS_FILE = Path(__file__).with_name("ranking.json")  # written by eval/fit_ranking.py
_FAINTEST = -6.0  # below this, one log-probability says no more than another

# The model's first reply; another of its replies; a reply less what was not asked for; code's own queries, best first.
Origin = Literal["first reply", "reply", "trimmed", "first draft", "draft"]


@dataclass
class Candidate:
    written: str
    attempt: Attempt | None  # None if the reply holds no query
    problems: list[Problem]
    logprob: float | None  # None unless the model wrote it
    origins: set[Origin]
    loose: list[Word]  # the question's words that it leaves unexplained
    result_key: Hashable = None  # equal for equal results, and None without values

    @property
    def ran(self) -> bool:
        return bool(self.attempt and self.attempt.result)

    @property
    def holds(self) -> bool:
        return self.result_key is not None and not self.problems

    @property
    def is_faulty(self) -> bool:
        return any(problem.is_firm for problem in self.problems)

    @property
    def soundness(self) -> tuple[bool, bool, int]:
        """All that decides among a strong model's queries."""
        faults = sum(problem.is_firm for problem in self.problems) + (self.result_key is None)
        return self.attempt is not None, self.ran, -faults


@dataclass
class Pool:
    run: Run
    grounding: Grounding
    calls: ModelCalls | None = None  # resolves a strong model's llm_map
    candidates: list[Candidate] = field(default_factory=list)

    def add(self, text: str, origin: Origin, logprob: float | None = None) -> Candidate:
        """Run and check a query, unless it is here already."""
        sql = extract_sql(text)
        written = sql or text
        if known := next((each for each in self.candidates if each.written == written), None):
            known.origins.add(origin)
            return known
        resolve, repairs = self.calls.resolve if self.calls else None, options(self.run, "auto")["repairs"]
        attempt = self.run.execute(sql, resolve=resolve, repairs=repairs) if sql else None
        loose = loose_words(self.grounding, attempt.sql) if attempt else []
        candidate = Candidate(written, attempt, [], logprob, {origin}, loose)
        if attempt and attempt.result:
            candidate.problems = find_problems(self.grounding, attempt.sql, attempt.result)
            candidate.result_key = same_values(attempt.result.rows) if attempt.result.has_values else None
        if candidate.problems:
            self.run.step("check", " ".join(problem.text for problem in candidate.problems))
        self.candidates.append(candidate)
        return candidate

    def ranked(self) -> list[Candidate]:
        """Those that ran, the best first. No score makes up for a firm problem."""
        features = [(each, self.features(each)) for each in self.candidates if each.ran]
        features.sort(key=lambda pair: (pair[0].is_faulty, -weigh(pair[1])))
        if features:
            listed = [
                {"sql": each.attempt.sql, "features": own, "holds": each.holds, "faulty": each.is_faulty}
                for each, own in features
                if each.attempt
            ]
            self.run.step("rank", f"chose {features[0][0].written} of {len(features)}", candidates=listed)
        return [each for each, _ in features]

    def score(self, candidate: Candidate) -> float:
        """For the default model, about the log-odds that it is right."""
        return weigh(self.features(candidate))

    def features(self, candidate: Candidate) -> dict[str, float]:
        key = candidate.result_key
        agreeing = [each for each in self.candidates if each is candidate or (key and each.result_key == key)]
        rivals = [each for each in self.candidates if each.result_key and each.result_key != key]
        origins = {origin for each in agreeing for origin in each.origins}
        things = sum(names_a_thing(word, self.grounding.question) for word in candidate.loose)
        return {
            "bias": 1.0,
            "likelihood": _mass(agreeing),
            "rivals' likelihood": math.exp(_mass(rivals)),
            **{f"agrees with {origin}": 1.0 for origin in sorted(origins - {"reply", "draft"})},
            "no values": float(key is None),
            "loose things": min(things, 3),
            "other loose words": min(len(candidate.loose) - things, 3),
            **{problem.kind: 1.0 for problem in candidate.problems},
        }


def _mass(candidates: list[Candidate]) -> float:
    """The log of the model's summed probability for them."""
    return math.log(math.exp(_FAINTEST) + sum(math.exp(c.logprob) for c in candidates if c.logprob is not None))


def weigh(features: dict[str, float]) -> float:
    return sum(_weights().get(name, 0.0) * value for name, value in features.items())


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))
