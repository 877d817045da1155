import csv
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cure.cli.main import main

TEXTS = ["007", " padded ", 'a, "b"', "two\n\n# lines", "", "Köln", "-3.5", "1e5", "NA"]
FORMULAS = ["=1+1", "+47 22", "-x", "@SUM(A1)", " =A1", "\tx"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 8)
    monkeypatch.setattr("cure.io.csv.reader.CHUNK_CHARACTERS", 20)
    monkeypatch.setattr("cure.io.csv.reader._CHARACTERS_PER_COLUMN", 1)


def fit(command):
    assert main(["fit", "-k", "1", *command.split()]) == 0


def read_cells(name, **options):
    with open(name, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, **options))


@pytest.mark.parametrize("source", ["a.csv", "a.parquet"])
def test_text_stays_as_it_was_unless_a_spreadsheet_would_run_it(source):
    frame = pd.DataFrame({"=note": TEXTS + FORMULAS, "x": 0.5})
    frame.to_csv("a.csv", index=False, lineterminator="\n")
    frame.to_parquet("a.parquet")
    for output in ("b.csv", "b.tsv", "b.parquet"):
        fit(f"{source} --columns x --keep =note -o {output}")
    cells = [[text, "0"] for text in TEXTS] + [[f"'{text}", "0"] for text in FORMULAS]
    assert (
        read_cells("b.csv") == read_cells("b.tsv", delimiter="\t") == [["'=note", "label"], *cells]
    )
    assert pq.read_table("b.parquet").to_pydict() == {"=note": TEXTS + FORMULAS, "label": [0] * 15}


def test_all_columns_with_missing_cells_weights_and_a_saved_model(capfd):
    Path("a.csv").write_text("id;label;x;w\n007;a;1,50;2\n\n008;b;;1\n009;c;-2,0;0\n")
    expected = 'id,label.1,x,w,label\n007,a,"1,50",2,0\n008,b,,1,-1\n009,c,"-2,0",0,0\n'
    fit("a.csv --exclude id --weights w --missing skip --keep all --model m.npz")
    out, err = capfd.readouterr()
    assert out == expected
    assert err.startswith("Columns: 'x' (weights: 'w'; left out: 'id', 'label')")
    assert main(["predict", "m.npz", "a.csv", "--keep", "all"]) == 0
    assert capfd.readouterr().out == expected


def test_parquet_keeps_its_types_and_csv_spells_them():
    columns = {
        "n": pa.array([-(2**62) - 1, None], pa.int64()),
        "day": [date(2024, 1, 31), None],
        "kind": pa.array(["=a", "b"]).dictionary_encode(),
        "v": [[1.5, 2.0], [3.0, 4.0]],
    }
    pq.write_table(pa.table(columns), "a.parquet")
    for output in ("b.csv", "b.parquet"):
        fit(f"a.parquet --columns v --keep all -o {output}")
    assert pq.read_table("b.parquet").drop_columns("label") == pq.read_table("a.parquet")
    assert read_cells("b.csv")[1:] == [
        [str(-(2**62) - 1), "2024-01-31", "'=a", "[1.5, 2.0]", "0"],
        ["", "", "b", "[3.0, 4.0]", "0"],
    ]


def test_columns_of_folders_and_of_npy_files(capfd):
    pd.DataFrame({"x": [1.5, 2.5], "city": ["A/B", "C"]}).to_parquet("t", partition_cols=["city"])
    fit("t --keep all")
    assert capfd.readouterr().out == "x,city,label\n1.5,A/B,0\n2.5,C,0\n"
    np.save("a.npy", np.array([[2**60 + 1, 5], [3, 6]], ">i8"))
    fit("a.npy --exclude 0 --keep 0")
    assert capfd.readouterr().out == f"0,label\n{2**60 + 1},0\n3,0\n"


def test_files_are_matched_by_name_and_never_lose_a_zero(capfd):
    pd.DataFrame({"id": [6], "x": [1.5]}).to_parquet("a.parquet")
    Path("b.csv").write_text("x,id\n2.5,007\n")
    fit("a.parquet b.csv --exclude id --keep id")
    assert capfd.readouterr().out == "id,label\n6,0\n007,0\n"
    assert main(["fit", "a.parquet", "b.csv", "-k", "1", "--keep", "id", "-o", "c.parquet"]) == 1
    assert "'id' has type int64 in one file" in capfd.readouterr().err
    assert not Path("c.parquet").exists()


def test_the_summary_counts_empty_rows_and_apostrophes(capfd):
    Path("a.csv").write_text('x,note\n1,=a\n\n,\n2,"b\n\nc"\n# remark\n3,@d\n4,-5.5.\n\n\n')
    fit("a.csv --columns x --keep note")
    summary = capfd.readouterr().err
    assert "got no label: 2." in summary
    assert "runs them: 2." in summary
    fit("a.csv --columns x --keep note --missing skip -o b.parquet")
    summary = capfd.readouterr().err
    assert "got no label: 1." in summary
    assert "apostrophe" not in summary
