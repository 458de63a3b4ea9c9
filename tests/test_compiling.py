import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_change_in_a_called_file_is_never_served_from_the_cache(tmp_path):
    header = "from dredes_analysis.common.compiling import kernel, step\n"
    (tmp_path / "outer.py").write_text(
        f"{header}from inner import part\n@kernel\ndef whole(): return part()\nprint(whole())"
    )
    for number in ("1", "22"):
        (tmp_path / "inner.py").write_text(f"{header}@step\ndef part(): return {number}")
        printed = subprocess.check_output([sys.executable, "outer.py"], cwd=tmp_path, text=True)
        assert printed.strip() == number
    assert list(tmp_path.rglob("*.nbi"))


def test_code_with_fastmath_takes_no_powers():
    """Numba shares its helper for `**`, so rounding would depend on the order of compiling."""
    fast = [
        function
        for package in ("runner", "dredes_analysis")
        for path in (ROOT / package).rglob("*.py")
        for function in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(function, ast.FunctionDef)
        and any("fastmath" in ast.unparse(decorator) for decorator in function.decorator_list)
    ]
    with_powers = [f.name for f in fast if any(isinstance(n, ast.Pow) for n in ast.walk(f))]
    assert fast and with_powers == []
