"""The example notebook, run by a real kernel."""

import nbformat
import pytest
from helpers import ROOT
from nbclient import NotebookClient

SMALLER = {"minutes=1,": "minutes=0.05,", "20_000": "2_000", "4], 100,": "4], 4,"}


def read_notebook():
    return nbformat.read(ROOT / "examples/first_steps.ipynb", as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_the_notebook_is_stored_without_outputs():
    notebook = read_notebook()
    nbformat.validate(notebook)
    assert [cell for cell in code_cells(notebook) if cell.outputs or cell.execution_count] == []


@pytest.mark.slow
def test_the_notebook_runs_and_shows_its_bars_and_pictures():
    pytest.importorskip("torch")
    notebook = read_notebook()
    cells = code_cells(notebook)
    for size, smaller in SMALLER.items():
        (cell,) = [cell for cell in cells if size in cell.source]
        cell.source = cell.source.replace(size, smaller)

    NotebookClient(notebook, timeout=600).execute()

    shown = [output.get("data", {}) for cell in cells for output in cell.outputs]
    assert sum("image/png" in data for data in shown) == 3  # the sweep, the board and `draw`
    for cell in cells:
        has_bar = "100%" in str(cell.outputs) or "widget-view" in str(cell.outputs)
        assert has_bar == ("progress=True" in cell.source), cell.source
