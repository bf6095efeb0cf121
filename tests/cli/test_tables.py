"""Text tables as people save them."""

import gzip
import os

import numpy as np
import pytest

CLEAN = "name,x,y\nAnn Lee,1.5,-2\nBob,1234.25,4\nCy,0.25,10\n"
MEANS = {"x": 412.0, "y": 4.0}
NUMBERS = "1.5,-2\n1234.25,4\n0.25,10\n"
UNNAMED = {"column1": 412.0, "column2": 4.0}


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def quoted(line):
    return ",".join(f'"{cell}"' for cell in line.split(","))


GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": '  name   x  y\n"Ann Lee" 1.5 \t-2\nBob 1234.25    4  \n Cy\t0.25 10\n',
    "spaces and decimal commas": "name x y\nAnn 1,5 -2\nBob 1234,25 4\nCy 0,25 10\n",
    "aligned with tabs": "x\t\ty\n1.5\t\t-2\n1234.25\t4\n0.25\t\t10\n",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "bom": "\ufeffx,y\n" + NUMBERS,
    "quotes": each_line(CLEAN, quoted),
    "quoted comma and line end": CLEAN.replace("Ann Lee", '"Lee,\n""Ann"""'),
    "inch mark": CLEAN.replace("Bob", 'Bob 6" tall'),
    "decimal commas": GERMAN,
    "quoted decimal commas": 'x,y\n"1,5",-2\n"1234,25",4\n"0,25",10\n',
    "thousands with commas": CLEAN.replace("1234.25", '"1,234.25"'),
    "thousands with points": GERMAN.replace("1234,25", "1.234,25"),
    "thousands with spaces": GERMAN.replace("1234,25", "1\u202f234,25"),
    "title": "Survey of 2020\n\n" + CLEAN,
    "title over spaces": "My survey\nx y\n" + NUMBERS.replace(",", " "),
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "export details": "Exported,2020\nBy,me\n" + CLEAN,
    "group names": "Who,Where,\n" + CLEAN,
    "comments": "# one, two\n" * 300 + CLEAN.replace("Bob", "# three\nBob"),
    "header as a comment": "# x y\n" + NUMBERS.replace(",", " "),
    "excel hint": "sep=;\n" + GERMAN,
    "empty rows": "\n" + CLEAN.replace("\nBob", "\n\n  \n,,\nBob") + ",,\n\n",
    "trailing separators": each_line(CLEAN, lambda line: line + ",,"),
    "trailing separators on rows only": "x,y\n" + each_line(NUMBERS, lambda line: line + ","),
    "padded cells": CLEAN.replace(",", " , "),
    "spaces that do not break": CLEAN.replace(",1.5", ",\u00a01.5\u00a0"),
    "signs and exponents": "x,y\n+15e-1,\u22122\n1.23425E+03,4.\n.25,+10\n",
    "accounts": "x,y\n$1.50,(2)\n$1234.25,4\n$0.25,10\n",
    "percentages": "x,y\n1.5%,-2\n1234.25%,4\n0.25 %,10\n",
    "dates": "on,x,y\n2 Jan 2020,1.5,-2\n03.01.2020,1234.25,4\n2020-01-04 10:00,0.25,10\n",
    "day numbers": "Start Date,x,y\n43832,1.5,-2\n43900,1234.25,4\n43834,0.25,10\n",
    "pandas index": ",x,y\n0,1.5,-2\n1,1234.25,4\n2,0.25,10\n",
    "id": "CustomerID,x,y\n7,1.5,-2\n8,1234.25,4\n9,0.25,10\n",
    "row names from R": '"x" "y"\n"1" 1.5 -2\n"2" 1234.25 4\n"3" 0.25 10\n',
    "notes left off": "x,y,note\n1.5,-2\n1234.25,4,odd\n0.25,10\n",
    "totals": CLEAN + "Total,1236,12\n",
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_reads_like_the_clean_file(cli, form):
    fit = cli.read(SAME_AS_CLEAN[form])
    assert fit.means == MEANS
    assert fit.labels == [0, 0, 0]


@pytest.mark.parametrize(
    "text",
    [NUMBERS, "A title\n" + NUMBERS, "A long title here\n" + NUMBERS.replace(",", "  ")],
)
def test_no_header(cli, text):
    assert cli.read(text).means == UNNAMED


def test_a_header_is_not_read_as_data(cli):
    for precision in ("float32", "float64"):
        fit = cli.read("x\n10\n12\n", "--precision", precision)
        assert (fit.summary["points"], fit.means) == (2, {"x": 11})


def test_years_as_names(cli):
    fit = cli.read("country,2019,2020\nA,1,2\nB,3,6\n")
    assert fit.means == {"2019": 2, "2020": 4}
    assert cli.read(",0,1\n0,1,2\n1,3,6\n").means == {"0": 2, "1": 4}


@pytest.mark.parametrize(
    ("text", "place", "flags", "means"),
    [
        ('x\n"1,234"\n"2,000"\n', "line 2, column 1", "--input.decimal .", {"x": 1617}),
        ('x\n"1,250"\n"2,000"\n', "line 2, column 1", "--input.decimal ,", {"x": 1.625}),
        ("x;y\n1;1.250\n3;2.000\n", "line 2, column 2", "--input.decimal ,", {"x": 2, "y": 1625}),
        ("x\n1,5\n2,25\n", "line 2", "--input.decimal ,", {"x": 1.875}),
        ("x\n1,5\n3,25\n", "line 2", "--input.delimiter ,", {"column1": 2, "column2": 15}),
        ("x,5\n1,2\n3,4\n", "line 1", "--input.header true", {"x": 2, "5": 3}),
        ("0,1\n0.5,1.5\n1.5,2.5\n", "line 1", "--input.header true", {"0": 1, "1": 2}),
        ("2019,2020\n1,2\n", "line 1", "--input.header false", {"column1": 1010, "column2": 1011}),
        (
            "Oslo, May\n1,2,3\n",
            "line 1",
            "--input.header false",
            {"column1": 1, "column2": 2, "column3": 3},
        ),
        (b"x,\xb5m\n1,2\n", "line 1", "--input.encoding latin1", {"x": 1, "\u00b5m": 2}),
        ("x\n1\n".encode("utf-16"), "line 1", "--input.encoding utf-16", {"x": 1}),
        ("x\n1\n".encode("utf-16-le"), "line 1", "--input.encoding utf-16le", {"x": 1}),
        ("x\n1\ngone\n3\n", "line 3, column 1", "--input.missing-values gone", {"x": 2}),
    ],
)
def test_doubt_names_the_key_that_settles_it(cli, text, place, flags, means):
    message = cli.refuse(text)
    assert place in message
    assert flags.split()[0][2:].replace("-", "_") in message
    assert cli.read(text, *flags.split()).means == means


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,abc\n5,6\n", "line 3, column 2 (y): 'abc'"),
        ("x,y\r1,2\r\r3,4 kg\r5,6\r", "line 4, column 2 (y): '4 kg'"),
        ("x,y\nfoo,bar\n1,2\n3,4\n", "line 2, column 1 (x): 'foo'"),
        ("x,y\n1,unknown\n2,unknown\n4,3\n", "line 2, column 2 (y): 'unknown'"),
        ("x,y\n1,2\n3,inf\n", "'inf' is not a finite number"),
        ("x,y\n1,2\n3,1e999\n", "'1e999' is not a finite number"),
        ("x,y\n1,2\n3,4\nx,y\n5,6\n", "line 4, column 1"),
        ("x;y\n1,5;2,5\n3,5;4.5\n", "does not go with the file's decimal comma"),
        ("x;y\n1,5;2,5\n3,5;1.360E+03\n", "does not go with the file's decimal comma"),
        ("x,y\n5%,1\n0.5,2\n", "mixes currencies, or percentages"),
        ("x,y\n$5,1\n\u20ac6,2\n", "mixes currencies"),
        ("x,y\n1,2\n3\n5,6\n", "line 3 has 1 cell,"),
        ("Ann Lee 1 2\nBob 3 4\nCy 5 6\n", "line 1"),
        ("2\n1,2\n5,6\n", "line 1 has 1 cell,"),
        ("x,y\n1,2\n3,4,5\n5,6\n", "line 3 has 3 cells"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "the header has 2 cells, but the rows have 4"),
        ('n,x\na,1\n"b,2\nc,3\n', "line 3: a quote is not closed"),
        ('n,x\na,1\n"b,2\n"c",3\n', "line 3: a quote is not closed"),
        (b"n,x\na,1\n\xff,2\n", "line 3: the bytes are not utf-8"),
        ("a,b\nc,d\n", "no column of numbers"),
        ("x,y\n", "no rows"),
        ("\n\n", "no rows"),
        ("", "is empty"),
        (b"PK\x03\x04rest", "xlsx"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        ("x,y,z\n1,,1\n2,NA,2\n3,3,\n4,4,4\n", "more than half. Missing: y (2), z (1)"),
    ],
)
def test_bad_tables_are_refused(cli, text, message):
    assert message in cli.refuse(text)


def beside(other, cells, delimiter=";"):
    return f"x{delimiter}y\n" + "".join(f"{other}{delimiter}{cell}\n" for cell in cells)


GROUPED = ["980", "1,360", "2,450", "12,000", "760"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (beside("7", GROUPED), "1,360"),
        (beside("7", ["1360", "1,360"]), "1,360"),
        (beside("7", ["NA", "1,360", "2,450"]), "1,360"),
        (beside("0,5", GROUPED), "1,360"),
        (beside("0,5", GROUPED, "\t"), "1,360"),
        (beside('"0,5"', [f'"{cell}"' for cell in GROUPED], ","), "1,360"),
        (beside("0,5", ["-980", "-1,000", "", "2,000"]), "-1,000"),
        (beside("0,5", ["$980", "$1,360"]), "$1,360"),
    ],
)
def test_commas_that_may_group_thousands_are_refused(cli, text, value):
    message = cli.refuse(text)
    assert f"line 3, column 2 (y): '{value}' is ambiguous" in message
    assert "input.decimal" in message


def test_doubtful_commas_can_be_settled_or_left_out(cli):
    assert cli.read(beside("7", GROUPED), "--input.decimal", ".").means["y"] == 3510
    text = beside("0,5", GROUPED)
    assert cli.read(text, "--input.decimal", ",").means["y"] == pytest.approx(351.162)
    assert cli.read(text, "--input.columns", "x").means == {"x": 0.5}


@pytest.mark.parametrize(
    ("other", "cells", "total"),
    [
        ("7", ["1,360", "980", "0,360"], 981.72),
        ("7", ["1,360", "980", "1,36"], 982.72),
        ("7", ["1,360", "980", "1234,567"], 2215.927),
        ("7", ["1,360", "980", "1,360E+03"], 2341.36),
        ("0,5", ["1,360", "980", "1360"], 2341.36),
        ("0,5", ["1,360", "2,450"], 3.81),
        ("0,5", ["1.360", "980"], 2340),
        ("0.5", ["1,360", "980"], 2340),
        ("0.5", ["1.360", "980"], 981.36),
    ],
)
def test_marks_that_are_not_in_doubt(cli, other, cells, total):
    assert cli.read(beside(other, cells)).means["y"] == pytest.approx(total / len(cells))


def test_decimal_points_beside_whole_numbers(cli):
    assert cli.read(beside("7", ["1.250", "980"], ",")).means["y"] == 490.625


def test_left_out_columns_are_listed(cli):
    fit = cli.read("id,name,x,gap\n1,a,5,\n2,b,7,\n")
    assert fit.summary["skipped_columns"] == ["id", "name", "gap"]
    assert "id (row numbers), name (text), gap (empty)" in fit.notes


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("id,x\n1,5\n3,7\n", ["id", "x"]),
        ("width,x\n1,5\n2,7\n", ["width", "x"]),
        ("id,name\n1,a\n2,b\n", ["id"]),
        ("1,5\n2,7\n", ["column1", "column2"]),
        ("x,x\n1,5\n2,7\n", ["x", "x.2"]),
    ],
)
def test_columns_that_stay(cli, text, columns):
    assert cli.read(text).summary["columns"] == columns


def test_a_row_called_total_stays_unless_it_sums(cli):
    assert cli.read("firm,x\nShell,1\nBP,2\nTotal,6\n").means == {"x": 3}


def test_columns_by_name_in_any_case_or_by_position(cli):
    text = "Gr\u00d6\u00dfe,Body Mass,z\n1,2,oops\n3,6,4\n"
    fit = cli.read(text, "--input.columns", "body_mass,gr\u00f6\u00dfe")
    assert list(fit.means.items()) == [("Body Mass", 4), ("Gr\u00d6\u00dfe", 2)]
    assert cli.read(text, "--input.columns", "2").means == {"Body Mass": 4}
    for columns, message in [("w", "Body Mass, z"), ("0", "count from 1"), ("2,2", "twice")]:
        assert message in cli.refuse(text, "--input.columns", columns, status=2)
    assert "more than one" in cli.refuse("Ab,aB\n1,2\n", "--input.columns", "ab", status=2)


def test_rows_that_lack_a_value(cli):
    text = "n,x,y\na,NA,1\n,1,2\nc,3,4\nd,5,\ne,-200.0,1\nf,5,6\n"
    fit = cli.read(text, "--input.missing-values", "-200")
    assert fit.means == {"x": 3, "y": 4}
    assert fit.labels == [-1, 0, 0, -1, -1, 0]
    assert fit.summary["skipped_rows"] == 3
    assert "left out 3 of 6 rows" in fit.notes
    assert "line 2, column 2 (x)" in cli.refuse(text, "--input.missing", "error")


def test_weights(cli):
    assert cli.read("x,W\n0,1\n2,3\n9,\n", "--input.weights", "w").means == {"x": 1.5}
    weights = cli.file("1\n7\n3\n", "weights.txt")
    fit = cli.read("x\n0\nNA\n2\n", "--input.weights", weights)
    assert (fit.means, fit.summary["masses"], fit.summary["inertia"]) == ({"x": 1.5}, [4], 3)
    assert "3 weights" in cli.refuse("x\n0\n2\n", "--input.weights", weights)
    assert "line 3, column 2" in cli.refuse("x,w\n0,1\n2,-3\n", "--input.weights", "w")
    assert "nor is that a file" in cli.refuse("x\n0\n", "--input.weights", "w", status=2)


def test_standard_input(cli):
    for content in (CLEAN.encode(), gzip.compress(CLEAN.encode())):
        assert cli.fit("-", "-k", 1, stdin=content).means == MEANS


ROWS = 300_000


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("x,y\n1,2\n,\n3,4\n", True),
        ('x\n1\n""\n3\n', True),
        ("x,y\n1,2\n\n3,4\n,\n", False),
    ],
)
def test_empty_rows_that_shift_the_labels_get_a_note(cli, text, noted):
    fit = cli.read(text)
    assert fit.labels == [0, 0]
    assert ("empty rows, the first on line 3" in fit.notes) == noted


def long_table(row, header="x,y"):
    return header + "\r\n" + "".join(row(i) + "\r\n" for i in range(ROWS))


@pytest.mark.parametrize(
    "row",
    [
        lambda i: f"{i}.0000000,{i % 2}",
        lambda i: f"{i}.0000000,{i % 2}" + "\n" * (i % 1000 == 0),
        lambda i: f'{i},{i % 2},"a\nb\nc\nd\ne\nf\ng\nh\ni"',
        lambda i: f'{i},{i % 2},"' + "\n1,2,a" * 9 + '"',
        lambda i: f'"{i}","{i % 2}","the ""{i}"" \u00e9\u20ac\U0001f600"',
    ],
    ids=["plain", "empty rows", "cells of several lines", "cells like rows", "quotes and UTF-8"],
)
def test_a_table_of_several_pieces_keeps_its_order(cli, row):
    cli.file(long_table(row, "x,y,note"))
    start = cli.file("x,y\n0,0\n0,1\n", "start.csv")
    fit = cli.fit("data.csv", "--init", start, "--max-iter", 1)
    assert fit.centroids.tolist() == [[ROWS / 2 - 1, 0], [ROWS / 2, 1]]
    assert fit.labels == [0] * (ROWS // 2 + 1) + [1] * (ROWS // 2 - 1)


def test_what_comes_late_in_a_long_table(cli):
    last = ROWS - 1
    assert f"line {ROWS + 1}, column 2" in cli.refuse(
        long_table(lambda i: f"{i}.0000000,{'oops' if i == last else 1}")
    )
    fit = cli.read(long_table(lambda i: f"1\t{'1,5' if i == last else 0}", "x\ty"))
    assert fit.means == {"x": 1, "y": 1.5 / ROWS}
    fit = cli.read(long_table(lambda i: f"1,{'' if i < 1000 else 2}"))
    assert (fit.means, fit.summary["skipped_rows"]) == ({"x": 1, "y": 2}, 1000)


@pytest.mark.parametrize("shift", range(4))
def test_utf8_is_checked_across_blocks(cli, shift):
    rows = (4 << 20) // 101 - 1
    head = b"x,note\n" + (b"1," + b"a" * 98 + b"\n") * rows + b"1,"
    head = head.ljust((4 << 20) - shift, b"a")
    face = "\U0001f600".encode()
    assert cli.read(head + face + b"\n").means == {"x": 1}
    assert f"line {rows + 2}: the bytes are not" in cli.refuse(head + face + b"\x80\n")


def test_commas_are_judged_by_all_rows(cli):
    def ending(last):
        return long_table(lambda i: last if i == ROWS - 1 else f"7;{'1,000' if i else 1}", "x;y")

    assert "line 3, column 2 (y): '1,000'" in cli.refuse(ending("0,5;1"))
    assert cli.read(ending("7;1,0")).means["y"] == 1
    assert cli.read(ending("0.5;1")).means["y"] == pytest.approx(1000, abs=0.01)


def test_scaling_is_the_same_on_one_core(cli):
    values = np.random.default_rng(0).normal(5, [1, 100], (ROWS, 2))
    path = cli.file(long_table(lambda i: f"{values[i, 0]},{values[i, 1]}"))
    words = (path, "-k", 2, "--max-iter", 2, "--input.scale", "standard")
    core = {min(os.sched_getaffinity(0))}
    fits = cli.fit(*words), cli.fit(*words, preexec_fn=lambda: os.sched_setaffinity(0, core))
    assert len({(fit.folder / "model.safetensors").read_bytes() for fit in fits}) == 1
