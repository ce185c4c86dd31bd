"""Run a fit in R, and make its result."""

from collections.abc import Mapping
from typing import Any, TypeVar

import pandas as pd

from pybridge.bridge import Call, RObject, evaluate, versions
from pybridge.models.estimates import Estimates
from pybridge.models.fit import Fit, FitReply, fit_options
from pybridge.models.replies import parsed
from pybridge.models.specification import Rows, Specification

F = TypeVar("F", bound=Fit)


def run_fit(kind: type[F], specification: Specification, options: Mapping[str, Any]) -> F:
    """Get the coefficient table by the lean path where the model allows, else from R's own call."""
    given = {name: value for name, value in options.items() if value is not None}
    arguments = specification.r_object, kind.r_function, fit_options(given)
    index = specification.index
    lean = RObject(Call("lean_estimates", *arguments))
    reply = evaluate(Call("describe_lean", lean, specification.r_object), index)
    # The full R object is made later, and must not repeat the warnings that were just raised.
    repeats = reply.value is not None and bool(reply.warnings)
    whole = RObject(Call("fit_model", *arguments, lean), quiet=repeats)
    if reply.value is None:
        reply = evaluate(Call("describe_fit", whole, specification.r_object), index, reply.warnings)
    return build_fit(kind, specification, whole, reply.value, index, reply.warnings, given)


def build_fit(
    kind: type[F],
    specification: Specification,
    whole: RObject,
    described: Mapping[str, Any],
    index: "pd.Index[Any]",
    warnings: tuple[str, ...],
    options: Mapping[str, Any] | None,
) -> F:
    reply = parsed(FitReply, described)
    covariance = reply.var.reshape(len(reply.terms), len(reply.terms))
    return kind(
        formula=specification.given,
        rows=Rows.from_r(described, index),
        warnings=warnings,
        versions=versions(),
        specification=specification,
        r_object=whole,
        estimates=Estimates(reply.terms, reply.estimates, covariance),
        loglik=reply.loglik,
        df=reply.df,
        df_null=reply.df_null,
        iterations=reply.iterations,
        robust=reply.robust,
        _options=options,
        _scale_terms=reply.scale_terms,
        **kind._own_fields(reply),
    )
