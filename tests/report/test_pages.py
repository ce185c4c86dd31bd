import html
import re

import matplotlib as mpl
import pytest
from plain_r import rscript, run_r
from report.reading import Page

import pybridge as pb
from pybridge.papers import reproduce
from pybridge.render.page import Text, section
from pybridge.report import write_report, write_reproduction

LUNG = "Surv(time, status) ~ "


@pytest.fixture(scope="module")
def page(planted, planted_fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    options = {"id": planted.patient, "title": "<i>Trial</i>", "source": "a&b.xlsx"}
    return Page(write_report(planted_fit, path, **options))


@pytest.fixture
def page_of(tmp_path):
    return lambda result: Page(write_report(result, tmp_path / "report.html", verify=False))


def test_a_cox_report_has_every_section_and_none_fails(page):
    assert list(page.sections)[1:] == [
        "In brief", "Data", "Model", "Proportional hazards", "Residuals", "Outliers",
        "Verification", "Versions", "R script",
    ]  # fmt: skip
    assert not re.search("Not available|failed|nan", page.words)
    assert len(page.pictures) == 8
    assert page.row("survival") == [pb.versions().survival]
    assert page.row("coefficients")[0].startswith("agrees")


def test_its_numbers_are_rs(page, planted):
    setup = (
        "fit <- coxph(Surv(time, status) ~ `_arm` + x, d); without <- update(fit, data = d[-8, ])"
    )
    ratio = "do.call(sprintf, c('%.2f (%.2f to %.2f)', as.list(summary({})$conf.int['x', -2])))"
    expressions = {
        "all": ratio.format("fit"), "without": ratio.format("without"),
        "events": "as.character(fit$nevent)", "ph": "sprintf('%#.3g', cox.zph(fit)$table[3, 1])",
    }  # fmt: skip
    in_r = run_r(expressions, setup, {"d": planted.assign(status=planted.status.astype(int))})
    *_, model, _, effect = (row for row in page.rows if row[0] == "x")
    assert [model[3]] == in_r["all"]
    assert effect[1:3] == in_r["all"] + in_r["without"]
    assert page.row("Events") == in_r["events"]
    assert page.row("GLOBAL")[:1] == in_r["ph"]
    assert page.row("Dropped for missing values") == ["2"]
    assert "x in 2 rows" in page.sections["Data"]


def test_only_the_flagged_row_is_named(page):
    assert page.row("P007")[0] == "lived too long"
    assert set(re.findall(r"P\d{3}", page.words)) == {"P007"}


def test_names_stay_text_and_nothing_is_fetched(page):
    assert not page.tags & {"b", "i", "script"}
    assert "<i>Trial</i>" in page.sections[""]
    assert page.row("<b>Größe</b> & =1")
    assert any("$5 < a_ ^ $" in word for word in page.pictures[0])
    assert {link[:1] for link in re.findall(r'(?:src|href)="(?!data:)(.)', page.source)} == {"#"}


def test_the_script_repeats_the_fit_without_listing_subjects(planted, page_of, tmp_path):
    rows = planted.assign(family=[f"F{i // 4:03d}" if i else " " for i in range(200)])
    fit = pb.coxph("Surv(time, status) ~ x + strata(family) + cluster(patient)", rows)
    page = page_of(fit)
    assert not re.search(r"F\d{3}", page.code)
    assert re.findall(r"F\d{3}", page.words) in ([], [rows.family[7]])  # if its row is flagged
    assert page.row("patient")[0] == "197 distinct values"
    fit.to_r_script(tmp_path).write_text(page.code + "cat(sprintf('%.15g', coef(fit)))", "utf-8")
    assert float(rscript("fit.R", tmp_path).split()[-1]) == pytest.approx(fit.coef["x"], rel=1e-9)


def test_a_parametric_report_checks_its_distribution_instead(lung, page_of):
    page = page_of(pb.survreg(LUNG + "sex", lung))
    assert "does not apply" in page.sections["Distribution"]
    assert "The outlier test flags" in page.sections["Outliers"]
    assert "Left out on request" in page.sections["Verification"]
    assert page.row("Log(scale)")[2] == ""


def test_a_report_of_curves_has_medians_and_the_log_rank_test(colon, page_of):
    page = page_of(pb.survfit(LUNG + "rx", colon))
    assert page.row("rx=Lev+5FU")[:3] == ["304", "123", "not reached (2,725 to not reached)"]
    assert "χ² = 11.7 on 2 df, p = 0.003" in page.sections["In brief"]


@pytest.mark.parametrize(
    ("terms", "options", "title", "reason"),
    [
        ("1", {}, "Proportional hazards", "no covariates"),
        ("tt(age)", {"tt": "function(x, t, ...) x * log(t)"}, "Residuals", "each event time"),
        ("sex", {"ties": "exact"}, "Outliers", "exact ties"),
    ],
)
def test_a_section_that_does_not_apply_says_why(lung, page_of, terms, options, title, reason):
    page = page_of(pb.coxph(LUNG + terms, lung, **options))
    assert re.search(f"Not available.*{reason}", page.sections[title])
    assert "failed" not in page.words


def test_a_part_that_fails_says_so_and_the_others_go_on():
    def breaks():
        yield Text("before")
        raise ZeroDivisionError("by zero")

    with pytest.warns(pb.PybridgeWarning, match="Sums: This part failed"):
        made = section("Sums", breaks, lambda: [Text("after")])
    said = ["before", "This part failed. ZeroDivisionError: by zero", "after"]
    assert [block.text for block in made.blocks] == said


def test_a_large_report_is_small_whatever_the_users_style(large, tmp_path):
    with mpl.rc_context({"text.usetex": True}):
        path = write_report(pb.coxph(LUNG + "x", large), tmp_path / "large.html")
        assert mpl.rcParams["text.usetex"]
    assert path.stat().st_size < 1_500_000
    assert "verify=True" in Page(path).sections["Verification"]
    assert "failed" not in Page(path).words


def test_bad_arguments_write_nothing(planted_fit, tmp_path):
    for result, name, options, message in (
        (planted_fit, "a.pdf", {}, r"\.html"),
        (planted_fit, "nowhere/a.html", {}, "no folder"),
        (planted_fit, "a.html", {"alpha": 5}, "between 0 and 1"),
        (planted_fit, "a.html", {"id": "patient"}, "id=data"),
        (planted_fit.tidy(), "a.html", {}, "not a DataFrame"),
        ([planted_fit, "text"], "a.html", {}, "not a str"),
        ([], "a.html", {}, "one or more"),
        ([planted_fit], "a.html", {"verify": True}, "a single fit"),
    ):
        with pytest.raises(pb.OptionError, match=message):
            write_report(result, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_reproductions_fill_a_folder_with_every_figure_of_both_papers(tmp_path):
    folder = tmp_path / "new" / "papers"
    real = reproduce()
    page = Page(write_reproduction(real, folder))
    simulated = reproduce("simulation", replicates=1, n_jobs=1, progress=False)
    assert len(Page(write_reproduction(simulated, folder)).pictures) == 2
    stems = [f"inan-askin-figure-{i}" for i in (1, 2, 3, 4)]
    stems += [f"noh-mohamed-taib-figure-{i}" for i in (1, 2)]
    expected = {stem + suffix for stem in stems for suffix in (".png", ".pdf")}
    expected |= {"reproduction.html", "reproduction-simulation.html"}
    assert {path.name for path in folder.iterdir()} == expected
    assert len(page.pictures) == 4
    assert sum(row[3:4] in (["matches"], ["close"], ["differs"]) for row in page.rows) == len(
        real.rows
    )
    assert page.row("global p of cox.zph")[:3] == ["0.870", "0.870138", "matches"]
    with pytest.raises(pb.OptionError, match="Cannot make the folder"):
        write_reproduction(real, folder / "reproduction.html")


def test_the_brief_gives_the_effects(page):
    *_, model, _, _ = (row for row in page.rows if row[0] == "x")
    assert f"Hazard ratio (95% CI) for x: {model[3]}, p < 0.001." in page.sections["In brief"]
    assert "for _arm, _low against $5 < a_ ^ $: " in page.sections["In brief"]


def test_a_restricted_mean_stops_where_the_shortest_curve_does(colon, page_of):
    page = page_of(pb.survfit(LUNG + "rx", colon, subset="nodes < 2", conf_type="log-log"))
    setup = """d <- subset(colon, etype == 2 & nodes < 2); end <- min(tapply(d$time, d$rx, max))
    table <- summary(survfit(Surv(time, status) ~ rx, d), rmean = end)$table"""
    in_r = run_r({"end": "end", "mean": "table[3, 'rmean']"}, setup)
    assert f"up to time {in_r['end'][0]:,.0f}," in page.sections["Curves"]
    *_, median, mean = page.row("rx=Lev+5FU")
    assert (median, mean.split()[0]) == ("not reached", f"{in_r['mean'][0]:,.0f}")
    assert "rx=Lev+5FU: not reached." in page.sections["In brief"]
    assert "log-log" in page.sections["Curves"]


def test_a_report_counts_a_subjects_several_rows_once(fine_gray, page_of):
    patients, rows = fine_gray
    fit = pb.coxph("Surv(fgstart, fgstop, fgstatus) ~ sex", rows, weights="fgwt", id="id")
    page, women = page_of(fit), (patients.sex == "F").sum()
    assert page.row("F") == [f"{women} ({women / len(patients):.1%})"]
    assert "at risk" not in page.words


def test_a_robust_fits_overall_test_is_walds(page_of):
    formula = "Surv(stop, event) ~ rx + strata(enum)"
    fit = pb.coxph(formula, pb.datasets.survival("bladder"), cluster="id", ties="breslow")
    model = page_of(fit).sections["Model"]
    in_r = f"summary(coxph({formula}, bladder, cluster = id, ties = 'breslow'))$waldtest[[3]]"
    assert re.search(rf"robust Wald.*p = {run_r({'p': in_r})['p'][0]:.3f}", model)
    assert "likelihood ratio" not in model


def test_competing_events_share_one_count_of_those_at_risk(fine_gray, page_of):
    patients, _ = fine_gray
    page = page_of(pb.survfit("Surv(etime, event) ~ 1", patients))
    free = str((patients.etime >= 100).sum())
    assert [row[3] for row in page.rows if row[:1] + row[2:3] == ["all", "100"]] == [free] * 3
    assert free in page.pictures[0]
    assert "for all, PCM: " in page.sections["In brief"]


def test_curves_from_a_fit_with_several_rows_a_subject_have_a_report(page_of):
    fit = pb.coxph("Surv(start, stop, event) ~ age", pb.datasets.survival("heart"), id="id")
    assert "a subject may have several" in page_of(pb.survfit(fit)).sections["Data"]


@pytest.mark.parametrize("analysis", [pb.coxph, pb.survfit, pb.survdiff])
def test_results_of_one_formula_are_told_apart_by_their_subsets(lung, tmp_path, analysis):
    conditions = ["age < 60", "age >= 60"]
    results = [analysis("Surv(time, status) ~ sex", lung, subset=each) for each in conditions]
    path = write_report(results, tmp_path / "subsets.html")
    for condition in conditions:
        assert f"Rows where {condition}" in Page(path).sections["In brief"]
        assert path.read_text("utf-8").count(f"Rows where {html.escape(condition)}") == 2


def test_an_empty_list_is_refused_as_empty(tmp_path):
    with pytest.raises(pb.OptionError, match="empty list"):
        write_report([], tmp_path / "nothing.html")
