"""What ADaM's conventions mean to a trial's analyses."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import pybridge as pb
from pybridge.cli import main

FORMULA = "Surv(time, status == 2) ~ TRTP"
AGES = ["<65", "65-70", ">70"]


@pytest.fixture
def adtte(lung):
    ages = np.digitize(lung.age, [65, 71])
    return lung[["time", "status", "inst"]].assign(
        USUBJID=range(len(lung)),
        TRTP=np.where(lung.sex == 1, "Placebo", "Drug"),
        TRTPN=lung.sex,
        AGEGR1=np.take(AGES, ages),
        AGEGR1N=ages + 1,
        SAFFL=np.resize(["Y", "Y", "N", ""], len(lung)),
    )


def levels(result):
    return result.tidy()["level"].unique().tolist()


def test_a_numeric_companion_orders_levels_and_arms(adtte):
    section = pb.trial_section(
        FORMULA, adtte, control="Placebo", subgroups="AGEGR1", baseline="AGEGR1"
    )
    assert section.arms.arms == ["Placebo", "Drug"]
    assert levels(section.subgroups) == levels(section.baseline) == AGES
    assert levels(pb.subgroups(FORMULA, pl.from_pandas(adtte), "AGEGR1")) == AGES
    table = pb.baseline_table(adtte, "time", by="AGEGR1", control="<65")
    assert list(table.arms) == AGES


@pytest.mark.parametrize("subset", [None, "AGEGR1 != '65-70'", "!grepl('Screen', AGEGR1)"])
def test_the_default_control_is_the_reference_of_a_cox_model(adtte, subset):
    adtte["AGEGR1N"] = -adtte.AGEGR1N
    formula = FORMULA.replace("TRTP", "AGEGR1")
    terms = pb.coxph(formula, adtte, subset=subset).tidy()["term"].str.removeprefix("AGEGR1")
    section = pb.trial_section(formula, adtte, subset=subset, subgroups="TRTP", baseline="AGEGR1")
    table = pb.baseline_table(adtte, "time", by="AGEGR1", subset=subset)
    for arms in section.arms.arms, section.baseline.arms, table.arms:
        assert set(arms[1:]) == set(terms)
    assert set(section.subgroups.tidy()["arm"]) == set(terms)


def test_the_default_control_of_a_quoted_name_and_of_a_categorical(adtte):
    quoted = adtte.rename(columns=lambda name: name.replace("TRTP", "the arm"))
    assert pb.compare_arms(FORMULA.replace("TRTP", "`the arm`"), quoted).control == "Drug"
    adtte["TRTP"] = pd.Categorical(adtte.TRTP, ["Placebo", "Drug"])
    assert pb.compare_arms(FORMULA, adtte).control == "Placebo"


def test_the_command_reads_the_companions(adtte, tmp_path):
    adtte.to_csv(tmp_path / "a.csv", index=False)
    options = "--control", "Placebo", "--subgroups", "AGEGR1"
    printed = CliRunner().invoke(main, ["trial", str(tmp_path / "a.csv"), FORMULA, *options]).output
    assert sorted(AGES, key=printed.index) == AGES


def test_a_companion_orders_nothing_unless_each_level_has_one_code(adtte):
    table = pb.baseline_table(adtte.assign(AGEGR1N=adtte.time), "AGEGR1", by="TRTP")
    assert levels(table) == ["65-70", "<65", ">70"]


def test_text_that_is_computed_with_stays_text(adtte):
    doses = adtte.assign(DOSE=(10 * adtte.AGEGR1N).astype(str), DOSEN=adtte.AGEGR1N)
    table = pb.baseline_table(doses, "DOSE", by="TRTP", subset="as.numeric(DOSE) != 10")
    assert table.n == (adtte.AGEGR1N > 1).sum()


@pytest.mark.parametrize("kind", [str, "category"])
@pytest.mark.parametrize(
    "analyse",
    [
        lambda data, **subset: pb.compare_arms(FORMULA, data, **subset),
        lambda data, **subset: pb.maxcombo(FORMULA, data, **subset),
        lambda data, **subset: pb.baseline_table(data, "time", by="TRTP", **subset),
    ],
)
def test_a_population_that_depends_on_blank_flags_is_refused(adtte, analyse, kind):
    adtte = adtte.astype({"SAFFL": kind})
    with pytest.raises(pb.DataError, match="SAFFL is blank in 57 of the rows"):
        analyse(adtte, subset="SAFFL != 'N'")
    assert analyse(adtte, subset="SAFFL == 'Y'").n == 114
    assert analyse(adtte, subset="is.na(SAFFL) | SAFFL != 'N'").n == 171
    unassigned = adtte.assign(TRTP=adtte.TRTP.where(adtte.SAFFL != ""))
    assert analyse(unassigned, subset="SAFFL != 'N'").n == 114


def test_rows_without_a_subject_are_not_one_subject(lung):
    data = lung.assign(USUBJID=["", " ", "", *map(str, range(225))])
    assert pb.survdiff("Surv(time, status) ~ sex", data).n == 228


def test_any_model_refuses_a_list_of_flags_that_misses_its_blanks(lung):
    data = lung.assign(flag=lung.sex.map({1: "", 2: "N"}))
    with pytest.raises(pb.DataError, match="Write NA in place of the blank"):
        pb.coxph("Surv(time, status) ~ age", data, subset="flag %in% c('', 'N')")


def test_a_list_of_flags_takes_na_for_the_blank(adtte):
    for subset in "SAFFL %in% c('', 'Y')", "!SAFFL %in% c(' ', 'N')":
        with pytest.raises(pb.DataError, match="Write NA in place of the blank"):
            pb.compare_arms(FORMULA, adtte, subset=subset)
    assert pb.compare_arms(FORMULA, adtte, subset="SAFFL %in% c(NA, '', 'Y')").n == 171
    assert pb.baseline_table(adtte, "time", by="TRTP", subset="!SAFFL %in% c(NA, 'N')").n == 114


def test_a_rank_test_within_subjects_takes_their_several_rows():
    litters = pb.datasets.survival("rats")
    formula = "Surv(time, status) ~ rx + strata(litter)"
    lesions = litters.rename(columns={"litter": "USUBJID"})
    found = pb.survdiff(formula.replace("litter", "USUBJID"), lesions)
    assert found.chisq == pb.survdiff(formula, litters).chisq
    with pytest.raises(pb.DataError, match="USUBJID has several rows"):
        pb.survdiff("Surv(time, status) ~ I(rx == 1 & USUBJID != 7)", lesions)


@pytest.mark.parametrize("subset", [None, "time > 100"])
def test_an_arms_curves_account_for_rows_as_the_comparison_does(adtte, subset):
    arms = pb.compare_arms(FORMULA + " + strata(inst)", adtte, subset=subset)
    assert arms.n_dropped == 1
    assert arms.curves().rows.describe() == arms.rows.describe()


def test_no_rank_test_counts_a_subject_twice(adtte):
    twice = pd.concat([adtte.assign(PARAMCD="OS"), adtte.assign(PARAMCD="PFS")])
    assessed = twice.rename(columns={"PARAMCD": "assessor"})
    for test, options in (pb.maxcombo, {}), (pb.survdiff, {}), (pb.survdiff, {"gamma": 1}):
        for formula in FORMULA, FORMULA + " + strata(assessor)":
            with pytest.raises(pb.DataError, match="USUBJID has several rows in one arm for 228"):
                test(formula, assessed, **options)
        assert test(FORMULA, assessed, subset="assessor == 'OS'", **options).n == 228
    assert pb.survdiff(FORMULA + " + strata(PARAMCD)", twice).n == 456
