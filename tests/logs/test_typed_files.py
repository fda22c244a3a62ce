"""Lists of cells and schedules, which people type or paste."""

import pytest

from jamwatch.errors import InputError
from jamwatch.logs.intervals import Interval
from jamwatch.logs.schedule.reader import read_schedule
from rapp_optimizer.fleet.directory_file import read_details

CELLS = "cell,name,site,latitude,longitude\na,Gate,Plant,39.13,-77.22\nb,Yard"


def cell_names(folder, text):
    (path := folder / "cells.csv").write_text(text)
    return {each.cell: each.name for each in read_details(path, lambda cell: None)[0]}


@pytest.mark.parametrize("text", [CELLS, f"```csv\n{CELLS}\n```\n"], ids=["no line end", "fenced"])
def test_a_list_of_cells_ends_with_its_last_row(tmp_path, text):
    assert cell_names(tmp_path, text) == {"a": "Gate", "b": "Yard"}


def test_a_row_with_no_cell_is_named(tmp_path):
    with pytest.raises(InputError, match="row 2: cell is empty"):
        cell_names(tmp_path, "cell,latitude,longitude\n,deg,deg\n")


def test_a_schedules_short_last_row_keeps_its_cell(tmp_path):
    (path := tmp_path / "jams.csv").write_text("start,end,cell,ue,note\n10,20,north")
    assert read_schedule(path).intervals == [Interval(10, 20, cell="north")]
