import shlex

import ioh
import numpy as np
import pytest
from typer.testing import CliRunner

import dredes_analysis as da
from dredes_analysis.cli.importing import commands


@pytest.fixture
def archive_path(tmp_path):
    return tmp_path / "archive"


@pytest.fixture
def write(tmp_path):
    """`write({name: text}, folder)` makes a folder of files, with line ends as given."""

    def write(files, folder="data"):
        for name, text in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / folder

    return write


@pytest.fixture
def imported(archive_path):
    """`imported(path, **options)` imports, and returns the archive."""

    def imported(path, **options):
        da.import_runs(path, archive_path, **options)
        return da.Archive(archive_path)

    return imported


@pytest.fixture
def log_with_ioh(tmp_path):
    """Random search under ioh's own logger. Returns the folder and every run's raw values."""

    def log(problems, runs=3, budget=40, folder="logged", seed=0, **options):
        rng = np.random.default_rng(seed)
        options.setdefault("algorithm_name", "random")
        logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name=folder, **options)
        seen = []
        for problem in problems:
            problem.attach_logger(logger)
            size = problem.meta_data.n_variables
            is_binary = isinstance(problem, ioh.problem.IntegerSingleObjective)
            for _ in range(runs):
                seen.append([])
                for _ in range(budget):
                    problem(rng.integers(0, 2, size) if is_binary else rng.uniform(-5, 5, size))
                    seen[-1].append(problem.state.current_internal.y)
                problem.reset()
            problem.detach_logger()
        logger.close()
        return tmp_path / folder, np.array(seen)

    return log


@pytest.fixture
def contents():
    """`contents(folder)`: every file's bytes, to show that nothing changed."""
    return lambda folder: {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and ".locks" not in path.parts
    }


@pytest.fixture
def runs(archive_path):
    """`runs("a, b")`: some columns of the archive's runs, as sorted lists."""
    query = "SELECT {} FROM runs ORDER BY ALL"
    return lambda columns: da.Archive(archive_path).sql(query.format(columns)).values.tolist()


@pytest.fixture
def answer(archive_path):
    """`answer(path, text)` expects a question, and runs the command it prints that has `text`."""

    def answer(path, text, **options):
        with pytest.raises(da.DredesError, match="settles it") as question:
            da.import_runs(path, archive_path, **options)
        assert not archive_path.exists()
        lines = str(question.value).splitlines()
        command = next(line for line in lines[1:] if text in line)
        outcome = CliRunner().invoke(commands, shlex.split(command)[2:], catch_exceptions=False)
        assert outcome.exit_code == 0
        return lines[0]

    return answer
