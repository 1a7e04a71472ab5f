"""Random numbers addressed by position, so that batches and threads never change a result."""

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _scramble(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def uniforms(seed: int, stream: int, start: int, count: int) -> Floats:
    """Numbers `start` to `start + count` of one stream, each strictly between 0 and 1."""
    key = _scramble(_scramble(np.uint64(seed) + _GOLDEN) + np.uint64(stream) * _GOLDEN)
    out = np.empty(count)
    for i in range(count):
        bits = _scramble(key + np.uint64(start + i) * _GOLDEN)
        out[i] = (np.int64(bits >> np.uint64(12)) + 0.5) * 2.0**-52
    return out


def unit_uniforms(units: Ints, seed: int) -> Floats:
    """A uniform number for each entry of `units`, the same for equal entries."""
    return uniforms(seed, -1, 0, int(units.max(initial=0)) + 1)[units]


def subsample(units: Ints, size: int, seed: int) -> Ints:
    """The indices of about `size` random entries, or of all if they are fewer. Equal entries go together."""
    return np.flatnonzero(unit_uniforms(units, seed) < size / max(len(units), 1))
