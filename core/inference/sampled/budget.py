"""The computation that one group of unknown cells may take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    configurations: int
    """A group of states with at most this many is enumerated."""
    points: int
    """The size of a lone number's grid. At 0 it is sampled instead."""
    particles: int
    min_ess: float = 0.5
    """If the relative effective sample size reaches this in one pass, there is no tempering."""
    passes: int = 200
    """The most times that a group's particles are evaluated."""
    wide: bool = False
    """Start a group with few numbers wider than its prior, to find explanations that lie far out."""
    final_moves: int = 0
    """If not 0, the particles are finally resampled and moved this often, so that copies diverge."""
