"""`pybridge survfit`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import pybridge as pb

from . import model_options as shared
from .models import FIT_FILES
from .options import PROPORTION, Numbers, analysis
from .output import Output
from .source import COLUMN_OPTIONS, Source

if TYPE_CHECKING:
    import pandas as pd

HEADINGS = {"at": "At the given times", "quantiles": "Quantiles", "rmean": "Restricted means"}


@click.command()
@analysis(
    click.option("--times", type=Numbers(), help="Give values and numbers at risk at these times."),
    click.option("--quantiles", type=Numbers(), help="Give these quantiles, as in 0.25,0.5."),
    click.option("--rmean", type=float, metavar="TIME", help="Give restricted means up to here."),
    click.option("--log-rank", is_flag=True, help="Compare the curves by the log-rank test."),
    click.option(
        "--conf-level",
        "--conf-int",
        "conf_int",
        type=PROPORTION,
        metavar="P",
        help="Of intervals; 0.95.",
    ),
    shared.conf_type,
    click.option("--conf-lower", metavar="TYPE", help="usual (the default), peto or modified."),
    click.option("--stype", type=int, metavar="1|2", help="2 for exp(-cumulative hazard)."),
    click.option("--ctype", type=int, metavar="1|2", help="2 for Fleming and Harrington's ties."),
    click.option("--start-time", type=float, metavar="TIME", help="Condition on survival to here."),
    shared.weights,
    shared.robust,
    shared.subject,
    shared.istate,
    shared.timefix,
    writes=FIT_FILES,
)
def survfit(
    source: Source,
    output: Output,
    times: tuple[float, ...] | None,
    quantiles: tuple[float, ...] | None,
    rmean: float | None,
    log_rank: bool,
    **options: Any,
) -> None:
    """Estimate survival or cumulative-incidence curves.

    \b
    Example:
      pybridge survfit trial.csv "Surv(time, status) ~ arm" --times 12,24 --out curves.png
    """
    if log_rank:
        unknown_to_test = {name: options[name] for name in ("weights", "cluster", "start_time")}
        shared.refuse_options(unknown_to_test, "cannot go with --log-rank, which would ignore it")
    data = source.read([options[name] for name in COLUMN_OPTIONS])
    curves = source.fit(pb.survfit, data, **options)
    asked: dict[str, tuple[Any, Any]] = {
        "at": (curves.at, times),
        "quantiles": (curves.quantile, quantiles),
        "rmean": (curves.rmean, rmean),
    }
    extras = {name: method(value) for name, (method, value) in asked.items() if value is not None}
    _deliver(curves, extras, source.fit(pb.survdiff, data) if log_rank else None, output)


def _deliver(
    curves: "pb.Curves",
    extras: dict[str, "pd.DataFrame"],
    test: "pb.LogRankTest | None",
    output: Output,
) -> None:
    from .document import first_row, provenance
    from .terminal import Section

    def tables() -> dict[str, "pd.DataFrame"]:
        tested = {"log_rank": test.glance()} if test else {}
        return {**extras, "curves": curves.tidy(), "overview": curves.glance(), **tested}

    def document() -> dict[str, Any]:
        found = {"method": curves.method, **provenance(curves), "conf_level": curves.conf_level}
        tested = {"log_rank": first_row(test.glance())} if test else {}
        return {**found, **tables(), **tested}

    def sections() -> Iterator[Section]:
        yield Section.of(curves, _for_reading(curves, curves.glance()))
        for name, table in extras.items():
            yield Section(HEADINGS[name], _for_reading(curves, table))
        if test:
            yield Section.of(test)

    output.write(tables, curves.plot, curves.to_rds)
    output.print(document, sections)


def _for_reading(curves: "pb.Curves", table: "pd.DataFrame") -> "pd.DataFrame":
    """Without the columns that do not apply. A median or limit that is not reached stays."""
    stays = () if curves.states else ("median", "estimate", "conf_low", "conf_high")
    shown = table.loc[:, table.notna().any() | table.columns.isin(stays)]
    return shown.drop(columns=["n_censor", "cumhaz", "cumhaz_std_error"], errors="ignore")
