"""What a quality report and a comparison hold. Importing this loads no numerical library."""

from typing import Literal

from pydantic import Field

from webbamt.core.base.plain import Plain
from webbamt.core.graph.report import Arc


class Likelihood(Plain):
    per_row: float | None = Field(
        description="The mean log probability of the held-out rows that are possible; higher is better."
    )
    rows: int = Field(description="The held-out rows that were scored.")
    impossible_rows: int = Field(description="Those of probability zero, which `per_row` leaves out.")


class ColumnFit(Plain):
    """One column's held-out cells against its synthetic ones.

    A categorical column has the share of each of `states`. Any other has the quantile at each of `levels`,
    a datetime in seconds. Shares and quantiles leave blanks out, and are empty if all cells are blank.
    """

    name: str
    kind: Literal["categorical", "numeric", "datetime"]
    states: tuple[str, ...] = ()
    levels: tuple[float, ...] = ()
    real: tuple[float, ...]
    synthetic: tuple[float, ...]
    real_blank: float = Field(description="The share of blanks among the held-out cells.")
    synthetic_blank: float
    distance: float = Field(description="Jensen–Shannon distance, from 0 (the same) to 1 (no overlap).")


class Associations(Plain):
    """How strongly each pair of `columns` goes together, from 0 to 1, as symmetric matrices."""

    columns: tuple[str, ...] = Field(description="In a wide table, only the most strongly associated.")
    real: tuple[tuple[float, ...], ...]
    synthetic: tuple[tuple[float, ...], ...]


class Quality(Plain):
    """The figures of one way of learning. A figure is null where there are too few rows or columns."""

    likelihood: Likelihood
    detection: float | None = Field(
        description="AUC of boosted trees that tell synthetic from held-out rows. 0.5 is ideal, 1 the worst."
    )
    closeness: float = Field(
        description="How often a synthetic row's nearest real row is a training one, not a held-out one. "
        "0.5 is ideal; a model that copies its rows nears 1."
    )
    copied_rows: int = Field(description="Synthetic rows that equal a training row.")
    mean_distance: float = Field(description="The mean of the columns' Jensen–Shannon distances.")
    association_error: float | None = Field(
        description="The mean gap between the real and the synthetic association of a pair of columns."
    )
    columns: tuple[ColumnFit, ...]
    associations: Associations


class Report(Plain):
    """Both models are learned again on the training rows, and judged on as many held-out ones."""

    version: Literal[1] = 1
    training_rows: int
    held_out_rows: int = Field(description="Also the number of synthetic rows.")
    holdout_copies: int = Field(
        description="Held-out rows that equal a training row: what `copied_rows` would be by chance alone."
    )
    network: Quality = Field(description="With the network's own options.")
    baseline: Quality | None = Field(
        description="K2, Gaussians and no logit; null if that cannot be learned."
    )
    notes: tuple[str, ...] = ()


class Comparison(Plain):
    """The arcs of two networks, matched by the names of their nodes."""

    shared: tuple[Arc, ...] = Field(description="In both, the same way round.")
    reversed: tuple[Arc, ...] = Field(description="As in the first; the second has them the other way round.")
    only_first: tuple[Arc, ...] = Field(description="Missing from the second.")
    only_second: tuple[Arc, ...] = Field(description="Missing from the first.")
    nodes_only_first: tuple[str, ...]
    nodes_only_second: tuple[str, ...]
    distance: int = Field(description="The additions, removals and reversals that turn one into the other.")
