"""A question to a network and its answer, in the user's names and units. Loads no numerical library."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from webbamt.core.base.plain import Plain, expecting
from webbamt.core.graph.report import Arc

Value: TypeAlias = bool | int | float | str
"""A state, a number, an ISO date or time, or "(not applicable)"."""


class Range(Plain):
    """Both ends belong to the range, and either may be left open."""

    min: float | str | None = None
    max: float | str | None = None

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a range needs 'min', 'max' or both")
        return self


def _distinct(items: tuple[Value, ...]) -> tuple[Value, ...]:
    """Without repeats. 1 and true are equal in Python, but name different states."""
    return tuple({(type(item), item): item for item in items}.values())


_DISTINCT = AfterValidator(_distinct)
Finding: TypeAlias = Value | Annotated[tuple[Value, ...], Field(min_length=1), _DISTINCT] | Range
_FINDING = expecting('a state, a list of states, a number, a date, or a range with "min", "max" or both')
_VALUE = expecting("one state, number or date")


class Scenario(Plain):
    evidence: dict[str, Annotated[Finding, _FINDING]] = Field(
        default={}, description="What was observed: a state, a list of states, a value or a range."
    )
    do: dict[str, Annotated[Value, _VALUE]] = Field(
        default={}, description="What is set by intervention: a state or a value."
    )


class Question(Scenario):
    targets: Annotated[tuple[str, ...], _DISTINCT] | None = Field(
        default=None, description="Every node by default."
    )


class StateMarginal(Plain):
    probabilities: dict[str, float]
    error: float = Field(
        default=0.0, description="Sampling noise: the largest standard error of a probability."
    )


class Histogram(Plain):
    """The edges are the same in every answer about a node. The end bins also hold what lies beyond them."""

    edges: tuple[float | str, ...]
    probabilities: tuple[float, ...] = Field(description="They sum to 1 less the share not applicable.")


class NumberMarginal(Plain):
    """The mean, sd and quantiles are of the rows where a value applies, and null if there are none.

    Dates and times are ISO text, with `sd` and `error` in seconds.
    """

    mean: float | str | None
    sd: float | None
    quantiles: dict[str, float | str | None]
    not_applicable: float = 0.0
    histogram: Histogram
    error: float = Field(default=0.0, description="Sampling noise: the standard error of the mean.")


class StateRange(Plain):
    probabilities: dict[str, tuple[float, float]] = Field(description="Each state's lowest and highest.")
    error: float = Field(description="Sampling noise: the largest standard error of an end.")


class NumberRange(Plain):
    mean: tuple[float | str | None, float | str | None] = Field(description="The lowest and the highest.")
    not_applicable: tuple[float, float]
    error: float = Field(description="Sampling noise: the largest standard error of an end of the mean.")


class Answer(Plain):
    method: Literal["exact", "sampled"]
    error: float = Field(
        default=0.0,
        description="Sampling noise: the largest standard error of any probability, or of a mean in units of "
        "its sd. It does not tell how sure the network is.",
    )
    draws: int = Field(default=0, description="How many draws a sampled answer rests on.")
    log_evidence: float = Field(description="How likely the evidence is, under the intervention if any.")
    log_evidence_kind: Literal["probability", "density"]
    log_evidence_error: float = 0.0
    marginals: dict[str, StateMarginal | NumberMarginal]
    ranges: dict[str, StateRange | NumberRange] = Field(
        default={},
        description="Under `do`, for each target that depends on an open direction: its range over the "
        "plausible directions. Its marginal follows the arcs as drawn.",
    )
    unsettled_arcs: tuple[Arc, ...] = Field(
        default=(), description="The open arcs behind the `ranges`. Those at an intervened node come first."
    )
    notes: tuple[str, ...] = ()
