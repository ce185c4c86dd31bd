"""A page on any results, and the fuller report of one fit or one set of curves."""

import datetime
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pybridge.errors import OptionError, check_level, strict_arguments
from pybridge.files import check_destination, check_suffix, written_whole
from pybridge.models import CoxFit, Curves, SurvregFit
from pybridge.render import PAGE_SUFFIXES, REPORT_SUFFIXES
from pybridge.render.page import Section, Text, for_print, section, section_of, write_page
from pybridge.render.rtf import require_rtflite, write_rtf
from pybridge.render.sheets import laid_out
from pybridge.report.rows import Ids, row_labels
from pybridge.report.sections import checks, curves, data, model, outliers, provenance, verification
from pybridge.report.sections.flags import Flags
from pybridge.results import Result

ALPHA = 0.05


@strict_arguments
def write_report(
    fit: Result | Sequence[Result],
    path: str | os.PathLike[str],
    *,
    id: Ids = None,
    title: str | None = None,
    source: str | None = None,
    alpha: float = ALPHA,
    verify: bool | None = None,
) -> Path:
    """Write a self-contained HTML page, a Word document or an RTF document.

    A single Cox fit, parametric fit or set of curves gets a full report, with its data, checks and
    R script. Any other result, or a list of any results, gets a section for each. A part that does
    not apply, or that fails, says why. The data's variable labels replace its columns' names.

    Parameters
    ----------
    fit
        A result, or a list of results.
    path
        The file to write, which ends in .html, .docx or .rtf. RTF needs the `rtf` extra.
    id
        In a fit's full report, the flagged rows' labels, in place of the data's index: a value for
        each row, or the name of a column that the fit used.
    title
        The page's heading.
    source
        Where the data came from, for a line under the heading.
    alpha
        In a fit's full report, the outlier test's family-wise error.
    verify
        Whether a full report refits the model in other libraries. By default it does, up to 10,000
        rows.

    Returns
    -------
    Path
        The file's path.

    Examples
    --------
    >>> import pybridge as pb
    >>> test = pb.survdiff("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
    >>> pb.write_report([test], "report.html", title="Lung cancer").name
    'report.html'
    >>> pb.write_report([test], "report.docx").name
    'report.docx'
    """
    results = _as_results(fit)
    check_suffix(path, REPORT_SUFFIXES)
    suffix = Path(path).suffix.lower()
    is_printed = suffix not in PAGE_SUFFIXES
    if suffix == ".rtf":
        require_rtflite()
    check_destination(path)
    check_level("alpha", alpha)
    subtitles = [f"Data: {source}"] if source else []
    if isinstance(fit, CoxFit | SurvregFit | Curves):
        with for_print(is_printed):
            name, sections = _full_report(fit, id, alpha, verify)
        labels = fit.specification.labels()
        sections = [each.under(labels) for each in sections]
        subtitles = [fit.formula, *subtitles, *fit.view().selection]
        brief = [Text(fit.rows.describe()), *_in_brief(sections)]
    else:
        if id is not None or alpha != ALPHA or verify:
            raise OptionError("`id`, `alpha` and `verify` go with the report of a single fit.")
        views = [result.view() for result in results]
        with for_print(is_printed):
            sections, brief = list(map(section_of, views)), []
        name = views[0].title if len(views) == 1 else "Results"
        for view, each in zip(views, sections, strict=True):
            # On paper, one result's findings would stand directly above their repetition.
            if (len(views) > 1 or not is_printed) and (lines := list(_in_brief([each]))):
                brief += [Text(view.heading, "heading"), *map(Text, view.selection), *lines]
    subtitles.append(f"Written on {datetime.date.today().isoformat()}")
    opening = [Section("In brief", tuple(brief))] if brief else []
    if not is_printed:
        return write_page(path, title or name, subtitles, [*opening, *sections])
    from pybridge.render.word import write_word  # python-docx is slow to import

    write = write_word if suffix == ".docx" else write_rtf
    with written_whole(path) as draft:
        write(laid_out(title or name, subtitles, [*opening, *sections]), draft)
    return Path(path).expanduser()


def _as_results(given: object) -> list[Result]:
    listed: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not listed:
        raise OptionError("write_report() was given an empty list. It needs one or more results.")
    for result in listed:
        if not isinstance(result, Result):
            raise OptionError(
                "write_report() takes a result, such as that of coxph(), or a list of one or "
                f"more results, not a {type(result).__name__}."
            )
    return listed


def _in_brief(sections: Sequence[Section]) -> Iterator[Text]:
    """Every finding, and then each distinct warning."""
    yield from (Text(text) for each in sections for text in each.texts("finding"))
    yield from dict.fromkeys(Text(t, "warning") for each in sections for t in each.texts("warning"))


def _full_report(
    result: CoxFit | SurvregFit | Curves, id: Ids, alpha: float, verify: bool | None
) -> tuple[str, list[Section]]:
    """The page's heading, and its sections."""
    if isinstance(result, Curves):
        if id is not None:
            raise OptionError("A report of curves names no rows, so it takes no `id`.")
        name, sections = f"{result.method.removesuffix(' curves')} curves", _curve_sections(result)
    else:
        name, method, assumption = (
            _about_cox(result) if isinstance(result, CoxFit) else _about_parametric(result)
        )
        sections = _fit_sections(Flags(result, row_labels(result, id), alpha), method, assumption)
    return name, [
        *sections,
        section("Verification", partial(verification.comparison, result, verify)),
        section("Versions", partial(provenance.software, result.versions)),
        section("R script", partial(provenance.script, result)),
    ]


def _about_cox(fit: CoxFit) -> tuple[str, Iterable[str], Section]:
    """The model's name, the sentences on its method, and the check of its main assumption."""
    name = "Multi-state Cox model" if fit.states else "Cox proportional hazards model"
    check = section("Proportional hazards", partial(checks.proportional_hazards, fit))
    return name, model.cox_method(fit), check


def _about_parametric(fit: SurvregFit) -> tuple[str, Iterable[str], Section]:
    check = section("Distribution", partial(checks.distribution, fit))
    name = f"Parametric survival model ({model.distribution_name(fit)})"
    return name, model.parametric_method(fit), check


def _curve_sections(result: Curves) -> Iterator[Section]:
    yield section("Data", partial(data.rows_used, result), partial(data.columns_used, result))
    parts = curves.overview, curves.summary, curves.values
    yield section("Curves", *(partial(part, result) for part in parts))
    yield section("Comparison", partial(curves.comparison, result))


def _fit_sections(flags: Flags, method: Iterable[str], assumption: Section) -> Iterator[Section]:
    fit = flags.fit
    summaries = data.rows_used, data.columns_used, model.unadjusted_curves
    yield section("Data", *(partial(part, fit) for part in summaries))
    yield section("Model", partial(model.estimates, fit, method))
    yield assumption
    # The test runs first, so that its warnings stand in its own section.
    tested = section("Outliers", partial(outliers.outlier_test, flags))
    parts = checks.residuals, checks.linearity, checks.influence
    yield section("Residuals", *(partial(part, flags) for part in parts))
    yield tested
