"""What every result offers. A new kind of result fails here until `EXAMPLES` can make one."""

import dataclasses
import importlib
import inspect
import json
import pickle
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from report.reading import Page

import pybridge as pb
from pybridge.render.document import as_json
from pybridge.render.page import section_of
from pybridge.render.workbook import write_tables

Y = "Surv(time, status) ~ "


def rows():
    lung = pb.datasets.survival("lung").head(80)
    arm = lung.sex.map({1: "<b>$1$</b>", 2: "=1+1"})
    return lung.assign(arm=arm, id=range(80)).set_axis(pd.Index(np.arange(80) * 3, name="patient"))


@cache
def example(name):
    return EXAMPLES[name]()


EXAMPLES = {
    "CoxFit": lambda: pb.coxph(Y + "wt.loss + arm", rows()),
    "SurvregFit": lambda: pb.survreg(Y + "wt.loss + arm", rows()),
    "WeibullHazards": lambda: example("SurvregFit").proportional_hazards(),
    "Curves": lambda: pb.survfit(Y + "arm", rows()),
    "LogRankTest": lambda: pb.survdiff(Y + "arm", rows()),
    "ArmComparison": lambda: pb.compare_arms(Y + "arm", rows(), times=[100]),
    "Subgroups": lambda: pb.subgroups(Y + "arm", rows(), by=["ph.ecog"]),
    "BaselineTable": lambda: pb.baseline_table(rows(), ["wt.loss", "age"], by="arm"),
    "TrialSection": lambda: pb.trial_section(
        Y + "arm", rows(), subgroups="ph.ecog", baseline="age"
    ),
    "MaxCombo": lambda: pb.maxcombo(Y + "arm", rows()),
    "FineGrayFit": lambda: pb.crr("Surv(time, factor(id %% 3)) ~ wt.loss + arm", rows(), etype=1),
    "Concordance": lambda: pb.concordance(example("CoxFit")),
    "Concordances": lambda: pb.concordance([example("CoxFit"), example("SurvregFit")]),
    "ClogitFit": lambda: pb.clogit("status ~ wt.loss + arm + strata(id %/% 8)", rows()),
    "PHTest": lambda: pb.cox_zph(example("CoxFit")),
    "PersonYears": lambda: pb.pyears(Y + "arm", rows()),
    "FollowUpCheck": lambda: pb.survcheck("Surv(0 * time, time, status) ~ 1", rows(), id="inst"),
    "Validation": lambda: pb.validate(
        [pb.coxph(Y + x, rows()) for x in ("arm", "arm + wt.loss")], times=[365], replicates=2
    ),
    "StandardizedCurves": lambda: pb.standardize(example("SurvregFit"), "arm", times=[100]),
    "EffectCurve": lambda: pb.effect(pb.coxph(Y + "ns(wt.loss, 2) * arm", rows()), "wt.loss"),
    "PooledFit": lambda: pb.pool(pb.coxph(Y + "wt.loss + arm", rows().fillna(x)) for x in (0, 9)),
    "MarkerFits": lambda: pb.coxph_each(Y + "age", rows(), ["wt.loss", "arm"]),
    "Bootstrap": lambda: pb.bootstrap(example("CoxFit"), 5),
    "Outliers": lambda: pb.outliers(example("CoxFit")),
    "ForwardSearch": lambda: pb.forward_search(example("CoxFit"), 0.9),
    "Envelopes": lambda: example("ForwardSearch").envelopes(4, progress=False),
    "WCov": lambda: pb.wcov(Y + "age", rows(), 2),
    "ProposedFit": lambda: example("WCov").proposed,
    "Evaluation": lambda: example("WCov").evaluate(rows()),
    "LRTest": lambda: example("WCov").lr_test(3, progress=False),
    "ClusterScan": lambda: pb.scan_clusters(Y + "age", rows(), [2], folds=2, progress=False),
    "Study": lambda: pb.simulation_study([pb.Case(pb.Scenario([1], shape=1), 50, 20, 2)], 2),
    "Verification": lambda: pb.verify(
        example("LogRankTest"), pd.DataFrame({"chisq": [f"{example('LogRankTest').chisq:.3f}"]})
    ),
    "Reproduction": lambda: pb.reproduce("wcov"),
}
# For the methods that need arguments. Those that write files, draw or simulate are left out.
ARGUMENTS = {
    "at": {"times": [100]},
    "risk": {"times": [100]},
    "survival": {"times": [100]},
    "contrast": {"contrasts": {"wt.loss": 1}},
    "candidates_from": {"statistics": "wt.loss"},
    "subset": {"m": 70},
    "evaluate": {"test": rows},
    "new_rows": {"newdata": rows},
    "require_own": {"action": "test"},
}
NOT_CALLED = {"plot", "to_rds", "to_r_script", "envelopes", "lr_test"}
each_result = pytest.mark.parametrize("name", EXAMPLES)


def test_every_class_that_looks_like_a_result_is_one_and_has_an_example():
    found, package = set(), Path(pb.__file__).parent
    for file in package.rglob("*.py"):
        # Importing every module would import the slow peers too.
        if re.search(
            r"def (tidy|glance|view|_repr_html_)\(|class .*(Result|Fit)\):", file.read_text("utf-8")
        ):
            name = ".".join(file.relative_to(package.parent).with_suffix("").parts)
            classes = inspect.getmembers(importlib.import_module(name), inspect.isclass)
            found |= {kind for _, kind in classes if kind.__module__ == name}
    results = {kind for kind in found if issubclass(kind, pb.Result)}
    shown = {kind for kind in found if hasattr(kind, "glance") or hasattr(kind, "_repr_html_")}
    assert shown == results
    assert {kind.__name__ for kind in results if not inspect.isabstract(kind)} == set(EXAMPLES)


@each_result
def test_the_three_verbs_give_tables_and_a_view(name):
    result = example(name)
    assert type(result).__name__ == name
    tidy, glance = result.tidy(), result.glance()
    assert len(tidy)
    assert tidy.columns.is_unique
    assert len(glance) == (2 if name == "Curves" else 1)
    assert result.view().title
    assert all(isinstance(table.frame, pd.DataFrame) for table in result.view().tables.values())


@each_result
def test_it_prints_with_its_versions_and_keeps_the_users_text_as_text(name):
    result = example(name)
    assert repr(result).startswith(result.view().title)
    assert "<b>" not in result._repr_html_()
    for shown in repr(result), result._repr_html_():
        assert f"survival {pb.versions().survival}" in shown
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@each_result
def test_it_exports_the_same_tables_as_json_and_as_a_workbook(name, tmp_path):
    view = example(name).view()
    document = json.loads(as_json(view), parse_constant=pytest.fail)
    write_tables(view, tmp_path / "result.xlsx")
    sheets = pd.read_excel(tmp_path / "result.xlsx", sheet_name=None, engine="openpyxl")
    assert document["versions"]
    for (key, table), sheet in zip(view.exported.items(), sheets.values(), strict=True):
        records = [document[key]] if table.is_record else document[key]
        assert len(records) == len(sheet) == len(table.frame)
        assert all(list(record) == list(sheet) for record in records[:1])


def test_all_of_them_make_one_report(tmp_path):
    results = list(map(example, EXAMPLES))
    views = [result.view() for result in results]
    page = Page(pb.write_report(results, tmp_path / "all.html"))
    assert list(page.sections)[1:] == ["In brief", *(view.title for view in views)]
    assert len(page.pictures) == sum(len(view.plots) for view in views)
    assert "Not available" not in page.words
    assert "b" not in page.tags
    assert "Hazard ratio (95% CI) for wt.loss: " in page.sections["In brief"]


def test_all_of_their_tables_go_to_word_and_rtf(tmp_path, monkeypatch):
    monkeypatch.setattr(  # the plots are slow, and the test above draws them
        "pybridge.report.result_page.section_of",
        lambda view: section_of(dataclasses.replace(view, plots=())),
    )
    results = list(map(example, EXAMPLES))
    tables = [t for r in results for t in r.view().tables.values() if not t.frame.empty]
    document = docx.Document(pb.write_report(results, tmp_path / "all.docx"))
    captions = [each.text for each in document.paragraphs if each.style.name == "Caption"]
    assert sum("continued" not in caption for caption in captions) == len(tables)
    assert f"Table {len(tables)}. " in pb.write_report(results, tmp_path / "all.rtf").read_text()


def test_printing_a_fit_asks_r_for_nothing(tiny):
    fits = pb.coxph(Y + "x", tiny), pb.survreg(Y + "x", tiny)
    pb.stop()
    assert all("16 rows" in repr(fit) + fit._repr_html_() for fit in fits)
    assert not pb.bridge.worker_pid()


def handed_out(result):
    """The value of each public attribute and method."""
    for member in dir(result):
        if member.startswith("_") or member in NOT_CALLED:
            continue
        with suppress(pb.PybridgeError):  # what this example does not have, such as frailties
            value = getattr(result, member)
            if inspect.ismethod(value):
                given = ARGUMENTS.get(member, {})
                value = value(**{key: v() if callable(v) else v for key, v in given.items()})
            yield value


def parts_of(value):
    """The value, and every container, array, frame and index within it."""
    yield value
    if isinstance(value, pb.Table):
        inner = [value.frame]
    elif dataclasses.is_dataclass(value):
        inner = [getattr(value, f.name) for f in dataclasses.fields(value) if f.name[0] != "_"]
    elif isinstance(value, pd.DataFrame | pd.Series):
        inner = value.axes
    elif isinstance(value, dict):
        inner = list(value.values())
    else:
        inner = list(value) if isinstance(value, list | tuple) else []
    for part in inner:
        yield from parts_of(part)


def spoil(value):
    if isinstance(value, dict | list):
        value.clear()
    elif isinstance(value, pd.DataFrame | pd.Series) and value.size:
        value.iloc[0] = value.iloc[-1]
        value.index = range(1, len(value) + 1)
    elif isinstance(value, pd.Index):
        value.names = ["spoilt"] * value.nlevels
        if not isinstance(value, pd.RangeIndex):
            spoil(np.asarray(value))
    elif isinstance(value, np.ndarray) and value.flags.writeable:
        value.fill(7)


def contents(result):
    kinds = pd.DataFrame | pd.Series
    parts = [part for value in handed_out(result) for part in parts_of(value)]
    return [
        part.to_csv() if isinstance(part, kinds)
        else str([getattr(part, "names", ""), part.tolist()]) if hasattr(part, "tolist")
        else len(part) if isinstance(part, dict | list)
        else type(part)
        for part in parts
    ]  # fmt: skip


@each_result
def test_editing_what_it_hands_out_leaves_it_alone(name):
    result = pickle.loads(pickle.dumps(example(name)))
    before = contents(result)
    for part in [part for value in handed_out(result) for part in parts_of(value)]:
        spoil(part)
    assert contents(result) == before
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.formula = "y ~ x"
