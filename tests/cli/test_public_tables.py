"""Other people's files, from the folder named by KMEANS_CL_TEST_DATA."""

import json

import numpy as np
import pandas as pd
import pytest

AIR = {"sep": ";", "decimal": ",", "usecols": range(2, 15)}
FISCAL = "csvkit/FY09_EDU_Recipients_by_State.csv"


@pytest.mark.parametrize(
    ("name", "flags", "reading", "shape"),
    [
        ("tables/penguins.csv", "", {}, (342, 5)),
        ("tables/penguins_raw.csv", "", {}, (330, 7)),
        ("tables/iris.csv", "", {"header": None}, (150, 4)),
        ("tables/wine.csv", "", {"header": None}, (178, 14)),
        ("tables/AirQualityUCI.csv", "", AIR, (9357, 13)),
        ("tables/2014_us_cities.csv", "", {}, (3228, 3)),
        ("sipu/s1.txt", "", {"header": None, "sep": r"\s+"}, (5000, 2)),
        ("mssc/iris.txt", "", {"header": None, "sep": " "}, (150, 4)),
        (FISCAL, "--input.decimal .", {"thousands": ",", "usecols": range(9)}, (52, 7)),
    ],
)
def test_agrees_with_pandas(cli, public_data, name, flags, reading, shape):
    expected = pd.read_csv(public_data / name, **reading).select_dtypes("number").dropna()
    fit = cli.read(public_data / name, *flags.split())
    assert (fit.summary["points"], fit.summary["features"]) == expected.shape == shape
    np.testing.assert_allclose(fit.centroids[0], expected.mean(), rtol=1e-12)


def test_markers_that_would_lose_most_rows(cli, public_data):
    path = public_data / "tables/AirQualityUCI.csv"
    assert "Missing: NMHC(GT) (8443)" in cli.refuse(path, "--input.missing-values", "-200")


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        (FISCAL.split("/")[1], "input.decimal"),
        ("bad.csv", "line 2"),
        ("blanks.csv", "no column of numbers"),
        ("dummy.tsv", {"a": 1, "b": 2, "c": 3}),
        ("empty.csv", "no rows"),
        ("mac_newlines.csv", "line 3, column 1"),
        ("no_header_row.csv", {"column1": 1, "column2": 2, "column3": 3}),
        ("optional_quote_characters.csv", {"a": 1, "b": 2, "c": 3}),
        ("test_empty_columns.csv", "no column of numbers"),
        ("test_latin1.csv", "line 3: the bytes are not utf-8 text; set input.encoding"),
        ("test_locale.csv", {"a": 1.7, "b": 200_000_000}),
        ("test_precision.csv", {"a": 1.234567}),
        ("test_skip_lines.csv", {"a": 1, "b": 2, "c": 3}),
        ("test_utf16_little.csv", "input.encoding"),
        ("test_utf8_bom.csv", "line 3, column 3 (baz)"),
    ],
)
def test_csvkit(cli, public_data, name, outcome):
    path = public_data / "csvkit" / name
    if isinstance(outcome, str):
        assert outcome in cli.refuse(path)
    else:
        assert cli.read(path).means == outcome


def test_csv_spectrum_column_by_column(cli, public_data):
    paths = sorted((public_data / "csv-spectrum/csvs").glob("*.csv"))
    assert paths
    for path in paths:
        rows = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_text())
        for name in rows[0]:
            cells = [row[name] for row in rows if row[name]]
            words = [cell for cell in cells if not cell.isdigit()]
            if words:
                first_line = words[0].splitlines()[0]
                assert f"({name}): '{first_line}" in cli.refuse(path, "--input.columns", name)
            else:
                mean = np.mean([int(cell) for cell in cells])
                assert cli.read(path, "--input.columns", name).means == {name: mean}
