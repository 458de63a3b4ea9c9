import re

import numpy as np
import pytest

import dredes_analysis as da
from runner import Algorithm, Study, load_study


def test_modules_come_in_any_order_and_case():
    assert Algorithm(modules=" Guide+ TPA+rf+active").label == "active+tpa+rf+guide"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithms": "activ+tpa"}, "module 'activ' in 'activ+tpa'; did you mean 'active'?"),
        ({"algorithms": "msr+tpa"}, "one step-size rule"),
        ({"algorithms": "halton+sobol"}, "one sequence"),
        ({"algorithms": "pca+rf"}, "one reducer"),
        ({"algorithms": "guide"}, "needs a reducer"),
        ({"algorithms": "standard+active"}, "no other module"),
        ({"algorithms": "tpa+active,active+tpa"}, "listed twice"),
        ({"algorithms": []}, "at least 1"),
        ({"algorithms": [3]}, "algorithms"),
        ({"algorithms": [{"modules": 3}]}, "modules"),
        ({"algorithms": [{"modules": "pca", "interval": 5}]}, "a name"),
        ({"algorithms": [{"name": "a", "intervall": 5}]}, "did you mean 'interval'"),
        ({"functions": "1-25"}, "unknown function 25"),
        ({"functions": "5-1"}, "cannot read '5-1'"),
        ({"functions": "sphere"}, "cannot read 'sphere'"),
        ({"instances": "1-999999999999"}, "limit"),
        ({"dimensions": 1}, "at least 2"),
        ({"dimensions": 10**6}, "limit of 2,000"),
        ({"runs": 0}, "runs"),
        ({"runs": True}, "must be a whole number"),
        ({"runs": 10**9}, "limit of 10,000,000"),
        ({"generations": 10**12}, "limit of 10,000,000"),
        ({"budget_per_dim": 1}, "does not pay for one generation"),
        ({"sigma": float("nan")}, "sigma"),
        ({"suite": "cec22"}, "did you mean 'cec2022'"),
        ({"suite": "cec2022", "dimensions": 5}, "2, 10 and 20"),
        ({"suite": "cec2022", "dimensions": 2}, "1006 to 1008"),
        ({"algorithms": [{"name": "rf+guide"}]}, "would run as 'standard'"),
        ({"algorithms": [{"name": "a", "modules": "pca", "trees": 5}]}, "trees has no effect"),
        ({"target": -1}, "cannot be negative"),
        ({"name": " "}, "cannot be stored"),
        ({"generation": 5}, "did you mean 'generations'"),
    ],
)
def test_a_bad_study_is_refused_with_the_cause(settings, message):
    with pytest.raises(da.DredesError, match=re.escape(message)):
        Study(**{"name": "bad"} | settings)


@pytest.mark.parametrize(
    "text",
    [
        'algorithms = ["standard", "active+tpa"]\nfunctions = [1, 2, 3, 8]\nbudget_per_dim = 1000',
        '\ufeffAlgorithms = "Standard; TPA + Active"\r\n\r\nFunctions = "f1–f3, 8,"\r\n'
        "budget-per-dim = 1e3",
        '# title\nalgorithms = ["standard", {Modules = ["tpa", "active"]}]\n'
        'functions = [8, "1-3"]\n"Budget per dim" = "1000"',
    ],
)
def test_a_study_file_reads_alike_however_it_is_typed(tmp_path, text):
    (tmp_path / "mine.toml").write_bytes(text.encode())
    study = load_study(tmp_path / "mine.toml")
    assert (study.name, study.function_ids, study.budget_per_dim) == ("mine", (1, 2, 3, 8), 1000)
    assert [algorithm.label for algorithm in study.algorithms] == ["standard", "active+tpa"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"runs = 3\nfunctions = 1-5", "line 2.*functions = 1-5"),
        (b"runs =\xc2\xa03", r"=\\xa03"),
        (b"", "empty"),
        (b"\xff\xfer\x00", "UTF-8"),
    ],
)
def test_a_malformed_file_is_named(tmp_path, data, message):
    (tmp_path / "bad.toml").write_bytes(data)
    with pytest.raises(da.DredesError, match=f"bad.toml.*{message}"):
        load_study(tmp_path / "bad.toml")


def test_the_built_in_studies_have_the_published_sizes():
    assert load_study("variants").run_count == 12 * 24 * 100
    assert load_study("reduction").run_count == 11 * 10 * 2 * 30


def test_an_overriding_length_replaces_the_file_s():
    study = load_study("variants", budget_per_dim=10_000)
    assert study.length(study.algorithms[0], 5) == (50_000 // 8, "budget")


def test_parameters_are_inherited_from_the_study(tmp_path):
    (tmp_path / "s.toml").write_text(
        'interval = 7\nalgorithms = ["pca", {name = "pca, slow", modules = "pca", interval = 50}]'
    )
    assert [a.interval for a in load_study(tmp_path / "s.toml").resolved_algorithms()] == [7, 50]
    chosen = load_study(tmp_path / "s.toml", algorithms="pca, slow ,pca").resolved_algorithms()
    assert [(a.label, a.interval) for a in chosen] == [("pca, slow", 50), ("pca", 7)]


def test_number_lists_equal_the_set_that_they_spell():
    rng = np.random.default_rng(0)
    for _ in range(50):
        spans = np.sort(rng.integers(0, 40, (rng.integers(1, 5), 2)))
        text = ",".join(f"{a}-{b}" if a < b else str(a) for a, b in spans)
        expected = sorted({n for a, b in spans for n in range(a, b + 1)})
        assert list(Study(name="s", instances=text).instances) == expected
