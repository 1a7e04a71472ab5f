"""Array types, and their lossless form as nested lists in a model file."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

LOG_ZERO = -1e6
"""A finite stand-in for log 0, so that impossible assignments rank by how many factors rule them out."""
LOG_TINY = -745.0
"""The log of the least positive float: what an impossible factor adds to a total log-likelihood."""


def _floats(data: Any) -> Floats:
    array = np.asarray(data)
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ValueError("must hold finite numbers only")
    return np.ascontiguousarray(array, np.float64)


def _ints(data: Any) -> Ints:
    array = np.asarray(data)
    if array.size and array.dtype.kind not in "iu":
        raise ValueError("must hold whole numbers only")
    return np.ascontiguousarray(array, np.int64)


_as_lists = PlainSerializer(lambda array: array.tolist())
StoredFloats: TypeAlias = Annotated[Floats, PlainValidator(_floats), _as_lists]
StoredInts: TypeAlias = Annotated[Ints, PlainValidator(_ints), _as_lists]


def log(probabilities: Floats) -> Floats:
    """The natural logarithm, which is -inf at 0 without a warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def normalised(log_weights: Floats) -> tuple[Floats, Floats]:
    """Weights that sum to 1 along the last axis, and the log of what they summed to."""
    peak = log_weights.max(axis=-1, keepdims=True)
    weights = np.exp(log_weights - peak)
    total = weights.sum(axis=-1, keepdims=True)
    return weights / total, (peak + np.log(total))[..., 0]
