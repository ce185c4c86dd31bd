import io
import os
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from report.reading import legend

import pybridge as pb
from pybridge.outlier_detection import forward_search, outliers
from pybridge.report import plots

DRAWINGS = {
    "curves": lambda fit, **ax: pb.survfit("Surv(time, status) ~ `_arm`", fit.data).plot(**ax),
    "forest": plots.plot_forest,
    "schoenfeld": lambda fit, **ax: pb.cox_zph(fit, terms=False).plot(**ax),
    "influence": lambda fit, **ax: plots.plot_influence(fit, id="_arm", **ax),
    "search": lambda fit, **ax: forward_search(fit, 0.95).plot(kind="em", **ax),
    "refit": lambda fit, **ax: plots.plot_refit(outliers(fit), **ax),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_plot_uses_the_given_axes_keeps_names_as_text_and_leaves_settings(planted_fit, name):
    before = dict.copy(mpl.rcParams)
    figure = Figure((9, 6))
    ax = figure.subplots()
    assert np.ravel(DRAWINGS[name](planted_fit, ax=ax))[0] is ax
    assert dict.copy(mpl.rcParams) == before
    drawing = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawing, format="svg")  # as mathematics, these names would not parse
    assert "&lt;b&gt;Größe&lt;/b&gt; &amp; =1" in drawing.getvalue()


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("name", ["curves", "forest"])
def test_tables_beside_the_axes_stay_inside_the_callers_figure(planted_fit, name, layout):
    figure = Figure((8, 5), layout=layout)
    ax = DRAWINGS[name](planted_fit, ax=figure.subplots())
    figure.draw_without_rendering()
    assert all(figure.bbox.padded(2).contains(*corner) for corner in ax.get_tightbbox().corners())


def test_long_names_and_leading_underscores_stay_whole(planted):
    long = "standard of care followed by maintenance with the comparator for twelve months"
    rows = planted.assign(_arm=np.where(planted.status, long, "b"))
    ax = pb.survfit("Surv(time, status) ~ `_arm`", rows).plot()
    assert [name.replace("\n", " ") for name in legend(ax)] == ["_arm=b", f"_arm={long}"]


def test_the_wrong_result_or_number_of_axes_is_refused(planted_fit):
    with pytest.raises(pb.OptionError, match=r"result of cox_zph\(\), not a CoxFit"):
        plots.plot_schoenfeld(planted_fit)
    with pytest.raises(pb.OptionError, match="needs 3 axes, and `ax` has 2"):
        plots.plot_influence(planted_fit, ax=Figure().subplots(2))


def test_a_plot_is_saved_in_its_suffixs_format_or_not_at_all(planted_fit, tmp_path):
    ax = planted_fit.plot()
    assert plots.save_plot(ax, tmp_path / "a.png", dpi=30).read_bytes().startswith(b"\x89PNG")
    content = plots.save_plot(ax, tmp_path / "a.pdf").read_bytes()
    assert content.startswith(b"%PDF")
    assert b"/Type3" not in content
    with pytest.raises(pb.OptionError, match=r"\.png, \.pdf, \.svg"):
        plots.save_plot(ax, tmp_path / "a.docx")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.pdf", "a.png"]


def test_a_plot_joins_pyplot_with_no_display():
    code = """
from pybridge.report.plots.panels import one_panel
import matplotlib.pyplot as plt
assert one_panel(None).figure is plt.gcf()
"""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
