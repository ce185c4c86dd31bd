"""Each model's risks for the rows that judge it; r_scripts/validate/predictions.R has the form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pybridge.bridge import Call, RObject, call, column_names, evaluate
from pybridge.errors import DataError, OptionError
from pybridge.models.estimates import Floats
from pybridge.models.fit import Fit
from pybridge.models.specification import specify

Model = Fit | str
Models = Model | Sequence[Model] | Mapping[Any, Model]


@dataclass(frozen=True)
class Prediction:
    name: str
    formula: str
    index: "pd.Index[Any]"
    r_object: RObject


def keyed(models: Models) -> list[tuple[str | None, Model]]:
    """Each model with its name. A column of risks that has none is named by its term."""
    found: list[tuple[str | None, Any]]
    if isinstance(models, Mapping):
        found = [(str(key), model) for key, model in models.items()]
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        found = [(None if isinstance(m, str) else str(i), m) for i, m in enumerate(listed, 1)]
    if not found or not all(isinstance(model, Fit | str) for _, model in found):
        raise OptionError(
            "validate() takes a fit from coxph(), survreg() or crr(), a formula such as "
            '"Surv(time, status) ~ risk", or a list or dictionary of those. Put the risks of any '
            "other model in a column."
        )
    return found


@dataclass(frozen=True)
class Judging:
    """What all the models are asked to predict, and for which rows."""

    newdata: Any
    times: Floats
    etype: str | None
    outcome: str | None
    columns: Mapping[str, str | None]
    """The weights, cluster and subset of the new data."""
    is_ranking: bool

    def predictions(self, models: Sequence[tuple[str | None, Model]]) -> list[Prediction]:
        if self.newdata is None and (self.outcome or any(self.columns.values())):
            raise OptionError(
                "`outcome`, `weights`, `cluster` and `subset` describe new data. Without it, a fit "
                "brings its own."
            )
        found: list[Prediction] = []
        for name, model in models:
            if isinstance(model, str):
                found += self._of_columns(name, model)
            else:
                found.append(self._of_fit(str(name), model))
        if len({each.name for each in found}) < len(found):
            raise OptionError("Two of the models have one name. Name them in a dictionary.")
        if any(len(each.index) != len(found[0].index) for each in found):
            raise DataError(
                "Without new data, models can be compared only if they were fitted to one table."
            )
        return found

    def _of_columns(self, key: str | None, formula: str) -> Iterator[Prediction]:
        if self.newdata is None:
            raise OptionError("A column of risks needs its data: validate(formula, data, ...).")
        scored = specify(formula, self.newdata, "numeric", also=(), functions=None, **self.columns)
        index = scored.index
        terms = evaluate(Call("validate$risk_columns", scored.r_object), index).value.tolist()
        for term in terms:
            name = term if key is None else key if len(terms) == 1 else f"{key}: {term}"
            arguments = scored.r_object, term, self.times, self.is_ranking
            made = RObject(Call("validate$column_prediction", *arguments))
            yield Prediction(name, formula, index, made)

    def _of_fit(self, name: str, fit: Fit) -> Prediction:
        data = fit.data if self.newdata is None else self.newdata
        rows = fit.new_rows(data)
        model = outcome = fit.specification.r_object
        if self.newdata is not None:
            names = column_names(data)
            left = self.outcome or call("validate$outcome_for_new_rows", fit.r_object, model).item()
            term = call("validate$cluster_for_new_rows", model, names).item()
            units = (fit.options.get(role) for role in ("cluster", "id"))
            cluster = self.columns["cluster"] or next((u for u in units if u in names), None)
            outcome = specify(
                f"{left} ~ {1 if self.columns['cluster'] else term}",
                data,
                "numeric",
                also=rows.columns.tolist(),
                functions=fit.options.get("functions"),
                **{**self.columns, "cluster": cluster},
            ).r_object
        arguments = fit.r_object, model, outcome, rows, self.times, self.etype, not self.outcome
        made = RObject(Call("validate$fit_prediction", *arguments))
        return Prediction(name, fit.formula, rows.index, made)
