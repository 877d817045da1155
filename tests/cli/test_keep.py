import csv
from datetime import date, datetime
from pathlib import Path
from uuid import UUID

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


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", "x,who\n1,Søren\n"), ("cp932", "x,名前\n1,a\n")]
)
def test_text_in_another_encoding_is_refused_until_that_is_named(encoding, text, capfd):
    Path("a.csv").write_bytes(text.encode(encoding))
    assert main(["fit", "a.csv", "--keep", "all", "-o", "b.csv"]) == 1
    assert "--encoding" in capfd.readouterr().err
    fit("a.csv --keep x -o b.csv")
    fit(f"a.csv --keep all --encoding {encoding} -o b.csv")
    assert [row[:2] for row in read_cells("b.csv")] == [row.split(",") for row in text.split()]


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last", ["", "# A comment makes the reader look closer."])
def test_a_quoted_cell_is_kept_to_the_byte(separator, end, last):
    cells = ["a\r\nb", "c\rd", "e \n f", "g  h", "\N{REPLACEMENT CHARACTER}"]
    rows = [f"x{separator}note", *(f'1.5{separator}"{cell}"' for cell in cells), last]
    Path("a.csv").write_bytes(end.join(rows).encode())
    fit("a.csv --keep note -o b.parquet")
    assert pq.read_table("b.parquet")["note"].to_pylist() == cells


def keep_both(first, second):
    for name, values in (("a", first), ("b", second)):
        pq.write_table(pa.table({"x": np.ones(len(values)), "v": values}), f"{name}.parquet")
    flags = "-k 1 --columns x --keep v -o c.parquet"
    return main(["fit", "a.parquet", "b.parquet", *flags.split()])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.float32([1]), [0.1]),
        ([0.5], [2**60 + 1]),
        ([True], [7]),
        ([date(2024, 1, 1)], [datetime(2024, 1, 1, 9)]),
        ([date(2024, 1, 1)], np.int32([5])),
        ([datetime(2024, 1, 1)], pa.array([0], pa.timestamp("us", "Asia/Tokyo"))),
    ],
)
def test_a_later_value_that_the_first_type_would_change_is_refused(first, second, capfd):
    assert keep_both(first, second) == 1
    assert "The kept column 'v'" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.float32([1]), [0.5, np.nan, None]),
        ([1], np.int8([5])),
        (["a"], [None]),
        (pd.Categorical(["a"]), pd.Categorical(map(str, range(200)))),
    ],
)
def test_a_later_value_that_fits_is_kept(first, second, monkeypatch):
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 1 << 16)
    assert keep_both(first, second) == 0
    np.testing.assert_equal(pq.read_table("c.parquet")["v"].to_pylist()[1:], list(second))


def test_csv_spells_uuids_and_periods():
    table = pa.table(pd.DataFrame({"x": 0.5, "month": pd.PeriodIndex(["2024-03", None], freq="M")}))
    field = pa.field("id", pa.binary(16), metadata={"ARROW:extension:name": "arrow.uuid"})
    key = UUID(int=7**45)
    pq.write_table(table.append_column(field, pa.array([key.bytes, None], field.type)), "a.parquet")
    fit("a.parquet --keep month,id -o b.csv")
    assert read_cells("b.csv")[1:] == [["2024-03", str(key), "0"], ["", "", "0"]]


def test_parquet_output_has_only_the_usual_encodings():
    assert keep_both([1, 2], [3]) == 0
    group = pq.read_metadata("c.parquet").row_group(0)
    for column in map(group.column, range(2)):
        assert set(column.encodings) <= {"PLAIN", "RLE", "RLE_DICTIONARY"}
