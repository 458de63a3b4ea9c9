import inspect
import io

import pandas as pd
import pytest
from typer.testing import CliRunner

import dredes_analysis as da
from dredes_analysis import tables
from dredes_analysis.cli.tables import commands, table


@pytest.fixture
def printed(world):
    def run(*words):
        arguments = [*words, "--archive", str(world.archive.path), "--study", "main"]
        return CliRunner().invoke(commands, arguments, catch_exceptions=False).stdout

    return run


def test_every_argument_of_every_table_has_a_flag():
    flags = set(inspect.signature(table).parameters) | {"budgets", "targets"}
    for measure in tables.TABLES.values():
        assert set(inspect.signature(measure).parameters) <= flags


def test_flags_reach_the_measure(world, printed):
    words = ["--restarts", "--by", "function", "--budget", "50,1e3", "--target", "1"]
    found = pd.read_csv(io.StringIO(printed("ecdf", *words, "--function", "2", "--format", "csv")))
    archive = world.archive.select(study="main", function_id=2)
    expected = da.ecdf(archive, [1], [50, 1000], restarts=True, by="function")
    assert found.share.tolist() == pytest.approx(expected.share.tolist())
    assert "each against standard" in printed(
        "compare", "--reference", "standard", "--set", "target=null"
    )
    assert r"\resizebox" in printed("ert_table", "--format", "latex")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rank", "--restarts"], "no argument 'restarts'; it takes budget, target"),
        (["rank", "--budget", "10,20"], "budget must be a whole number"),
        (["ecdf", "--budget", "many"], "cannot read 'many' as numbers"),
        (["compare", "--reference", "standard", "--reference", "rf+noprobe"], "one entrant"),
    ],
)
def test_bad_flags_are_explained(printed, words, message):
    with pytest.raises(da.DredesError, match=message):
        printed(*words)
