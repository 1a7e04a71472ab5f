"""The risk of each attack: its success on the network's samples, beyond its success on two controls.

The network has seen everyone, so no person can serve as its control. The targets are instead the people whom
the half network never saw, and they are attacked with three kinds of release:

- the network's samples, for the main attack;
- the half network's. Having learned from fewer rows it is a little worse, so this control overstates a risk;
- real rows of other people, which no network can better, so this control understates it.

A risk is thus low only if it is low against the first control, and high only if it is high against both.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias, get_args

import numpy as np

from webbamt.core.analysis.quality.attacks import Attacker, Release, Tally
from webbamt.core.analysis.quality.matching import NOBODY
from webbamt.core.analysis.quality.results import AttackName, SafetyLevel
from webbamt.core.base.arrays import Floats

ATTEMPTS = 4000
"""Of each attack on each kind of release, for a standard error of about 0.01."""
MORE_ROUNDS = 4
"""An attack that more attempts could show to be harmless is made so many times again, on new samples."""
MAX_RELEASES = 10
"""A small table's attempts are spread over up to so many samples, so that no one sample decides."""
MAX_RISK, MIN_GAIN = 0.1, 0.01
"""A risk is low below the first. A gain in the rate of success below the second counts only for copies."""
Z = 1.96
"""The standard errors on either side of a 95% interval."""

Sampler: TypeAlias = Callable[[int, int], Floats]
"""Draws so many rows from a seed, in the columns and codes of the attacked table."""
_Attack: TypeAlias = Callable[[Release, int, np.random.Generator], Tally]


class Excess(NamedTuple):
    """The rates of success of a main and a control attack, and the standard error of their difference."""

    rate: float
    control: float
    error: float

    @classmethod
    def of(cls, main: Tally, control: Tally) -> "Excess":
        """From the same attempts on the same people, each of whom is one observation.

        Four successes' worth of variance is added, as in Wilson's interval, so that none is no proof of none.
        """
        total, gaps = main.attempts.sum(), main.successes - control.successes
        residuals = gaps - main.attempts * gaps.sum() / total
        unit = max(total / len(gaps), 1)
        rate, chance = (min(float(side.successes.sum() / total), 1) for side in (main, control))
        return cls(rate, chance, math.sqrt(residuals @ residuals + 4 * unit**2) / total)

    def gain(self, errors: float = 0) -> float:
        return self.rate - self.control + errors * self.error

    def risk(self, errors: float = 0) -> float:
        """(rate - control) / (1 - control), moved by so many standard errors."""
        return min(max(self.gain(errors) / max(1 - self.control, MIN_GAIN), 0), 1)

    @property
    def surely_low(self) -> bool:
        return self.risk(Z) < MAX_RISK or self.gain(Z) < MIN_GAIN

    def high(self, errors: float, least: float) -> bool:
        """An attack that seldom succeeds by chance is also a danger if it succeeds twice as often."""
        return self.gain(errors) > least and (
            self.risk(errors) > MAX_RISK or self.gain(errors) > self.control
        )


class Outcome(NamedTuple):
    """Of one attack, against the half network and, if that can be done, against real rows."""

    attack: AttackName
    half: Excess
    real: Excess | None

    @property
    def controls(self) -> list[Excess]:
        return [self.half, self.real] if self.real else [self.half]

    @property
    def level(self) -> SafetyLevel:
        if all(excess.high(-Z, 0 if self.attack == "copies" else MIN_GAIN) for excess in self.controls):
            return "unsafe"
        suspect = all(excess.high(0, MIN_GAIN) for excess in self.controls)
        return "safe" if self.half.surely_low and not suspect else "unclear"

    def needs_attempts(self, targets: int) -> bool:
        """Whether it is unclear, but safe with a rate one error lower and the least error of these people."""
        rate, control, error = self.half
        sharpened = self._replace(half=Excess(rate - error, control, 2 / targets))
        return self.level == "unclear" and sharpened.level == "safe"


def attack_outcomes(
    attacker: Attacker, network: Sampler, half: Sampler, rows: int, seed: int
) -> list[Outcome]:
    """Every release has so many `rows`, which the table must have too."""
    table, count = attacker.table, min(math.ceil(ATTEMPTS / rows), MAX_RELEASES)

    @cache
    def releases(round: int) -> list[list[Release]]:
        """The network's, the half network's and the real ones."""
        others = table.take(np.random.default_rng([seed, round]).choice(table.rows, rows, replace=False))
        drawn = (_releases(draw(count * rows, seed + round), count) for draw in (network, half))
        return [*drawn, [Release(others.cells, others.people)] * count]

    @cache
    def tally(name: AttackName, side: int, round: int) -> Floats:
        attack: _Attack = getattr(attacker, name)
        random = np.random.default_rng([seed, round])  # The same attempts on every side.
        return np.asarray(
            np.sum([attack(each, ATTEMPTS // count, random) for each in releases(round)[side]], axis=0)
        )

    def outcome(name: AttackName, rounds: int) -> Outcome:
        def total(side: int) -> Tally:
            return Tally(*np.sum([tally(name, side, round) for round in range(rounds)], axis=0))

        # A predicate that fits just one of the real rows cannot fit another person.
        beyond_real = None if name == "singling_out" else Excess.of(total(0), total(2))
        return Outcome(name, Excess.of(total(0), total(1)), beyond_real)

    needing_two = ("linking", "inference")
    names = [name for name in get_args(AttackName) if len(table.schema) > 1 or name not in needing_two]
    first = (outcome(name, 1) for name in names)
    return [
        outcome(found.attack, 1 + MORE_ROUNDS) if found.needs_attempts(len(attacker.targets)) else found
        for found in first
    ]


def _releases(cells: Floats, count: int) -> list[Release]:
    parts = np.split(cells, count, axis=1)
    return [Release(np.ascontiguousarray(part), np.full(part.shape[1], NOBODY)) for part in parts]
