"""How long `read_table` takes beside the library that it reads with.

    python benchmarks/reading.py                 # every format, at a million rows
    python benchmarks/reading.py csv parquet --rows 200000 --runs 5

Each library ends with a pandas frame, but R with a frame of its own. Times are the least CPU
seconds of alternating runs, over all threads and R's process. The files are kept in `--folder`,
if one is given, for the next run. Writing `ods` needs odfpy, `xls` xlwt, and `xlsb` pyxlsbwriter.
"""

import argparse
import gc
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow.csv
import pyreadstat

import pybridge as pb
from pybridge import bridge


def trial(rows):
    """Eight columns: a text id, a date, an arm in words, and numbers of which some are missing."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"P{i:07}" for i in range(rows)],
            "start": (np.datetime64("2015-01-01") + rng.integers(3000, size=rows)).tolist(),
            "time": rng.exponential(400, rows).round(2),
            "status": rng.integers(2, size=rows),
            "arm": rng.choice(["Placebo", "Low dose", "High dose"], rows),
            "sex": rng.integers(1, 3, rows),
            "age": rng.integers(30, 90, rows),
            "marker": np.where(rng.random(rows) < 0.05, np.nan, rng.normal(5, 2, rows).round(4)),
        }
    )


def with_arrow(path, decimal=".", encoding="utf8", **options):
    reading = pyarrow.csv.ReadOptions(encoding=encoding)
    convert = pyarrow.csv.ConvertOptions(decimal_point=decimal)
    table = pyarrow.csv.read_csv(path, reading, pyarrow.csv.ParseOptions(**options), convert)
    return table.to_pandas(date_as_object=False)


def in_r(function, *more):
    """Read in the process that `read_table` uses, and bring nothing back to Python."""
    return lambda path: bridge.call("is.null", bridge.Call(function, path, *more))


def with_readstat(reader):
    return lambda path: reader(path, dates_as_pandas_datetime=True, apply_value_formats=True)


def write_labelled(writer, **options):
    labels = {"sex": {1: "Male", 2: "Female"}}
    return lambda frame, path: writer(frame, path, variable_value_labels=labels, **options)


def write_text(**options):
    return lambda frame, path: frame.to_csv(path, index=False, **options)


def write_windows_text(frame, path):
    frame.replace("Placebo", "Placébo").to_csv(path, index=False, encoding="cp1252")


def write_in_r(call):
    return lambda frame, path: pb.r(f"function(d, path) {{ {call}; NULL }}", frame, path)


def cells_of(frame):
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [frame.columns.tolist(), *rows]


def write_xls(frame, path):
    import xlwt

    book = xlwt.Workbook()
    sheet, as_date = book.add_sheet("trial"), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for i, row in enumerate(cells_of(frame)):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell, *[as_date] * (frame.columns[j] == "start"))
    book.save(path)


def write_xlsb(frame, path):
    from pyxlsbwriter import XlsbWriter

    with XlsbWriter(str(path)) as book:
        book.add_sheet("trial")
        book.write_sheet(cells_of(frame))


def with_calamine(path):
    return pd.read_excel(path, engine="calamine")


# For each extension: how to write the file, and the library's own way to read it.
FORMATS = {
    "csv": (write_text(), with_arrow),
    "csv.gz": (write_text(compression={"method": "gzip", "compresslevel": 3}), with_arrow),
    "semicolons.csv": (
        write_text(sep=";", decimal=","),
        lambda path: with_arrow(path, delimiter=";", decimal=","),
    ),
    "cp1252.csv": (write_windows_text, lambda path: with_arrow(path, encoding="cp1252")),
    "dat": (write_text(sep=" ", na_rep="NA"), lambda path: with_arrow(path, delimiter=" ")),
    "xlsx": (
        lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
        with_calamine,
    ),
    "xlsb": (write_xlsb, with_calamine),
    "xls": (write_xls, with_calamine),
    "ods": (lambda frame, path: frame.to_excel(path, index=False, engine="odf"), with_calamine),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "rds": (write_in_r("saveRDS(d, path)"), in_r("readRDS")),
    "rdata": (write_in_r("save(d, file = path)"), in_r("load", bridge.Call("new.env"))),
    "sas7bdat": (
        pyreadstat.write_sas7bdat,
        lambda path: pyreadstat.read_sas7bdat(path, dates_as_pandas_datetime=True),
    ),
    "xpt": (
        pyreadstat.write_xport,
        lambda path: pyreadstat.read_xport(path, dates_as_pandas_datetime=True),
    ),
    "dta": (write_labelled(pyreadstat.write_dta), with_readstat(pyreadstat.read_dta)),
    "sav": (write_labelled(pyreadstat.write_sav), with_readstat(pyreadstat.read_sav)),
    "zsav": (
        write_labelled(pyreadstat.write_sav, compress=True),
        with_readstat(pyreadstat.read_sav),
    ),
    "por": (
        lambda frame, path: pyreadstat.write_por(frame.rename(columns=str.upper), path),
        with_readstat(pyreadstat.read_por),
    ),
}
# odfpy holds every cell in memory as an object, and an xls sheet has 65,536 rows.
MOST_ROWS = {"ods": 50_000, "xls": 65_535}


def cpu_seconds(read, path):
    worker = psutil.Process(bridge.worker_pid())
    gc.collect()
    before = time.process_time() + sum(worker.cpu_times()[:2])
    read(path)
    return time.process_time() + sum(worker.cpu_times()[:2]) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formats", nargs="*", help=f"any of {', '.join(FORMATS)}; by default all")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", type=Path)
    given = parser.parse_args()
    if unknown := set(given.formats) - set(FORMATS):
        parser.error(f"unknown format: {', '.join(unknown)}")
    bridge.call("is.null", None)
    print("| File | Library, s | `read_table`, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.formats or FORMATS:
            write, library = FORMATS[name]
            rows = min(given.rows, MOST_ROWS.get(name, given.rows))
            path = Path(given.folder or scratch, f"trial-{rows}.{name}")
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write(trial(rows), path)
            runs = [
                [cpu_seconds(read, path) for read in (library, pb.read_table)]
                for _ in range(given.runs)
            ]
            theirs, ours = np.min(runs, axis=0)
            print(f"| `{name}` | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
