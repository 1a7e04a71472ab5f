"""The contract that every node model keeps."""

import importlib
import pkgutil
from abc import abstractmethod
from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import PlainSerializer, PlainValidator

import webbamt.core.nodes
from webbamt.core.base.arrays import Floats
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.plain import Plain
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Prediction

_MODELS: dict[str, type["Conditional"]] = {}


class Conditional(Plain):
    """The distribution of a child given its parents. Its fields are its whole state, as plain data.

    A subclass that sets `name` is known to model files under that name.
    """

    name: ClassVar[str]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" in vars(cls):
            _MODELS[cls.name] = cls

    @classmethod
    @abstractmethod
    def fit(cls, family: Table, options: LearnOptions) -> Self:
        """Fit to weighted, complete rows whose first column is the child and whose others are its parents."""

    def refit(self, family: Table, options: LearnOptions) -> "Conditional":
        """The M-step of EM. A model may start from its own parameters and keep its size."""
        return self.fit(family, options)

    @abstractmethod
    def predict(self, parents: Floats) -> Prediction:
        """The child's distribution for each row of `parents[parent, row]`, which has no blanks."""

    @property
    @abstractmethod
    def parameter_count(self) -> int:
        """The number of free parameters."""

    @abstractmethod
    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        """The fitted distribution in the user's names and units, as JSON. See `docs/node-models.md`."""

    @abstractmethod
    def check(self, child: Column, parents: Schema) -> None:
        """Raise ValueError unless `predict` is safe for these columns: shapes, sums, indices in range.

        A model file is untrusted, and kernels check no bounds.
        """

    @property
    def label(self) -> str:
        """The model's name as users see it. A wrapper gives that of the model inside."""
        return self.name

    def log_probability(self, family: Floats) -> Floats:
        """For each row of `family[column, row]`, the child first, the log probability of the child's cell."""
        return self.predict(family[1:]).log_probability(family[0])


@cache
def models() -> dict[str, type[Conditional]]:
    """Every node model in this package, by name."""
    for module in pkgutil.walk_packages(webbamt.core.nodes.__path__, "webbamt.core.nodes."):
        importlib.import_module(module.name)
    return _MODELS


def _load(data: Any) -> Conditional:
    if isinstance(data, Conditional):
        return data
    if not isinstance(data, dict) or str(data.get("model")) not in models():
        raise ValueError(f"'model' must be one of {', '.join(sorted(models()))}")
    return models()[data["model"]].model_validate({key: data[key] for key in data if key != "model"})


def _dump(conditional: Conditional) -> dict[str, Any]:
    return {"model": conditional.name, **conditional.model_dump(mode="json")}


StoredConditional: TypeAlias = Annotated[Conditional, PlainValidator(_load), PlainSerializer(_dump)]
"""The type of a field that holds any node model."""
