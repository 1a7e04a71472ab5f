"""Sequential Monte Carlo with tempering (Del Moral, Doucet and Jasra 2006), for all groups of a batch.

Particles are the standard normal noise behind a forward pass, so one kind of move serves states, numbers,
point masses and formulas alike. The likelihood is raised to an exponent that goes from 0 to 1 as fast as the
effective sample size (ESS) allows: mild evidence takes one pass, which is likelihood weighting.
"""

import math

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.base.randomness import uniforms
from webbamt.core.distributions import normal
from webbamt.core.inference.sampled.budget import Budget
from webbamt.core.inference.sampled.particles import GroupBatch, WeightedParticles

_MAX_MOVES = 8
"""The most MCMC moves in a stage. Larger groups mix more slowly and get more, up to this."""
_USUAL_STAGES = 8
"""The stages among which a budget of passes is divided."""
_MAX_WIDENED = 4
"""With more numbers in a group, widening would cost too much of the ESS."""
_TARGET_ESS = 0.5
"""The relative ESS that each increase of the exponent aims at: the usual half."""
_WIDENING = 2.4
"""Each of n widened numbers has 1 + this / n times its prior spread, so the loss of ESS is bounded."""
_BISECTIONS = 7
"""Steps of the search for the next exponent, which they find within about 15%."""
_DIFFERENCE_SHARE = 1 / 3
"""The share of proposals that are differential evolution moves."""
_STRIDES = (0.3, 1.7)
"""The least stride of such a move and its range, over √dimension. Random lengths need no adaptation."""
_MIN_STEP = 0.05
"""Crank-Nicolson steps range from this to 1, which is a fresh draw from the prior."""
_FEWEST_MOVED = 1.5
"""A Crank-Nicolson move changes, on average, from this many cells to all of them."""


def smc(batch: GroupBatch, budget: Budget) -> WeightedParticles:
    """The weighted particles of each group, and its log evidence."""
    starts, keys, count, particles = batch.starts, batch.keys, len(batch.rows), budget.particles
    noise, active = _latin_hypercube(starts, keys, particles), np.ones(count, bool)
    values, proposed_noise, proposed_values = np.zeros_like(noise), noise.copy(), np.zeros_like(noise)
    widths = _widths(batch)[:, None] if budget.wide else np.ones((1, 1))
    by_inverse_cdf = set(batch.nodes[np.flatnonzero(widths > 1)].tolist())

    def weigh(noise: Floats, values: Floats, groups: Bools) -> Floats:
        """The log weights. Noise ξ widened by w adds log(w · φ(wξ) / φ(ξ)), tempered like evidence."""
        if not by_inverse_cdf:
            return batch.forward(noise, values, groups)
        ratios = np.add.reduceat(np.log(widths) - 0.5 * (widths**2 - 1) * noise**2, starts[:-1])
        return np.add(ratios, batch.forward(widths * noise, values, groups, by_inverse_cdf))

    log_weights = weigh(noise, values, active)
    exponents, log_evidence, weights = np.zeros(count), np.zeros(count), np.empty_like(log_weights)
    moves = np.minimum(2 + np.diff(starts) // 2, np.clip(budget.passes // _USUAL_STAGES, 1, _MAX_MOVES))

    passes = np.ones(count, np.int64)

    def resample_move(groups: Bools, times: Ints, stage: int) -> None:
        chosen = np.flatnonzero(groups)
        _resample(
            starts,
            chosen,
            systematic_resample(weights[chosen], keys[chosen], -stage - 1, particles),
            noise,
            values,
            log_weights,
        )
        weights[chosen] = 1 / particles
        for move in range(times[chosen].max()):
            moving, stream = groups & (times > move), 1 + 2 * (stage * 64 + move)
            chosen = np.flatnonzero(moving)
            thresholds = _propose(starts, keys, chosen, stream, noise, proposed_noise)
            proposed_log_weights = weigh(proposed_noise, proposed_values, moving)
            accepted = (
                exponents[chosen, None] * (proposed_log_weights[chosen] - log_weights[chosen]) > thresholds
            )
            _accept(starts, chosen, accepted, proposed_noise, noise, proposed_values, values)
            log_weights[chosen] = np.where(accepted, proposed_log_weights[chosen], log_weights[chosen])

    for stage in range(budget.passes):
        shares = np.where(passes + moves > budget.passes, 0.0, _TARGET_ESS if stage else budget.min_ess)
        _raise_exponents(np.flatnonzero(active), log_weights, shares, exponents, weights, log_evidence)
        active = exponents < 1
        passes += active * moves
        if not active.any():
            break
        resample_move(active, moves, stage)
    if budget.final_moves:
        resample_move(~active, np.full(count, budget.final_moves), budget.passes)
    return WeightedParticles(batch, values, weights, log_evidence, int(passes.max()))


def _widths(batch: GroupBatch) -> Floats:
    """For each cell. Every widened number costs effective particles, so more numbers are widened less."""
    row_batch = batch.row_batch
    free = [
        not c.categorical and n not in row_batch.restrictions and n not in row_batch.solved
        for n, c in enumerate(row_batch.network.schema)
    ]
    numeric = np.array(free)[batch.nodes]
    numbers = np.bincount(batch.owners, numeric)[batch.owners]
    return np.where(numeric & (numbers <= _MAX_WIDENED), 1 + _WIDENING / np.maximum(numbers, 2), 1.0)


@kernel
def _shuffle(items: Ints, u: Floats) -> None:
    for k in range(1, len(items)):
        other = int(u[k] * (k + 1))
        items[k], items[other] = items[other], items[k]


@kernel
def systematic_resample(weights: Floats, keys: Ints, stream: int, count: int) -> Ints:
    """[group, draw]: particles chosen by systematic resampling, in a random order."""
    out = np.empty((len(weights), count), np.int64)
    for group in range(len(weights)):
        u = uniforms(keys[group], stream, 0, count)
        k, reached = 0, weights[group, 0]
        for draw in range(count):
            while reached < (draw + u[0]) / count * (1 - 1e-12) and k < weights.shape[1] - 1:
                k += 1
                reached += weights[group, k]
            out[group, draw] = k
        _shuffle(out[group], u)
    return out


@kernel
def _latin_hypercube(starts: Ints, keys: Ints, particles: int) -> Floats:
    """Normal noise on a Latin hypercube: each cell has one particle in each equally likely stratum."""
    noise, strata = np.empty((starts[-1], particles)), np.arange(particles)
    for group in range(len(keys)):
        for k in range(particles):
            strata[k] = k
        for cell in range(starts[group], starts[group + 1]):
            u = uniforms(keys[group], 0, 2 * particles * (cell - starts[group]), 2 * particles)
            _shuffle(strata, u)
            for k in range(particles):
                noise[cell, k] = normal.quantile((strata[k] + u[particles + k]) / particles)
    return noise


@kernel
def _weigh(log_weights: Floats, increment: float, weights: Floats) -> tuple[float, float]:
    """Set weights ∝ exp(increment · log weight). Returns the relative ESS, and the log mean weight."""
    peak, total, squares = -math.inf, 0.0, 0.0
    for log_weight in log_weights:
        peak = max(peak, log_weight)
    for k in range(len(log_weights)):
        weights[k] = math.exp(increment * (log_weights[k] - peak))
        total += weights[k]
        squares += weights[k] ** 2
    for k in range(len(log_weights)):
        weights[k] /= total
    return total**2 / (squares * len(log_weights)), increment * peak + math.log(total / len(log_weights))


@kernel
def _raise_exponents(
    groups: Ints, log_weights: Floats, min_ess: Floats, exponents: Floats, weights: Floats, evidence: Floats
) -> None:
    """Raise each exponent to 1 if that leaves `min_ess`, or else as far as leaves the target ESS."""
    for group in groups:
        high = 1 - exponents[group]
        share, gain = _weigh(log_weights[group], high, weights[group])
        if share >= min_ess[group]:
            exponents[group] = 1.0
        else:
            low = high * 1e-8
            for _ in range(_BISECTIONS):
                increment = math.sqrt(low * high)
                share, gain = _weigh(log_weights[group], increment, weights[group])
                low, high = (increment, high) if share >= _TARGET_ESS else (low, increment)
            exponents[group] += increment
        evidence[group] += gain


@kernel
def _reorder(items: Floats, picks: Ints, spare: Floats) -> None:
    for k in range(len(picks)):
        spare[k] = items[picks[k]]
    for k in range(len(picks)):
        items[k] = spare[k]


@kernel
def _resample(
    starts: Ints, groups: Ints, picks: Ints, noise: Floats, values: Floats, log_weights: Floats
) -> None:
    spare = np.empty(picks.shape[1])
    for i in range(len(groups)):
        _reorder(log_weights[groups[i]], picks[i], spare)
        for cell in range(starts[groups[i]], starts[groups[i] + 1]):
            _reorder(noise[cell], picks[i], spare)
            _reorder(values[cell], picks[i], spare)


@kernel
def _propose(starts: Ints, keys: Ints, groups: Ints, stream: int, noise: Floats, proposed: Floats) -> Floats:
    """Propose Metropolis moves, and return the gain in tempered log weight that each needs for acceptance.

    Some follow the difference of two other particles (ter Braak 2006), which finds ridges. The others move
    few or many cells by Crank-Nicolson steps (Cotter et al. 2013), which keep the prior and find modes.
    """
    particles = noise.shape[1]
    thresholds = np.empty((len(groups), particles))
    for i in range(len(groups)):
        first, size = starts[groups[i]], starts[groups[i] + 1] - starts[groups[i]]
        all_draws = uniforms(keys[groups[i]], stream, 0, particles * (5 + size))
        for k in range(particles):
            u = all_draws[k * (5 + size) :]
            threshold = math.log(u[0])
            one = (k + 1 + int(u[3] * (particles - 1))) % particles
            other = (k + 1 + int(u[4] * (particles - 1))) % particles
            stride = (_STRIDES[0] + _STRIDES[1] * u[2]) / math.sqrt(size)
            step = min(1.0, _MIN_STEP + 2 * u[2] ** 2)
            share = min(1.0, _FEWEST_MOVED / size) ** u[3]
            for j in range(size):
                old = new = noise[first + j, k]
                chance = u[5 + j] / share
                if u[1] < _DIFFERENCE_SHARE:
                    new += stride * (noise[first + j, one] - noise[first + j, other])
                    threshold += 0.5 * (new * new - old * old)
                elif chance < 1:
                    new = math.sqrt(1 - step * step) * old + step * normal.quantile(chance)
                proposed[first + j, k] = new
            thresholds[i, k] = threshold
    return thresholds


@kernel
def _accept(
    starts: Ints,
    groups: Ints,
    accepted: Bools,
    new_noise: Floats,
    noise: Floats,
    new_values: Floats,
    values: Floats,
) -> None:
    for i in range(len(groups)):
        for cell in range(starts[groups[i]], starts[groups[i] + 1]):
            for k in range(accepted.shape[1]):
                if accepted[i, k]:
                    noise[cell, k], values[cell, k] = new_noise[cell, k], new_values[cell, k]
