"""Lines above the data. The first option that a refusal names must give the right table."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cure

SOURCE = '"Source","Bureau",\n\n"Updated","2020-02-03",\n\n'
YEARS = '"Land","1999","2000","2001",\n'
PLY = "ply\nformat ascii 1.0\nelement vertex 40\n" + "".join(f"property float {c}\n" for c in "xyz")
PCD = (
    "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 40\n"
    "HEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 40\nDATA ascii\n"
)
ARFF = "@relation soil\n" + "".join(f"@attribute {c} numeric\n" for c in "xyz")
REMARKS = "% Title of the set\n% 1. Rows 40\n% 2. Sites 3\n%   0   25\n% low, high, mean, kind\n\n"

# What goes above the rows, each row, and the names to find.
FILES = {
    "years below notes": (SOURCE + YEARS, '"Chad","{}","{}","{}",\n', ("1999", "2000", "2001")),
    "years below padded notes": (
        "Source,Bureau,,\n,,,\nLand,1999,2000,2001\n",
        "Chad,{},{},{}\n",
        ("1999", "2000", "2001"),
    ),
    "a year among names": ("Survey\nx,y,2020\n", "{},{},{}\n", ("x", "y", "2020")),
    "units": ("x,y,z\nm,m,kg\n", "{},{},{}\n", tuple("xyz")),
    "a logger's three rows": ("Logger,7\nx,y,z\nm,s,kg\nAvg,Min,Max\n", "{},{},{}\n", tuple("xyz")),
    "groups above names": ("site,site,load\nx,y,z\n", "{},{},{}\n", tuple("xyz")),
    "a rule below the names": ("x y z\n=====\n", "{} {} {}\n", None),
    "PLY": (PLY + "end_header\n", "{} {} {}\n", None),
    "PCD": (PCD, "{} {} {}\n", None),
    "ARFF": (ARFF + "@attribute kind {a,b,c,d}\n\n@data\n", "{},{},{},a\n", None),
    "ARFF, with remarks": (REMARKS + ARFF + "@attribute k {a,1,2}\n@data\n", "{},{},{},a\n", None),
}


def follow_advice(path):
    try:
        list(table := cure.Table(path))
    except ValueError as error:
        option = re.search(r"--(no-header|header|decimal|missing|columns)", str(error))[1]
        table = cure.Table(path, header={"header": True, "no-header": False}[option])
    return np.concatenate(list(table)), table.open()[0].feature_names


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("is_whole", [False, True])
def test_the_first_advice_is_right(name, is_whole, rng, save):
    above, template, names = FILES[name]
    X = rng.integers(3000, 9000, (40, 3)) if is_whole else rng.normal(size=(40, 3))
    rows, found = follow_advice(save(above + "".join(template.format(*r) for r in X.tolist())))
    assert_array_equal(rows, X)
    assert found == names


def test_a_line_of_counts_is_no_point_but_the_origin_is(save):
    points = "0.5 1.5 2.5\n" * 40
    assert len(follow_advice(save("OFF\n40 0 0\n" + points))[0]) == 40
    assert len(follow_advice(save(PLY + "end_header\n0 0 0\n" + points))[0]) == 41


@pytest.mark.parametrize("header", [True, False])
def test_no_option_skips_a_row_of_data(header, save, read):
    with pytest.raises(ValueError, match="Line 3 "):
        read(save("x,y\n1.5,\nnote\n" + "3.5,4.5\n" * 5), header=header)
