"""A second programmer's tables of a trial. Each passes, and fails once any one number is wrong."""

import io
import re
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import pybridge as pb
from pybridge.results.table import for_paper

SAS = Path(__file__).parents[1] / "data" / "sas_output"
DAYS = "Surv(lenfol, fstat) ~ afb"
COLON = "Surv(time, status) ~ rx + strata(node4)"
PBC = "Surv(time, factor(status)) ~ sex"


def whas():
    return pb.datasets.whas500().assign(lenfoly=lambda d: (d.lenfol / 365.25).round(2))


def deaths():
    return pb.datasets.survival("colon").query("etype == 2")


RESULTS = {
    "years": lambda: pb.compare_arms("Surv(lenfoly, fstat) ~ afb", whas(), conventions="sas"),
    "days": lambda: pb.compare_arms(DAYS, whas(), conventions="sas"),
    "cox": lambda: pb.coxph("Surv(lenfol, fstat) ~ factor(afb)", whas(), ties="breslow"),
    "colon": lambda: pb.compare_arms(COLON, deaths(), times=[90, 1000, 9000]),
    "pbc": lambda: pb.compare_arms(PBC, pb.datasets.survival("pbc"), times=[1000], etype=2),
    "subgroups": lambda: pb.subgroups(COLON, deaths(), ["sex", "extent"]),
    "by sex": lambda: pb.subgroups(
        "Surv(time, status) ~ rx", deaths(), "sex", subset="rx != 'Lev'"
    ),
    "maxcombo": lambda: pb.maxcombo(DAYS, whas()),
    "gehan": lambda: pb.survdiff(DAYS, whas(), weighting="gehan"),
    "gray": lambda: pb.survdiff(PBC, pb.datasets.survival("pbc"), etype=2),
    "crr": lambda: pb.crr(PBC, pb.datasets.survival("pbc"), etype=2),
}


@cache
def result(name):
    return RESULTS[name]()


def table(text):
    return pd.read_csv(io.StringIO(text), sep="|", dtype=str)


def printed(view_table):
    written = for_paper(view_table)
    return pd.DataFrame(written.rows, columns=[column.heading for column in written.columns])


@pytest.mark.parametrize("name", ["colon", "pbc", "subgroups", "maxcombo", "crr"])
def test_a_results_own_tables_agree(name):
    shown = [] if name == "crr" else map(printed, result(name).view().tables.values())
    for against in result(name).tidy(), *shown:
        found = pb.verify(result(name), against)
        assert found.passed, found
        assert set(found.table.verdict) == {"agrees"}


@pytest.mark.parametrize("file", ["quartiles", "estimates", "tests"])
def test_sas_lifetest_output_passes(file):
    assert pb.verify(result("years"), SAS / f"{file}.csv").passed


# The first figures of whas500 are SAS's, from PHUSE's CAMIS project. From the hazard ratio on,
# they are survival's and cmprsk's, under SAS's headings.
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("years", "Statistic|0|1\nEvents|168|47\nMedian|5.91 (4.31, NE)|2.37 (1.15, 3.77)"),
        ("years", "arm|N|Survival at 1 (95% CI)\n1|78|64.1 (52.4, 73.6)"),
        ("by sex", "Subgroup|HR|P interaction\nOverall|0.6888|\nsex||0.0424\nsex 1|0.5189|"),
        ("maxcombo", "Test|Z|p\nMaxCombo|3.30152|.0020\nFleming(1,0)|3.14643|.0017"),
        ("gehan", "Test|ChiSq\nLog-Rank|10.9000\nWilcoxon|8.2593\nFleming(0.5,0.5)|10.3122"),
        ("gehan", "ChiSq\n8.2593"),
        (
            "days",
            "Parameter|ClassVal0|DF|Estimate|StdErr|ChiSq|ProbChiSq|HazardRatio|HRLowerCL|HRUpperCL\n"
            "afb|1|1|0.53899|0.16544|10.6142|0.0011|1.714|1.240|2.371",
        ),
        ("days", "Stratum|AFB|Tau|Estimate|StdErr\n1|0|1000.0|730.319|19.5132"),
        # The headings of PHREG's listing, some of which span two columns.
        *(
            (name, text)
            for name in ("days", "cox")
            for text in (
                "Parameter||DF|Parameter Estimate|Standard Error|Pr > ChiSq|Hazard Ratio|"
                "95% Hazard Ratio Confidence Limits|\n"
                "afb|1|1|0.53899|0.16544|0.0011|1.714|1.240|2.371",
                "Description|Point Estimate|95% Wald Confidence Limits|\n"
                "afb 1 vs 0|1.714|1.240|2.371",
            )
        ),
        ("gray", "Chi-Square|DF|Pr > Chi-Square\n2.5334|1|0.1115"),
        ("gray", "ChiSq|DF|ProbChiSq\n2.5334|1|0.1115"),
        ("pbc", "Test|ChiSq|DF|ProbChiSq\nGray|2.5334|1|0.1115"),
        ("pbc", "sex|Timelist|CIF|StdErr\nm|2000.0|0.4406|0.0810"),
        ("crr", "Parameter|ClassVal0|Estimate|StdErr|HazardRatio\nsex|f|-0.37253|0.21253|0.689"),
    ],
)
def test_every_number_of_a_table_counts(name, text):
    found = pb.verify(result(name), table(text))
    assert found.passed, found
    for number in re.finditer(r"(?<=[|\n (])-?\d*\.\d\d+|(?<=\|)\d\d+(?=\||\n|$)", text):
        if "Fleming(" not in text[max(number.start() - 8, 0) : number.start()]:
            last = (int(number[0][-1]) + 5) % 10
            wrong = f"{text[: number.end() - 1]}{last}{text[number.end() :]}"
            assert not pb.verify(result(name), table(wrong)).passed, wrong


def test_a_contrasts_chi_square_is_not_taken_for_the_test_of_all_arms():
    row = result("days").tidy().query("quantity == 'rmst_difference'").iloc[0]
    theirs = pd.DataFrame(
        {"Test": ["RMST difference"], "ChiSq": (row.estimate / row.std_error) ** 2}
    )
    assert pb.verify(result("days"), theirs).passed
    assert not pb.verify(result("days"), theirs.assign(ChiSq=10.9)).passed


def test_the_alpha_of_sas_incidences_sets_the_level_of_their_limits():
    pbc = pb.datasets.survival("pbc")
    tidy = pb.compare_arms(PBC, pbc, times=[1000], etype=2, conf_level=0.9).tidy()
    names = {"arm": "sex", "time": "Timelist", "estimate": "CIF", "std_error": "CIF_STDERR"}
    names |= {"conf_low": "CIF_LCL", "conf_high": "CIF_UCL"}
    theirs = tidy.query("quantity == 'incidence'")[list(names)].rename(columns=names)
    assert pb.verify(result("pbc"), theirs.assign(ALPHA=0.1, CONFTYPE="LOG")).passed
    assert not pb.verify(result("pbc"), theirs.assign(ALPHA=0.05)).passed


def test_other_conventions_are_explained_and_other_questions_fail():
    sas = pb.compare_arms(COLON, deaths(), times=[1000], conventions="sas")
    found = pb.verify(result("colon"), sas.tidy())
    assert found.passed
    assert {'ties="breslow"', 'conf_type="log-log"'} <= set(found.table.setting)
    unstratified = pb.compare_arms("Surv(time, status) ~ rx", deaths()).tidy()
    found = pb.verify(result("colon"), unstratified)
    assert not found.passed
    assert "drop strata()" in set(found.table.setting)


@pytest.mark.parametrize(
    "text",
    [
        "arm|n|Odds\n1|78|1.5",
        "arm|quantity|estimate\n1|n|78\n1|mode|3",
        "arm|quantity|estimate\n1|n|78\n1|median|NE",
        "arm|quantity|estimate\n1|n|78\n1|survival|0.641",
        "arm|quantity|estimate\n1|n|78\n0|hazard ratio|1.7",
        "arm|n|rho\n1|78|7",
        "arm|time|events\n1|2|47",
        "arm|quantity|time|estimate\n1|survival at 1|3|0.641",
        "Statistic|0|1\nEvents|168|47\nHazard ratio 0.9||",
    ],
)
def test_no_number_goes_uncompared(text):
    assert not pb.verify(result("years"), table(text)).passed


def test_a_contrast_with_another_arm_than_the_control_is_refused():
    with pytest.raises(pb.DataError, match="does not name"):
        pb.verify(result("colon"), table("Description|HazardRatio\nrx Obs vs Lev|1.03"))


def test_only_a_contrast_has_a_reference():
    ratio = "Statistic|0|1\nHazard ratio|Ref|1.714"
    assert pb.verify(result("days"), table(ratio)).passed
    with pytest.raises(pb.DataError, match="Ref"):
        pb.verify(result("days"), table("Statistic|0|1\nEvents|Ref|47"))


def test_maxcombos_line_holds_its_own_p_value_beside_the_chosen_weights():
    def passes(line):
        return pb.verify(result("maxcombo"), table(f"Test|rho|gamma|p\n{line}")).passed

    assert passes("MaxCombo|0|0|.0020")
    assert passes("FH|0|0|.0010")
    assert not passes("MaxCombo|0|0|.0010")
    for line in "MaxCombo|1|0|.0020", "Log-rank|1|0|.0017":
        with pytest.raises(pb.DataError, match="has the weights of"):
            passes(line)
