"""The examples in the docstrings of everything public run, each in a folder of its own."""

import doctest
import inspect
import shutil

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
import runner


def public_examples():
    """For each public function, class or method that has an example, its lines."""
    things = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (da, da.plot, runner)
        for name in module.__all__
        if hasattr(module, name)
    }
    for name, thing in list(things.items()):
        if inspect.isclass(thing):
            members = vars(thing).items()
            things |= {
                f"{name}.{key}": member
                for key, member in members
                if key[0] != "_" and callable(member)
            }
    parse = doctest.DocTestParser().get_examples
    found = {name: parse(inspect.cleandoc(thing.__doc__ or "")) for name, thing in things.items()}
    return {name: examples for name, examples in found.items() if examples}


EXAMPLES = public_examples()


@pytest.fixture(scope="module")
def features(example_archive):
    with da.workers(jobs=1):
        return da.extract_features(example_archive)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs(name, example_archive, features, tmp_path, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(example_archive.path, "archive")
    given = {"da": da, "runner": runner, "np": np, "pd": pd}
    given |= {"archive": da.Archive("archive"), "features": features.copy()}
    with da.workers(jobs=1):
        for example in EXAMPLES[name]:
            if not example.options.get(doctest.SKIP):
                exec(compile(example.source, name, "exec"), given)
    plt.close("all")


def test_every_public_function_has_an_example():
    functions = [name for name in da.__all__ if inspect.isfunction(getattr(da, name))]
    assert [name for name in functions if f"dredes_analysis.{name}" not in EXAMPLES] == []
