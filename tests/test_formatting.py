import csv
import io
import json
import shutil
import subprocess

import duckdb
import numpy as np
import pandas as pd
import pytest

from dredes_analysis.common.errors import DredesError
from dredes_analysis.formatting.tables import FORMATS, format_table

AWKWARD = "(μ,λ)-ES <b>50%</b> o'k/../$_"
NAMES = [AWKWARD, "=1+1", "[a]|b\nc", '*"x", y', r"\input{x} ~^#&", "Pošík µ² Σ 中", " @SUM(1)"]


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


@pytest.fixture
def frame():
    values = [0.1 + 0.2, -1e-300, np.inf, -np.inf, np.nan, 123456.7, -2.5]
    return pd.DataFrame({"algorithm": NAMES, "run": np.arange(7) - 3, "value": values})


def test_csv_and_json_keep_every_bit_of_random_numbers():
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(
        {
            "x": random.normal(size=500) * 10.0 ** random.integers(-300, 300, 500),
            "seed": random.integers(0, 2**64, 500, dtype=np.uint64),
        }
    )
    text = format_table(numbers, "csv")
    assert pd.read_csv(io.StringIO(text)).equals(numbers)
    assert strict_json(format_table(numbers, "json")) == numbers.to_dict("records")


def test_csv_disarms_formulas_in_text_but_not_negative_numbers(frame):
    text = format_table(frame.rename(columns={"run": "=run"}), "csv")
    header, *rows = csv.reader(io.StringIO(text))
    assert header == ["algorithm", "'=run", "value"]
    assert [row[0] for row in rows] == [AWKWARD, "'=1+1", *NAMES[2:6], "' @SUM(1)"]
    assert rows[0][1] == "-3"
    np.testing.assert_array_equal([float(row[2] or "nan") for row in rows], frame.value)


def test_csv_keeps_the_rows_of_a_single_column_with_gaps():
    text = format_table(pd.DataFrame({"x": [1.0, np.nan, 2.0]}), "csv")
    assert len(pd.read_csv(io.StringIO(text))) == 3


def test_json_tells_infinity_from_missing(frame):
    records = strict_json(format_table(frame, "json"))
    assert [record["algorithm"] for record in records] == NAMES
    assert [record["value"] for record in records[2:5]] == ["Infinity", "-Infinity", None]


def test_everything_that_sql_returns_can_be_written():
    result = duckdb.sql("""
        SELECT [1.5, 'nan'::DOUBLE, 'inf'::DOUBLE, NULL] AS list, {'a': [1]} AS struct,
               true AS flag, 1 AS count, DATE '2021-07-10' AS day, 'x'::BLOB AS bytes
        UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL
    """).df()
    full, empty = strict_json(format_table(result, "json"))
    assert full["list"] == [1.5, None, "Infinity", None]
    assert (full["struct"], full["flag"], full["count"]) == ({"a": [1]}, True, 1)
    assert set(empty.values()) == {None}
    for format in FORMATS:
        assert "2021-07-10" in format_table(result, format)


def test_markdown_keeps_one_line_a_row_and_markup_inert(frame):
    lines = format_table(frame, "markdown").splitlines()
    assert len(lines) == 2 + len(frame)
    assert {line.replace(r"\|", "").count("|") for line in lines} == {4}
    assert r"\<b\>50%\</b\> o'k/../\$\_" in lines[2]


def test_table_aligns_numbers_right_and_spells_out_control_codes():
    text = format_table(pd.DataFrame({"name": ["a\x1b", "b"], "x": [1 / 3, 1234567.8]}))
    assert text.splitlines()[2:] == ["a\\x1b  0.333333", "b       1234568"]


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_result_keeps_its_header(frame, format):
    text = format_table(frame.iloc[:0], format)
    assert strict_json(text) == [] if format == "json" else "algorithm" in text


def test_a_named_index_and_two_header_levels_become_columns():
    columns = pd.MultiIndex.from_product([["pca"], ["before", "after"]])
    wide = pd.DataFrame([[1, 2]], pd.Index([15], name="f"), columns)
    assert format_table(wide, "csv") == "f,pca before,pca after\n15,1,2\n"
    assert r"\multicolumn{2}{c}{pca}" in format_table(wide, "latex")


def test_an_unknown_format_is_named(frame):
    with pytest.raises(DredesError, match="did you mean 'markdown'"):
        format_table(frame, "markdwn")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_any_character_in_a_name(frame, tmp_path):
    signs = [chr(code) for code in [*range(1, 0x400), *range(0x2000, 0x2300)]]
    wide = frame.set_axis(pd.MultiIndex.from_tuples([("", "a_b"), ("σ", "%"), ("σ", "&")]), axis=1)
    signs = pd.DataFrame({"sign": ["".join(signs[i : i + 8]) for i in range(0, len(signs), 8)]})
    body = "\n".join(format_table(table, "latex") for table in (frame, wide, signs))
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}%s\end{document}"
    (tmp_path / "table.tex").write_text(document % body, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout.decode(errors="replace")[-1000:]
