"""Answers: the JSON that REST gives, as dicts and lists."""

import json
from html import escape
from typing import Any

import pandas as pd
from pydantic_core import to_json


class Record(dict[str, Any]):
    """A dict whose keys can also be read as attributes."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"There is no {key!r} here, only {', '.join(self)}.") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self)]


def record(result: object) -> Record:
    found: Record = json.loads(to_json(result, by_alias=True, inf_nan_mode="null"), object_hook=Record)
    return found


class Answer(Record):
    """The answer to a query. A notebook shows it as a table."""

    def to_frame(self) -> pd.DataFrame:
        """Each state's probability, and each number's mean, sd and quantiles, as one column `value`.

        If the answer has `ranges`, their ends are the columns `low` and `high`.
        """
        rows = [
            (node, figure, value)
            for node, marginal in self.marginals.items()
            for figure, value in _figures(marginal).items()
        ]
        frame = pd.DataFrame(rows, columns=["node", "figure", "value"]).set_index(["node", "figure"])
        ends = {
            (node, figure): pair
            for node, spread in self.ranges.items()
            for figure, pair in spread.get("probabilities", spread).items()
        }
        if ends:
            frame["low"], frame["high"] = zip(
                *(ends.get(row, (None, None)) for row in frame.index), strict=True
            )
        return frame

    def _repr_html_(self) -> str:
        method = "Exact." if self.method == "exact" else f"Sampled, with sampling noise of {self.error:.2g}."
        table = self.to_frame().to_html(
            float_format="{:.6g}".format, na_rep="", index_names=False, header=bool(self.ranges)
        )
        return "".join([table, *(f"<p>{escape(text)}</p>" for text in (method, *self.notes))])


def _figures(marginal: Record) -> dict[str, Any]:
    if "probabilities" in marginal:
        return dict(marginal.probabilities)
    quantiles = {f"{float(level):.0%}": value for level, value in marginal.quantiles.items()}
    absent = {"not_applicable": marginal.not_applicable} if marginal.not_applicable else {}
    return {"mean": marginal.mean, "sd": marginal.sd} | quantiles | absent
