import ast
from pathlib import Path

import dredes_analysis

LAYERS = [
    "errors progress",
    "parallel latex cma_defaults",
    "store export",
    "named_queries compiling feature_frames",
    "archive",
    "tables forest result_cache",
    "features importers",
    "selection recording",
    "models",
    "paper",
    "plot",
    "reporting",
    "command_line",
    "cli",
    "__init__ __main__",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    package, upward = Path(dredes_analysis.__file__).parent, []
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for module in imported_modules(path):
            top, part = [*module.split("."), None][:2]
            ours = top == "dredes_analysis" and part not in (None, own)
            if top == "runner" or (ours and HEIGHT[part] >= HEIGHT[own]):
                upward.append(f"{path.relative_to(package)} imports {module}")
    assert upward == []
