import bz2
import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import cure


def lines(X, template="{},{}\n"):
    return "".join(template.format(*row) for row in X.tolist())


def frame(X):
    return pd.DataFrame(X, columns=["x", "y"])


def names_in(path, **options):
    return cure.Table(path, **options).open()[0].feature_names


# What goes above the rows, each row, and what goes below them.
ORDINARY = {
    "commas": ("x,y\n", "{},{}\n", ""),
    "semicolons": ("x;y\n", "{};{}\n", ""),
    "tabs": ("x\ty\n", "{}\t{}\n", ""),
    "bars": ("x|y\n", "{}|{}\n", ""),
    "aligned": ("      x       y\n", "{:>24} {:>24} \n", ""),
    "blanks of both kinds": ("x y\n", "{} \t {}\n", ""),
    "crlf": ("x,y\r\n", "{},{}\r\n", ""),
    "cr": ("x,y\r", "{},{}\r", ""),
    "byte-order mark": ("\ufeffx,y\n", "{},{}\n", ""),
    "no last line end": ("x,y", "\n{},{}", ""),
    "blank rows": ("\n\nx,y\n\n", "{},{}\n\n  \n,\n", "\n" * 400),
    "padded cells": ("x , y\n", " {} , {} \n", ""),
    "quoted cells": ('"x","y"\n', '"{}","{}"\n', ""),
    "quotes after spaces": ('x, y, "a note"\n', '{}, {}, "a, b"\n', ""),
    "trailing separators": ("x,y,\n", "{},{},\n", ",,\n"),
    "trailing separators in data alone": ("x,y\n", "{},{},\n", ""),
    "title": ("Survey of 2024\nx,y\n", "{},{}\n", ""),
    "title with a comma": ("Survey, north\n\nx,y\n", "{},{}\n", ""),
    "title that Excel padded": ("Survey,\n,\nx,y\n", "{},{}\n", ""),
    "details above": ("Rows,40\nSource,lab\n\nx,y\n", "{},{}\n", ""),
    "group names above": (",Place,\nid,x,y\n", "a,{},{}\n", ""),
    "comments": ("# 1,2\n" * 600 + "x,y\n", "{},{}\n", ""),
    "Excel's hint": ("sep=;\nx;y\n", "{};{}\n", ""),
    "text": ("id,x,day,y,time,colour\n", "A12,{},31.01.2024,{},12:30,#ff0000\n", ""),
    "text with numbers in it": ("run id\tx\ty\n", "Run 1234567\t{}\t{}\n", ""),
    "text with other separators": ("x,y,tags\n", "{},{},a;1;2|3\n", ""),
    "quoted separators and line ends": ("x,note,y\n", '{},"a,1\n\n2,""b""\n",{}\n', ""),
    "spaces after quotes": ("x,note,y\n", '{},"a" ,{}\n\n', ""),
    "lone quotes": ("x,y,item\n", '{},{},5" nail\n', ""),
    "an empty column": ("x,gap,y\n", "{},,{}\n", ""),
    "comments between rows": ("x,y\n", "# 1,2\n{},{}\n#\n", "# The end\n"),
    "a quote in a comment": ("x,n,y\r", '{},"a",{}\r# "b\r', ""),
    "comments among blanks": ("x y\n", "{} {}\n# next group\n", ""),
    "a comment's mark within quotes": ("x,note,y\n", '{},"a\n# b,",{}\n', ""),
    "a lone quote beside line ends in quotes": ("x,size,note,y\n", '{},5","a\n\nb\nc",{}\n', ""),
    "doubled tabs": ("x\ty\n", "{}\t\t{}\n", ""),
    "R's write.table": ('"x" "y"\n', '"a b" {} {}\n', ""),
}


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("form", ORDINARY)
def test_ordinary_files_read_as_the_clean_one(form, X, save, read):
    above, template, below = ORDINARY[form]
    path = save(above + lines(X, template) + below)
    assert_array_equal(read(path), X)
    assert names_in(path) == ("x", "y")


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", "   "])
def test_no_header(separator, X, save, read):
    path = save("\ufeff" + lines(X, "{}" + separator + "{}\n"))
    assert_array_equal(read(path), X)
    assert names_in(path) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("31 Jan 2024,1", [1]),
        ("1,2,Flat 12345 North", [1, 2]),
        ("2024-01-31 12:00,1,2", [1, 2]),
        ("1.5,2.5,a;1;2", [1.5, 2.5]),
        ("1.5 2.5 a,1", [1.5, 2.5]),
        ("0,123 456,789", [0.123, 456.789]),
        ("1,5;2 345,5", [1.5, 2345.5]),
        ("100 200", [100, 200]),
        ("1 2\t3", [1, 2, 3]),
    ],
)
def test_the_separator_is_found_with_no_header_to_help(text, expected, save, read):
    assert_array_equal(read(save(text)), [expected])


@pytest.mark.parametrize("header", ["", "x\n"])
def test_one_column(header, X, save, read):
    assert_array_equal(read(save(header + lines(X, "{}\n"))), X[:, :1])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("separator", [";", "\t", " ", ","])
def test_decimal_commas(separator, header, X, tmp_path, read):
    frame(X).to_csv(tmp_path / "a.csv", sep=separator, decimal=",", index=False, header=header)
    assert_array_equal(read(tmp_path / "a.csv"), X)


WRITERS = {
    "pandas": lambda X, path: frame(X).to_csv(path),
    "pandas, shuffled index": lambda X, path: frame(X).set_axis(np.arange(40)[::-1]).to_csv(path),
    "pandas, two levels": lambda X, path: frame(X).set_index([np.ones(40)] * 2).to_csv(path),
    "pandas, saved twice": lambda X, path: frame(X).reset_index(names="Unnamed: 0").to_csv(path),
    "pandas, numbered columns": lambda X, path: pd.DataFrame(X).to_csv(path),
    "pandas, printed": lambda X, path: frame(X).to_string(path, float_format="%.17g"),
    "polars": lambda X, path: pl.DataFrame(X).write_csv(path),
    "savetxt": lambda X, path: np.savetxt(path, X),
    "savetxt, header": lambda X, path: np.savetxt(path, X, header="Run 1 of 2\nx y"),
    "savetxt, comment": lambda X, path: np.savetxt(path, X, delimiter=",", header="1 2 3"),
    "R": lambda X, path: frame(X).set_axis(map(str, range(1, 41))).to_csv(path, quoting=2),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_files_as_libraries_save_them(writer, X, tmp_path, read):
    WRITERS[writer](X, tmp_path / "a.csv")
    assert_array_equal(read(tmp_path / "a.csv"), X)


@pytest.mark.parametrize("header", ["auto", True])
def test_a_comment_may_name_the_columns(header, X, tmp_path, read):
    np.savetxt(tmp_path / "a.txt", X, header="x y")
    assert names_in(tmp_path / "a.txt", header=header) == ("x", "y")
    assert_array_equal(read(tmp_path / "a.txt", header=header), X)


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2)])
def test_compressed(suffix, library, X, tmp_path, read):
    path, data = tmp_path / f"a.csv.{suffix}", library.compress(lines(X).encode())
    path.write_bytes(data)
    assert_array_equal(read(path), X)
    path.write_bytes(data[:-40])
    with pytest.raises(ValueError, match=r"a\.csv"):
        read(path)


@pytest.mark.parametrize("template", ["{},{}\n", "{}   {}\n", "{};{}\n;\n"])
def test_every_float_comes_back_exactly(template, rng, save, read):
    values = rng.integers(0, 2**64, 6000, np.uint64).view(np.float64)
    edges = [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, -0.0]
    X = np.append(values[np.isfinite(values)][:5000], edges).reshape(-1, 2)
    text = lines(X, template)
    assert read(save(text.replace(".", ",") if ";" in text else text)).tobytes() == X.tobytes()


def test_late_decimals_are_not_rounded(save, read):
    assert read(save("x,y\n" + "3,7\n" * 2000 + "3.5,7\n"))[-1, 0] == 3.5


def test_text_in_another_encoding_does_not_matter(X, save, read):
    assert_array_equal(read(save("x,y,Ort\n" + lines(X, "{},{},Köln\n"), encoding="cp1252")), X)


def test_wide_rows(rng, tmp_path, read):
    X = rng.normal(size=(3, 6000))
    np.savetxt(tmp_path / "a.csv", X, delimiter=",")
    assert_array_equal(read(tmp_path / "a.csv"), X)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x,ok\n1.5,True\n2.5,FALSE\n", {}, [[1.5, 1], [2.5, 0]]),
        ('x,y\n"1,234.5",2\n\u22123,4\n', {}, [[1234.5, 2], [-3, 4]]),
        ("x;y\n1.234,5;2\n1\u00a0234,5;4\n", {}, [[1234.5, 2], [1234.5, 4]]),
        ("x;y\n1,234;5,678\n", {}, [[1.234, 5.678]]),
        ("x;y\n1.234;5.678\n", {}, [[1.234, 5.678]]),
        ("x,y\n2,3\n", {"columns": ["y", "x"]}, [[3, 2]]),
        (",x\n2,3\n", {"columns": [0, "x"]}, [[2, 3]]),
        ("PM2.5,rating\n2,average\n3,average\n", {}, [[2], [3]]),
        ("item,x\n# 2 pencil,3\n# a, b\npen,4\n", {}, [[3], [4]]),
        ("ID,x,X\n1,2,3\n", {"exclude": ["id", "x"]}, [[3]]),
        ("x,note\n1,a\0b\n", {}, [[1]]),
        ("x,x\n2,3\n", {}, [[2, 3]]),
        ("x,y,z\n2,3,4\n5,6,?\n", {"columns": "y"}, [[3], [6]]),
    ],
)
def test_values(text, options, expected, save, read):
    assert_array_equal(read(save(text), **options), expected)


# A file, what its error says, an option that it names, and the first row with that option.
AMBIGUOUS = [
    ("0,1,2\n3,5,4\n", "Line 1 .* header of numbers", {"header": True}, [3, 5, 4]),
    ("0,1,2\n3,5,4\n", "Line 1 .* header of numbers", {"header": False}, [0, 1, 2]),
    ("id,2019,2020\n" + "a,1.5,2\n" * 5, "header of numbers", {"header": True}, [1.5, 2]),
    ("x,2020\n1.5,2\n3,4\n", "Line 1, column 0: 'x'", {"header": True}, [1.5, 2]),
    ("x,y\ncm,kg\n1,2\n", "Line 1 may be the header.*'cm'", {"header": True}, [1, 2]),
    ("x,y\n1,2\n3,4\na,b,c\n" + "5,6,7\n" * 3, "another table", {"header": True}, [5, 6, 7]),
    ("Survey\n1,2\n3,4\n", "Line 1 does not name", {"header": False}, [1, 2]),
    ("x\n1,5\n2,5\n", "Line 1 does not name", {"decimal": ","}, [1.5]),
    ('x,y\n"1,234",5\n', "Line 2, column 'x': '1,234'", {"decimal": "."}, [1234, 5]),
    ('x,y\n"1,234",5\n', "Line 2, column 'x': '1,234'", {"decimal": ","}, [1.234, 5]),
    ("x;y\n1.234;5\n987;6\n", "Line 2, column 'x': '1.234'", {"decimal": ","}, [1234, 5]),
    ("id,x\na,1\nTotal,1\n", "Line 3, column 'id': 'Total'", {"columns": ["x"]}, [1]),
    ("id,x\na,1\nMean,1\n", "Line 3, column 'id': 'Mean'", {"columns": ["x"]}, [1]),
    ("id,x\n" + "a,1\n" * 9 + "sum,9\nmean,1\n", "Line 11, .*'sum'", {"columns": ["x"]}, [1]),
    ("150,2\nx,y,z\n1,2,3\n4,5,6\n", "Line 1 seems to be data", {"header": True}, [1, 2, 3]),
    ("x,mass\n1,2.5kg\n3,4kg\n", "Line 2, column 'mass': '2.5kg'", {"columns": ["x"]}, [1]),
    ("[1, 2, 3]\n[4, 5, 6]\n", r"Line 1, column 0: '\[1'", {"columns": [1]}, [2]),
    ("0,1,2\n3,a,4\n5,b,6\n7,c,8\n", "header of numbers", {"header": True}, [3, 4]),
    ("x,cost\n1,$2.50\n3,$4\n", r"Line 2, column 'cost': '\$2.50'", {"columns": ["x"]}, [1]),
    ("x,z\n" + "1,a\n" * 700 + "1,2.5\n", "Line 702, column 'z': '2.5'", {"columns": ["x"]}, [1]),
    ("x,z\n" + "1,\n" * 700 + "1,2.5\n", "Line 702, column 'z': '2.5'", {"columns": ["x"]}, [1]),
]


@pytest.mark.parametrize(
    ("text", "cause", "option", "first_row"), AMBIGUOUS, ids=lambda v: str(v)[:20]
)
def test_a_doubt_names_its_cause_and_its_cure(text, cause, option, first_row, save, read):
    with pytest.raises(ValueError, match=rf"points\.csv: .*{cause}.*{next(iter(option))}="):
        read(save(text))
    assert_array_equal(read(save(text), **option)[0], first_row)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("position", [0, 1, 25, 40])
@pytest.mark.parametrize("value", ["", "NA", "#N/A", "nan", "-inf", "1e999", "1.5x", "True", "1 2"])
def test_a_bad_cell_is_named(value, position, X, save, read):
    path = save(f"Title\nx,y\n\n{lines(X[:position])}{value},1\n{lines(X[position:])}")
    with pytest.raises(ValueError, match=rf"points\.csv: Line {position + 4}, column 'x'") as error:
        read(path)
    assert repr(value) in str(error.value)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\nNA,NA\n1,2\n", "Line 2, column 'x': 'NA'"),
        ("NA,NA\n1,2\n", "Line 1, column 0: 'NA'"),
        ("x,y\n1,\n2,\n3,\n4,5\n", "Line 2, column 'y': '' is a missing value"),
        ("x,y\n1,2\nx,y\n3,4\n", "Line 3, column 'x': 'x'"),
        ('x\n1\n""\n2\n', "Line 3, column 'x': ''"),
        ('x,note\n1,"a\nb"\n?,c\n', "Line 4, column 'x': '\\?'"),
        ("x,y\n1,2\n3\n4,5\n", "Line 3 does not have 2 cells"),
        ("1,2,3\n4,5\n6,7\n", "Line 1 does not have 2 cells"),
        ("x,y\n1,2\n3,4\nSource: lab\n", "Line 4 .*'Source: lab'"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "Line 1 does not name the 4 columns"),
        ('x,note\n1,a\n2,"b\n3,c\n4,d\n', "Line 3 has a quote that does not close"),
        ('x,note\n1,a\n2,"b\n3,c\n4,"d"\n', "Line 3 has a quote that does not close"),
        ("x;y\n1,5;2,5\n1.234;3,5\n", "Line 3, column 'x': '1.234'"),
        ("x,y\na,b\n", "no column of numbers"),
        ("x,y\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_faulty_file_loses_no_row_in_silence(text, message, save, read):
    with pytest.raises(ValueError, match=rf"points\.csv: .*{message}"):
        read(save(text))


def test_utf_16_is_refused_until_it_is_named(X, save, read):
    path = save(lines(X), encoding="utf-16")
    with pytest.raises(ValueError, match=r"not UTF-8.*--encoding utf-16"):
        read(path)
    assert_array_equal(read(path, encoding="utf-16"), X)


def test_a_name_is_matched_only_in_the_right_encoding(X, save, read):
    path = save("Höhe,y\n" + lines(X), encoding="cp1252")
    model = cure.CURE(2).fit(pd.DataFrame(X, columns=["Höhe", "y"]))
    assert_array_equal(read(path), X)
    for call in (model.predict, lambda path: read(path, columns=["Höhe"])):
        with pytest.raises(ValueError, match="--encoding"):
            call(path)
    assert_array_equal(model.predict(cure.Table(path, encoding="cp1252")), model.labels_)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("header", ["auto", False])
@pytest.mark.parametrize(("row", "blank"), [(0, "   "), (0, "\t\t"), (7, "\t\t"), (599, " ")])
def test_uneven_blanks_lose_no_row(row, blank, header, rng, save, read):
    X = rng.normal(size=(600, 3))
    rows = lines(X, "{}\t{}\t{}\n").splitlines()
    rows[row] = rows[row].replace("\t", blank, 1)
    assert_array_equal(read(save("\n".join(rows)), header=header), X)


@pytest.mark.parametrize("first", ["1,2", "1.5 2,3", "a,2", "1;2;3"])
def test_a_faulty_first_row_is_no_title(first, save, read):
    with pytest.raises(ValueError, match="Line 1 does not have 3 cells"):
        read(save(f"{first}\n" + "4,5,6\n" * 3), header=False)


@pytest.mark.parametrize("size", [1, 7, 30, 10_000])
def test_a_footer_is_told_from_a_category_wherever_chunks_end(size, save, read, monkeypatch):
    monkeypatch.setattr("cure.io.csv.reader.CHUNK_CHARACTERS", size)
    monkeypatch.setattr("cure.io.csv.reader._CHARACTERS_PER_COLUMN", 0)
    body = "kind,x\n" + "kind,1\n" * 20
    for category in ("mean,1\n" + "kind,1\n" * 20, "mean,1\n" * 21):
        assert len(read(save(body + category))) == 41
    with pytest.raises(ValueError, match="Line 22, column 'kind': 'Sum' may mark a summary"):
        read(save(body + "Sum,20\nMean,1\nstd,0\n" + "\n" * 30))


def test_a_total_is_noticed_in_an_excluded_column(save, read):
    with pytest.raises(ValueError, match="Line 4, column 'id': 'Total'"):
        read(save("id,x\n7,1\n9,2\nTotal,3\n"), exclude=["id"])


def test_a_brand_named_total_is_no_summary(save, read):
    assert len(read(save("brand,x\n" + "Aral,1\nTotal,2\n" * 9), exclude=["brand"])) == 18


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_hashes_are_text_though_some_look_like_numbers(suffix, rng, tmp_path, read):
    table = pd.DataFrame({"hash": [f"{n:04x}" for n in rng.integers(2**16, size=700)], "x": 1.5})
    assert table["hash"][500:].str.isdigit().any()
    getattr(table, f"to_{suffix}")(path := tmp_path / f"a.{suffix}")
    assert_array_equal(read(path), table[["x"]])
    for dirty in (["<LOD"] * 690 + list("0123456789"), list("abcde") + ["1"] * 695):
        getattr(table.assign(hash=dirty), f"to_{suffix}")(path)
        with pytest.raises(ValueError, match="column 'hash'"):
            read(path)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_categories_that_are_named_as_a_feature(suffix, tmp_path, read):
    table = pd.DataFrame({"kind": ["oak", "ash"], "x": 1.5})
    getattr(table, f"to_{suffix}")(path := tmp_path / f"a.{suffix}")
    with pytest.raises(ValueError, match=r"column 'kind': 'oak' is text.*encode its categories"):
        read(path, columns=["kind", "x"])


@pytest.mark.parametrize(
    "cell", ["a" * 140_000, '"' + "a, b\n" * 30_000 + '"'], ids=["one", "many"]
)
def test_a_cell_may_be_long(cell, X, save, read):
    path = save(f"note,x,y\n{cell},{lines(X[:1])}" + lines(X[1:], "b,{},{}\n"))
    assert_array_equal(read(path), X)
