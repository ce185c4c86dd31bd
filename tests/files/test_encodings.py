import pandas as pd
import pyreadstat
import pytest

import pybridge as pb

CURVES = "Surv(time, status) ~ group"


def table_of(levels, rows=8):
    return "time,status,group\n" + "".join(
        f"{i + 1},{i % 2},{levels[i % 2]}\n" for i in range(rows)
    )


@pytest.mark.parametrize(
    ("encoding", "levels"),
    [
        ("cp1252", ["Zürich", "Genève"]),
        ("cp1252", ["Crohn’s", "UC"]),
        ("cp1252", ["Logroño", "Madrid"]),
        ("cp1252", ["µg/L", "mg/L"]),
        ("cp1252", ["µg/L", "µmol/L"]),
        ("cp1252", ["5 µg", "none"]),
        ("cp1252", ["Ibáñez", "Cataluña"]),
        ("cp1252", ["São Paulo", "Brasília"]),
        ("cp1252", ["København", "Næstved"]),
        ("cp1252", ["37°C", "kg/m²"]),
        ("cp949", ["서울", "부산"]),
        ("cp1252", ["Hodgkin’s", "Other"]),
        ("cp1254", ["İstanbul", "Muğla"]),
        ("gb18030", ["安慰剂", "治疗组"]),
        ("cp1250", ["Plzeň", "České Budějovice"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("cp932", ["プラセボ", "治療群"]),
        ("utf-16-le", ["Zürich", "Bern"]),
        ("utf-8", ["男", "女"]),
    ],
)
def test_the_encoding_is_detected_and_named_unless_it_is_unicode(tmp_path, encoding, levels):
    (tmp_path / "a.csv").write_text(table_of(levels), encoding)
    frame = pb.read_table(tmp_path / "a.csv")
    assert frame["group"].unique().tolist() == levels
    assert bool(frame.attrs) != encoding.startswith("utf")


def test_a_model_s_notes_and_a_command_name_the_encoding(samples, command):
    assert pb.read_table(samples / "cp1252.csv")["outcome"][0] == "décédé"
    frame = pb.read_table(samples / "cp1250.csv")
    assert frame["group"][0] == "Łódź"
    for model in (pb.coxph, pb.survfit, pb.survdiff):
        assert "read as Windows-1250" in model(CURVES, frame).notes[0]
    assert "read as Windows-1250" in command("coxph", samples / "cp1250.csv", CURVES)


@pytest.mark.parametrize("other", ["France", "Portugal", "España", "México"])
def test_three_rows_of_spanish_are_not_central_european(tmp_path, other):
    text = f"time,status,country\n1,1,España\n2,0,{other}\n3,1,España\n"
    (tmp_path / "a.csv").write_text(text, "cp1252")
    assert pb.read_table(tmp_path / "a.csv")["country"].tolist() == ["España", other, "España"]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *(("cp1252", word) for word in ["Guimarães", "Ålesund", "rechute à 1 an", "£20", "1º"]),
        *[("cp1252", "Zürich"), ("cp1250", "Łódź"), ("gb18030", "男"), ("koi8-r", "ж")],
        ("cp1257", "Rīga"),
    ],
)
@pytest.mark.parametrize("subset", ["group != '{}'", "!grepl('{}', group)", None])
def test_a_misread_word_cannot_change_the_rows_used(tmp_path, encoding, word, subset):
    (tmp_path / "a.csv").write_text(table_of(["other", word]), encoding)

    def rows_used(**options):
        frame = pb.read_table(tmp_path / "a.csv", missing=() if subset else word, **options)
        return pb.survfit(CURVES, frame, subset=subset and subset.format(word)).n

    assert rows_used(encoding=encoding) == 4
    if pb.read_table(tmp_path / "a.csv")["group"][1] == word:
        assert rows_used() == 4
    else:
        with pytest.raises(pb.DataError, match=r"where in \S+ it would have .*--encoding"):
            rows_used()


@pytest.mark.parametrize(
    "use",
    [
        lambda d: pb.baseline_table(d, ["time"], "status", subset="group != '男'"),
        lambda d: pb.tmerge(d[["time"]], d, "time", dead="event(time, group == '男')"),
        lambda d: pb.survfit("Surv(time) ~ f(group)", d, functions={"f": "\\(x) x == '男'"}),
        lambda d: pb.survexp("time ~ 1", d, rmap={"sex": "1 + (group == '女')"}),
    ],
)
def test_nor_can_it_in_other_r_code(tmp_path, use):
    (tmp_path / "a.csv").write_text(table_of("男女"), "gb18030")
    with pytest.raises(pb.DataError, match="--encoding"):
        use(pb.read_table(tmp_path / "a.csv"))


def test_a_label_that_the_file_lacks_is_no_misreading(samples):
    formula = "Surv(time, status) ~ factor(time > 5, labels = c('≤5', 'później'))"
    assert pb.survfit(formula, pb.read_table(samples / "cp1250.csv")).n == 6


def test_an_accent_far_down_a_file_counts(tmp_path):
    (tmp_path / "a.csv").write_text(table_of("ab", 30_000) + "1,1,Zürich\n", "cp1252")
    assert pb.read_table(tmp_path / "a.csv")["group"].iloc[-1] == "Zürich"


def test_a_wrong_encoding_is_an_error_that_names_the_option(samples):
    with pytest.raises(pb.DataError, match=r"not all utf-8 text.*--encoding"):
        pb.read_table(samples / "cp1250.csv", encoding="utf-8")
    with pytest.raises(pb.OptionError, match="'polish' is not a known one"):
        pb.read_table(samples / "cp1250.csv", encoding="polish")


def test_sas_text_from_windows_needs_its_encoding_only_if_it_is_used(tmp_path, tiny, command):
    path = tmp_path / "a.xpt"
    pyreadstat.write_xport(tiny.assign(group=["Z?rich", "Bern"] * 8), path)
    path.write_bytes(path.read_bytes().replace(b"Z?rich", "Zürich".encode("cp1252")))
    with pytest.raises(pb.DataError, match="`encoding`"):
        pb.read_table(path)
    assert pb.read_table(path, encoding="latin-1")["group"][0] == "Zürich"
    assert "read as cp1252" in command("coxph", path, CURVES, "--encoding", "cp1252")
    assert "16 rows" in command("coxph", path, "Surv(time, status) ~ x")


@pytest.mark.parametrize(("version", "is_named"), [(114, True), (117, True), (118, False)])
def test_an_old_stata_file_is_not_unicode(tmp_path, version, is_named):
    pd.DataFrame({"site": ["Zürich"]}).to_stata(tmp_path / "a.dta", version=version)
    frame = pb.read_table(tmp_path / "a.dta")
    assert frame["site"][0] == "Zürich"
    assert ("Windows-1252" in str(frame.attrs)) == is_named
