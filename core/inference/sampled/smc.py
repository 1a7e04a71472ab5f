"""Sequential Monte Carlo with tempering (Del Moral, Doucet and Jasra 2006), for all groups of a patch.

Particles are the standard normal noise behind a forward pass, so one kind of move serves states, numbers,
point masses and formulas alike. The evidence is raised to a power that climbs from 0 to 1 as fast as the
weights allow: mild evidence takes one pass, which is likelihood weighting.
"""

import math

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.base.randomness import uniforms
from webbamt.core.distributions import normal
from webbamt.core.inference.sampled.effort import Effort
from webbamt.core.inference.sampled.patch import Cloud, Patch

_MOST_MOVES = 8
_USUAL_STAGES = 8
_WIDENED = 4
_KEPT = 0.5
"""The share of the particles that stays effective at each rise of the power."""


def temper(patch: Patch, effort: Effort) -> Cloud:
    starts, keys, count, particles = patch.starts, patch.keys, len(patch.rows), effort.particles
    noise, active = _spread_out(starts, keys, particles), np.ones(count, bool)
    values, offered_noise, offered_values = np.zeros_like(noise), noise.copy(), np.zeros_like(noise)
    widths = _widths(patch)[:, None] if effort.wide else np.ones((1, 1))
    rising = set(patch.nodes[np.flatnonzero(widths > 1)].tolist())

    def fit(noise: Floats, values: Floats, groups: Bools) -> Floats:
        """The log weights. Noise ξ widened by w adds log(w · φ(wξ) / φ(ξ)), tempered like evidence."""
        if not rising:
            return patch.forward(noise, values, groups)
        ratios = np.add.reduceat(np.log(widths) - 0.5 * (widths**2 - 1) * noise**2, starts[:-1])
        return np.add(ratios, patch.forward(widths * noise, values, groups, rising))

    fits = fit(noise, values, active)
    powers, log_evidence, weights = np.zeros(count), np.zeros(count), np.empty_like(fits)
    moves = np.minimum(2 + np.diff(starts) // 2, np.clip(effort.passes // _USUAL_STAGES, 1, _MOST_MOVES))

    passes = np.ones(count, np.int64)

    def refresh(groups: Bools, times: Ints, stage: int) -> None:
        chosen = np.flatnonzero(groups)
        _resample(
            starts, chosen, pick(weights[chosen], keys[chosen], -stage - 1, particles), noise, values, fits
        )
        weights[chosen] = 1 / particles
        for move in range(times[chosen].max()):
            moving, stream = groups & (times > move), 1 + 2 * (stage * 64 + move)
            chosen = np.flatnonzero(moving)
            thresholds = _offer(starts, keys, chosen, stream, noise, offered_noise)
            offered_fits = fit(offered_noise, offered_values, moving)
            accepted = powers[chosen, None] * (offered_fits[chosen] - fits[chosen]) > thresholds
            _accept(starts, chosen, accepted, offered_noise, noise, offered_values, values)
            fits[chosen] = np.where(accepted, offered_fits[chosen], fits[chosen])

    for stage in range(effort.passes):
        shares = np.where(passes + moves > effort.passes, 0.0, _KEPT if stage else effort.enough)
        _climb(np.flatnonzero(active), fits, shares, powers, weights, log_evidence)
        active = powers < 1
        passes += active * moves
        if not active.any():
            break
        refresh(active, moves, stage)
    if effort.extra_moves:
        refresh(~active, np.full(count, effort.extra_moves), effort.passes)
    return Cloud(patch, values, weights, log_evidence, int(passes.max()))


def _widths(patch: Patch) -> Floats:
    """For each cell. Every widened number costs effective particles, so more numbers are widened less."""
    batch = patch.batch
    free = [
        not c.categorical and n not in batch.limits and n not in batch.solved
        for n, c in enumerate(batch.network.schema)
    ]
    numeric = np.array(free)[patch.nodes]
    numbers = np.bincount(patch.owners, numeric)[patch.owners]
    return np.where(numeric & (numbers <= _WIDENED), 1 + 2.4 / np.maximum(numbers, 2), 1.0)


@kernel
def _shuffle(items: Ints, lots: Floats) -> None:
    for k in range(1, len(items)):
        other = int(lots[k] * (k + 1))
        items[k], items[other] = items[other], items[k]


@kernel
def pick(weights: Floats, keys: Ints, stream: int, count: int) -> Ints:
    """[group, draw]: particles chosen by systematic resampling, in a random order."""
    out = np.empty((len(weights), count), np.int64)
    for group in range(len(weights)):
        lots = uniforms(keys[group], stream, 0, count)
        k, reached = 0, weights[group, 0]
        for draw in range(count):
            while reached < (draw + lots[0]) / count * (1 - 1e-12) and k < weights.shape[1] - 1:
                k += 1
                reached += weights[group, k]
            out[group, draw] = k
        _shuffle(out[group], lots)
    return out


@kernel
def _spread_out(starts: Ints, keys: Ints, particles: int) -> Floats:
    """Normal noise on a Latin hypercube: each cell has one particle in each equally likely stratum."""
    noise, strata = np.empty((starts[-1], particles)), np.arange(particles)
    for group in range(len(keys)):
        for k in range(particles):
            strata[k] = k
        for cell in range(starts[group], starts[group + 1]):
            lots = uniforms(keys[group], 0, 2 * particles * (cell - starts[group]), 2 * particles)
            _shuffle(strata, lots)
            for k in range(particles):
                noise[cell, k] = normal.quantile((strata[k] + lots[particles + k]) / particles)
    return noise


@kernel
def _weigh(fits: Floats, rise: float, weights: Floats) -> tuple[float, float]:
    """Set weights ∝ exp(rise · fit). Returns the effective share (Σw)² / nΣw², and the log mean weight."""
    peak, total, squares = -math.inf, 0.0, 0.0
    for fit in fits:
        peak = max(peak, fit)
    for k in range(len(fits)):
        weights[k] = math.exp(rise * (fits[k] - peak))
        total += weights[k]
        squares += weights[k] ** 2
    for k in range(len(fits)):
        weights[k] /= total
    return total**2 / (squares * len(fits)), rise * peak + math.log(total / len(fits))


@kernel
def _climb(
    groups: Ints, fits: Floats, enough: Floats, powers: Floats, weights: Floats, evidence: Floats
) -> None:
    """Raise each power to 1 if that leaves enough, or else by as much as keeps about half effective."""
    for group in groups:
        high = 1 - powers[group]
        share, gain = _weigh(fits[group], high, weights[group])
        if share >= enough[group]:
            powers[group] = 1.0
        else:
            low = high * 1e-8
            for _ in range(7):
                rise = math.sqrt(low * high)
                share, gain = _weigh(fits[group], rise, weights[group])
                low, high = (rise, high) if share >= _KEPT else (low, rise)
            powers[group] += rise
        evidence[group] += gain


@kernel
def _reorder(items: Floats, picks: Ints, spare: Floats) -> None:
    for k in range(len(picks)):
        spare[k] = items[picks[k]]
    for k in range(len(picks)):
        items[k] = spare[k]


@kernel
def _resample(starts: Ints, groups: Ints, picks: Ints, noise: Floats, values: Floats, fits: Floats) -> None:
    spare = np.empty(picks.shape[1])
    for i in range(len(groups)):
        _reorder(fits[groups[i]], picks[i], spare)
        for cell in range(starts[groups[i]], starts[groups[i] + 1]):
            _reorder(noise[cell], picks[i], spare)
            _reorder(values[cell], picks[i], spare)


@kernel
def _offer(starts: Ints, keys: Ints, groups: Ints, stream: int, noise: Floats, offered: Floats) -> Floats:
    """Propose moves, and return the gain in tempered fit that each needs to be accepted.

    A third follow the difference of two other particles (ter Braak 2006), which finds ridges. The others move
    few or many cells by Crank-Nicolson steps (Cotter et al. 2013), which keep the prior and find modes.
    """
    particles = noise.shape[1]
    thresholds = np.empty((len(groups), particles))
    for i in range(len(groups)):
        first, size = starts[groups[i]], starts[groups[i] + 1] - starts[groups[i]]
        all_lots = uniforms(keys[groups[i]], stream, 0, particles * (5 + size))
        for k in range(particles):
            lots = all_lots[k * (5 + size) :]
            threshold = math.log(lots[0])
            one = (k + 1 + int(lots[3] * (particles - 1))) % particles
            other = (k + 1 + int(lots[4] * (particles - 1))) % particles
            stride, step = (0.3 + 1.7 * lots[2]) / math.sqrt(size), min(1.0, 0.05 + 2 * lots[2] ** 2)
            share = min(1.0, 1.5 / size) ** lots[3]
            for j in range(size):
                old = new = noise[first + j, k]
                chance = lots[5 + j] / share
                if lots[1] < 1 / 3:
                    new += stride * (noise[first + j, one] - noise[first + j, other])
                    threshold += 0.5 * (new * new - old * old)
                elif chance < 1:
                    new = math.sqrt(1 - step * step) * old + step * normal.quantile(chance)
                offered[first + j, k] = new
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
