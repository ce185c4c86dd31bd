import numpy as np
import pytest
from report.reading import points, texts

import pybridge as pb
from pybridge.outlier_detection import forward_search, outliers
from pybridge.report.plots import plot_evaluation, plot_lr_test, plot_refit
from pybridge.weight_covariate import scan_clusters, wcov

HEART = "Surv(lenfol, fstat) ~ bmi + age + gender"
QUIETLY = {"n_jobs": 1, "progress": False}


@pytest.fixture(scope="module")
def search():
    formula = "Surv(time, status) ~ rx1 + wt1 + sz1 + sg1 + hx"
    return forward_search(pb.coxph(formula, pb.datasets.prostate()))


@pytest.fixture(scope="module")
def weighted():
    return wcov(HEART, pb.datasets.whas500()[:400])


def test_a_search_shows_each_path_and_em_with_its_cutoff(search):
    path, em = search.plot(statistics="sz1")
    np.testing.assert_array_equal(path.lines[0].get_ydata(), search.coef["sz1"])
    np.testing.assert_array_equal(em.lines[0].get_ydata(), search.em["sz1"])
    assert em.lines[1].get_ydata()[0] == search.cutoffs["sz1"]


def test_the_em_panels_name_every_candidate(search):
    axes = search.plot(kind="em", statistics=list(search.coef))
    named = {int(row) for ax in axes for text in texts(ax) for row in text.split(",")}
    assert named == {5, 64, 65, 143, 168, 266, 293, 425, 474, 497}


def test_envelopes_are_drawn_only_on_their_own_search(search):
    bands = search.envelopes(5, **QUIETLY)
    ax = search.plot(kind="progression", statistics="hx", envelopes=bands)
    outline = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert set(outline) == {*bands.lower["hx"], *bands.upper["hx"]}
    with pytest.raises(pb.OptionError, match="another search"):
        forward_search(search.fit, start=300).plot(envelopes=bands)


def test_a_long_survivor_is_named_above_the_line_and_its_effect_shown(planted, planted_fit):
    found = outliers(planted_fit)
    ax = found.plot(id=planted.patient)
    [time], [evidence] = points(ax)[1]
    assert (time, texts(ax)[-1]) == (planted.time[7], "P007")
    assert evidence == pytest.approx(found.table.statistic[7] / np.log(10))
    everyone, rest = points(plot_refit(found))
    without = pb.coxph(planted_fit.formula, planted.drop(index=7))
    np.testing.assert_allclose(everyone[0], np.exp(planted_fit.coef))
    np.testing.assert_allclose(rest[0], np.exp(without.coef))


def test_wcov_shows_every_event_its_centres_and_every_censored_row(weighted):
    clusters, weights = weighted.plot()
    *events, centres = points(clusters)
    assert sum(len(x) for x, _ in events) == 174
    assert events[0][0].max() < events[1][0].min() < events[2][0].min()
    np.testing.assert_allclose(centres[0], [91.59, 684.32, 1566.73], atol=0.01)
    positive, zero = points(weights)
    assert (len(positive[1]), len(zero[1])) == (144, 82)
    assert positive[1].sum() == pytest.approx(700.66, abs=0.01)


def test_scores_are_drawn_as_their_results_hold_them(weighted):
    whas = pb.datasets.whas500()
    scan = scan_clusters(HEART, whas[:400], [5, 3], folds=2, **QUIETLY)
    proposed, standard = scan.plot()[0].lines
    np.testing.assert_allclose(proposed.get_xydata(), [[3, -1326.923], [5, -1213.158]], atol=1e-3)
    assert standard.get_ydata()[0] == pytest.approx(-1396.323, abs=1e-3)

    scored = weighted.evaluate(whas[400:])
    drawn = [line.get_ydata() for line in plot_evaluation(scored).lines]
    columns = ["kaplan_meier", "kaplan_meier_events", "standard", "proposed"]
    np.testing.assert_array_equal(drawn, scored.curves[columns].T)

    ax = plot_lr_test(weighted.lr_test(6, **QUIETLY))
    assert sum(bar.get_height() for bar in ax.patches) == 6
    assert ax.lines[0].get_xdata()[0] == weighted.lr
