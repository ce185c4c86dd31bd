"""The report of a fit or of a set of curves."""

import datetime
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pybridge.errors import OptionError, check_level, strict_arguments
from pybridge.files import check_destination, check_suffix
from pybridge.models import CoxFit, Curves, SurvregFit
from pybridge.models.result import Result
from pybridge.report.page import PAGE_SUFFIXES, Section, Text, section, write_page
from pybridge.report.rows import Ids, row_labels
from pybridge.report.sections import checks, curves, data, model, outliers, provenance, verification
from pybridge.report.sections.flags import Flags


@strict_arguments
def write_report(
    fit: CoxFit | SurvregFit | Curves,
    path: str | os.PathLike[str],
    *,
    id: Ids = None,
    title: str | None = None,
    source: str | None = None,
    alpha: float = 0.05,
    verify: bool | None = None,
) -> Path:
    """Write one self-contained HTML page on a Cox or parametric fit, or on curves.

    `id` labels the flagged rows, in place of the data's index: a column that the fit
    used, or a value for each row. `source` says where the data came from. `alpha` is the outlier
    test's family-wise error. `verify` is whether to refit in other libraries: by default, up to
    10,000 rows. A section that does not apply, or that fails, says why.
    """
    if not isinstance(fit, CoxFit | SurvregFit | Curves):
        kind = type(fit).__name__
        raise OptionError(
            f"write_report() takes the result of coxph(), survreg() or survfit(), not a {kind}."
        )
    check_suffix(path, PAGE_SUFFIXES)
    check_destination(path)
    check_level("alpha", alpha)
    if isinstance(fit, Curves):
        if id is not None:
            raise OptionError("A report of curves names no rows, so it takes no `id`.")
        name, findings = curves.curves_name(fit), _curve_sections(fit)
    else:
        name, findings = (
            model.model_name(fit),
            _fit_sections(Flags(fit, row_labels(fit, id), alpha)),
        )
    sections = [
        *findings,
        section("Verification", partial(verification.comparison, fit, verify)),
        section("Versions", partial(provenance.software, fit.versions)),
        section("R script", partial(provenance.script, fit)),
    ]
    subset = fit.options.get("subset")
    subtitles = [
        fit.formula,
        *([f"Data: {source}"] if source else []),
        *([f"Rows where {subset}"] if subset else []),
        f"Written on {datetime.date.today().isoformat()}",
    ]
    return write_page(path, title or name, subtitles, [_summary(fit, sections), *sections])


def _summary(result: Result, sections: list[Section]) -> Section:
    """The rows, and every section's finding and warnings."""
    texts = [block for each in sections for block in each.blocks if isinstance(block, Text)]
    findings = [Text(block.text) for block in texts if block.kind == "finding"]
    warnings = dict.fromkeys(block for block in texts if block.kind == "warning")
    return Section("In brief", (Text(result.rows.describe()[0]), *findings, *warnings))


def _curve_sections(result: Curves) -> Iterator[Section]:
    yield section("Data", partial(data.rows_used, result), partial(data.columns_used, result))
    parts = curves.overview, curves.summary, curves.values
    yield section("Curves", *(partial(part, result) for part in parts))
    yield section("Comparison", partial(curves.comparison, result))


def _fit_sections(flags: Flags) -> Iterator[Section]:
    fit = flags.fit
    summaries = data.rows_used, data.columns_used, model.unadjusted_curves
    yield section("Data", *(partial(part, fit) for part in summaries))
    yield section("Model", partial(model.estimates, fit))
    if isinstance(fit, CoxFit):
        yield section("Proportional hazards", partial(checks.proportional_hazards, fit))
    else:
        yield section("Distribution", partial(checks.distribution, fit))
    # The test runs first, so that its warnings stand in its own section.
    tested = section("Outliers", partial(outliers.outlier_test, flags))
    parts = checks.residuals, checks.linearity, checks.influence
    yield section("Residuals", *(partial(part, flags) for part in parts))
    yield tested
