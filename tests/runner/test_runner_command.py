import pytest

import dredes_analysis as da


def test_a_study_file_with_own_code_and_overrides(command, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "mine.py").write_text("from beside import bowl\n")
    (tmp_path / "study" / "beside.py").write_text("def bowl(x):\n    return x @ x + 1\n")
    (tmp_path / "study" / "own.toml").write_text(
        '[[problems]]\nname = "bowl"\nobjective = "mine.py:bowl"\nf_opt = 1\n'
    )
    overrides = (
        "--name =1+1 --algorithms standard,tpa+active --functions 1 --dimensions 2,3 --runs 2 "
        "--instances 1-2 --generations 9 --budget-per-dim 20 --seed 5 --vectors --jobs 2"
    )
    result = command("runner", "study/own.toml", *overrides.split(), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    archive = da.Archive(tmp_path / "archive")
    cells = archive.sql(
        "SELECT algorithm, len(mean), count(DISTINCT run_id), max(generation) "
        "FROM iterations GROUP BY ALL ORDER BY ALL"
    )
    assert cells.to_numpy().tolist() == [
        [algorithm, d, 4, generations]
        for algorithm in ("active+tpa", "standard")
        for d, generations in ((2, 40 // 6), (3, 60 // 7))
    ]
    assert archive.studies()["=1+1"].settings["seed"] == 5


def test_a_dry_run_counts_and_writes_nothing(command, tmp_path):
    result = command("runner", "variants", "--dry-run", cwd=tmp_path)
    assert "28,800 runs to do, 14,400,000 rows, up to 1.2 GB" in result.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("variant", "did you mean 'variants'"),
        ("quick --algorithms activ", "did you mean 'active'"),
        ("quick --shard 2/2", "shards count from 0"),
    ],
)
def test_bad_input_ends_with_a_message(command, tmp_path, arguments, message):
    result = command("runner", *arguments.split(), cwd=tmp_path)
    assert result.returncode == 1
    assert message in result.stderr and "Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())
