import ast
import re
from pathlib import Path

import dredes_analysis
import runner
from dredes_analysis import store

PACKAGE = Path(dredes_analysis.__file__).parent
LAYERS = [
    "common",
    "store formatting",
    "querying",
    "tables forest",
    "features importers exporters recording",
    "selection",
    "models",
    "paper",
    "plot",
    "reporting",
    "cli",
    "__init__ __main__",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported_modules(path):
    for node in nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def outside_the_store():
    paths = [*PACKAGE.rglob("*.py"), *Path(runner.__file__).parent.rglob("*.py")]
    return [path for path in paths if path.parent != PACKAGE / "store"]


def test_imports_run_one_way():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for module in imported_modules(path):
            top, part = [*module.split("."), None][:2]
            ours = top == "dredes_analysis" and part not in (None, own)
            if top == "runner" or (ours and HEIGHT[part] >= HEIGHT[own]):
                upward.append(f"{path.relative_to(PACKAGE)} imports {module}")
    assert upward == []


def test_every_module_has_a_home():
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}


def test_the_store_has_one_door():
    listed = imported_modules(Path(store.__file__))
    door = {f"dredes_analysis.store.{name.rpartition('.')[2]}" for name in listed}
    assert [
        f"{path.name} imports {module}"
        for path in outside_the_store()
        for module in imported_modules(path)
        if module.startswith("dredes_analysis.store") and module not in door
    ] == []


def test_only_the_store_builds_paths_in_an_archive():
    joined = re.compile(r"\b(root|archive\.path|archive) / |\.folder\b|batch\.path\(|dredes\.json")
    assert [
        f"{path.name}: {ast.unparse(node)}"
        for path in outside_the_store()
        for node in nodes(path)
        if isinstance(node, ast.BinOp | ast.Call) and joined.match(ast.unparse(node))
    ] == []
