"""Every figure of both papers, redrawn from a reproduction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from pybridge.outlier_detection import ForwardSearch
from pybridge.papers import Reproduction, published
from pybridge.papers.simulation import Figure as SimulatedCase
from pybridge.report.plots import plot_evaluation, plot_forward_search
from pybridge.report.plots.panels import Panels, panels
from pybridge.report.plots.ratio_axis import plain_log_ticks
from pybridge.report.plots.wcov_scores import draw_replicates

FILE_PREFIXES = {published.INAN_ASKIN: "inan-askin", published.NOH_MOHAMED_TAIB: "noh-mohamed-taib"}
FIRST_REAL_DATA_FIGURE = 3
CURVES = (
    "A model's curve is the mean of the rows' predicted curves at W = 0. The Kaplan–Meier curve of "
    "all the rows estimates their survival; that of the events alone leaves out the censored rows."
)


@dataclass(frozen=True)
class PaperFigure:
    paper: str
    number: int
    caption: str
    draw: Callable[[], Panels]

    @property
    def stem(self) -> str:
        return f"{FILE_PREFIXES[self.paper]}-figure-{self.number}"


def paper_figures(result: Reproduction) -> Iterator[PaperFigure]:
    """The figures of the parts that were run, in each paper's order."""
    for number, figure in (result.simulation.figures if result.simulation else {}).items():
        case = figure.case
        caption = (
            f"Scenario {number}, with {case.n_train:,} training rows, {case.n_test:,} test rows "
            f"and {case.clusters} clusters. (a) LR and (b) R² in each replicate; the paper's score "
            f"takes W from the test rows' outcomes. (c) The test rows of one data set. {CURVES}"
        )
        yield PaperFigure(published.INAN_ASKIN, number, caption, partial(_simulated, figure))
    evaluations = result.wcov.evaluations if result.wcov else {}
    for number, (clusters, scored) in enumerate(evaluations.items(), FIRST_REAL_DATA_FIGURE):
        caption = (
            f"The {scored.n} held-out heart attack patients, with {clusters} clusters. {CURVES}"
        )
        yield PaperFigure(published.INAN_ASKIN, number, caption, partial(plot_evaluation, scored))
    if result.outliers:
        search = result.outliers.search
        views = {
            "progression": "Each coefficient and the variance as the patients enter",
            "em": "EM, the change at each step, with its cut-off",
        }
        for number, (kind, subject) in enumerate(views.items(), 1):
            caption = f"{subject}, from a start of {search.start}. The labels are patient numbers."
            draw = partial(_search, search, kind)
            yield PaperFigure(published.NOH_MOHAMED_TAIB, number, caption, draw)


def _simulated(figure: SimulatedCase) -> Panels:
    axes = panels(None, 3, columns=1, size=(8, 8.4))
    draw_replicates(axes[0], axes[1], figure.replicates)
    plot_evaluation(figure.evaluation, ax=axes[2])
    # At the scenarios' shape, most events fall in the first hundredth of a linear axis.
    curves = figure.evaluation.curves
    axes[2].set_xscale("log")
    axes[2].set_xlim(curves.index[curves["standard"] < 0.95][0], curves.index[-1])
    plain_log_ticks(axes[2].xaxis)
    legend = axes[2].get_legend()
    if legend:
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((1, 1))
    return _lettered(axes)


def _search(search: ForwardSearch, kind: str) -> Panels:
    names = {term: label for label, (term, _) in published.POSSIBLE_OUTLIERS.items() if term}
    axes = plot_forward_search(search, kind)
    for ax, statistic in zip(axes, search.statistics, strict=True):
        title = f"{names[statistic]}, {statistic}" if statistic in names else str(statistic)
        ax.set_title(title, loc="left", fontsize="medium")
    return _lettered(axes)


def _lettered(axes: Panels) -> Panels:
    for letter, ax in zip("abcdef", axes, strict=False):
        ax.set_title(f"({letter}) {ax.get_title('left')}".strip(), loc="left", fontsize="medium")
    return axes
