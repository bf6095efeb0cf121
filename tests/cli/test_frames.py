"""What pandas adds to a table must not be clustered in silence."""

import pandas as pd


def test_numbered_columns_above_floats_are_ambiguous(cli):
    text = pd.DataFrame([[0.5, 3.0], [1.5, 5.0]]).to_csv(index=False)
    assert "set input.header" in cli.refuse(text)
    assert cli.read(text, "--input.header", "true").means == {"0": 1, "1": 4}
    assert cli.read("0.0,1.0\n8.0,5.0\n").means == {"column1": 4, "column2": 3}


def test_numbered_columns_above_integers_get_a_note(cli):
    fit = cli.read(pd.DataFrame([[8, 5]]).to_csv(index=False))
    assert fit.means == {"column1": 4, "column2": 3}
    assert "line 1 is taken as a row" in fit.notes


def test_the_index_of_a_filtered_frame_gets_a_note_if_it_is_used(cli):
    text = pd.DataFrame({"x": [1, 3]}, index=[3, 7]).to_csv()
    assert "may be a data frame's index" in cli.read(text).notes
    assert "frame's index" not in cli.read(text, "--input.columns", "x").notes
