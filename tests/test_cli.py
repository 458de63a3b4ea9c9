import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import dredes_analysis as da
from dredes_analysis.cli import app


def dredes(*words, archive):
    result = CliRunner().invoke(app, [*map(str, words), "--archive", str(archive)])
    if not isinstance(result.exception, SystemExit | None):
        raise result.exception
    return result


def test_info_counts_the_runs(quick_archive):
    line = next(
        row
        for row in dredes("info", archive=quick_archive.path).stdout.split("\n")
        if "bbob" in row
    )
    assert line.split() == ["quick", "bbob", "5", "8", "8", "1", "640", "64000", "512000"]


def test_sql_takes_text_a_file_or_a_name(quick_archive, tmp_path):
    query = "SELECT algorithm, max(sigma) AS top FROM iterations GROUP BY ALL ORDER BY ALL"
    (tmp_path / "q.sql").write_text(f"-- mine\n{query};", encoding="utf-8-sig")
    for given in (query, tmp_path / "q.sql"):
        text = dredes("sql", given, "--format", "json", archive=quick_archive.path).stdout
        assert json.loads(text) == quick_archive.sql(query).to_dict("records")
    words = ["sql", "dimension_frequency", "--set", "top=1", "--format", "CSV"]
    table = pd.read_csv(io.StringIO(dredes(*words, archive=quick_archive.path).stdout))
    assert table.percent.tolist() == pytest.approx(
        da.dimension_frequency(quick_archive, top=1).percent
    )


def test_table_prints_the_thesis_layout(quick_archive):
    text = dredes(
        "table", "thesis_improvement", "--format", "latex", archive=quick_archive.path
    ).stdout
    assert "\\toprule" in text and "pca" in text


def test_the_thesis_layout_calls_a_named_function_by_its_name(tmp_path):
    for algorithm, best in (("de", 4.0), ("de+guide", 1.0)):
        with (
            da.Recorder(tmp_path, study="mine", algorithm=algorithm) as recorder,
            recorder.run("valley", dimension=2, f_opt=0) as run,
        ):
            run.record([best])
    text = dredes("table", "thesis_improvement", "--format", "csv", archive=tmp_path).stdout
    assert text.splitlines()[1] == "2,valley,4,1,75"


def test_an_archive_s_life(run_study, tmp_path):
    source, archive = tmp_path / "source", tmp_path / "archive"
    for runs in (2, 4):
        run_study(source, runs=runs)
    assert "Added 4 runs" in dredes("merge", source, archive=archive).stdout
    assert "2 batches into 1" in dredes("compact", archive=archive).stdout
    assert "4 runs" in dredes("features", "paper32", "--length", 20, archive=archive).stdout
    (tmp_path / "de.csv").write_text("generation,evaluations,f_best\n1,10,3.5\n2,20,1.5\n")
    labels = ["--algorithm", "DE", "--function", "mine", "--dimension", 2, "--f-opt", 1]
    dredes("import", tmp_path / "de.csv", *labels, archive=archive)
    assert dredes("verify", archive=archive).exit_code == 0
    da.Archive(archive).select(study="test").batches()[0].path("progress").write_bytes(b"")
    assert dredes("verify", archive=archive).exit_code == 1
    assert dredes("verify", "--repair", archive=archive).exit_code == 0
    assert dredes("remove", "test", archive=archive).exit_code == 1  # nobody confirmed
    assert dredes("remove", "test", "--yes", archive=archive).exit_code == 0
    assert da.Archive(archive).sql("FROM runs").precision.tolist() == [0.5]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sql", "SELEC 1"], "syntax error"),
        (["sql", "improvment"], "did you mean 'improvement"),
        (["report", "--archive", "nowhere"], "is missing"),
    ],
)
def test_bad_input_ends_with_a_message(command, quick_archive, tmp_path, words, message):
    archive = [] if "--archive" in words else ["--archive", quick_archive.path]
    result = command("dredes_analysis", *words, *archive, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr and "Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    code = "import sys, dredes_analysis.cli, runner.__main__; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "duckdb", "pyarrow", "pydantic"} & set(loaded)
