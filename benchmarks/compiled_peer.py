"""A whole study of CMA-ES against evosax with bbobax, each side's compilation included.

Both make 100 runs of 500 generations in 5-D on the 24 BBOB functions, in float64, in a fresh
process on the same cores. dredes starts with an empty cache of kernels and writes an archive;
evosax keeps its series in memory. JAX brings many packages, so `--python` can name the interpreter
of another environment, which has evosax and bbobax. It takes about two minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

RUNS, GENERATIONS, DIMENSION, POPULATION_SIZE = 100, 500, 5, 8


def run_evosax(functions):
    import jax

    jax.config.update("jax_enable_x64", True)
    import bbobax
    from evosax.algorithms import CMA_ES

    strategy = CMA_ES(POPULATION_SIZE, jax.numpy.zeros(DIMENSION))
    parameters = strategy.default_params.replace(std_init=2.0)

    def one_run(problem, instance, key):
        def generation(state, key):
            points, state = strategy.ask(key, state, parameters)
            values = jax.vmap(lambda x: problem.evaluate(key, x, instance).fitness)(points)
            state, _ = strategy.tell(key, points, values, state, parameters)
            return state, (state.best_fitness, state.std, state.D, state.p_std, state.p_c)

        mean = jax.random.uniform(key, (DIMENSION,), minval=-4, maxval=4)
        state = strategy.init(key, mean, parameters)
        return jax.lax.scan(generation, state, jax.random.split(key, GENERATIONS))[1]

    keys = jax.random.split(jax.random.key(0), RUNS)
    for kind in list(bbobax.bbob.BBOB_PROBLEMS.values())[:functions]:
        problem = kind(num_dims=DIMENSION)
        all_runs = jax.jit(jax.vmap(one_run, in_axes=(None, None, 0)), static_argnums=0)
        jax.block_until_ready(all_runs(problem, problem.sample(keys[0]), keys))


def seconds(*words, **environment):
    """On the clock, and of CPU."""
    started, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(map(str, words), env=os.environ | environment, check=True, capture_output=True)
    return f"{time.perf_counter() - started:.1f} | {sum(os.times()[2:4]) - before:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--functions", type=int, default=24, help="how many, from the first")
    parser.add_argument("--only-evosax", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.only_evosax:
        return run_evosax(given.functions)
    print("| | Seconds | CPU seconds |\n|---|---|---|")
    theirs = seconds(given.python, __file__, "--only-evosax", "--functions", given.functions)
    print(f"| evosax, compiling | {theirs} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        with open(study := f"{folder}/study.toml", "w") as file:  # noqa: PTH123
            file.write(f'functions = "1-{given.functions}"\nruns = {RUNS}\n')
        for state in ("compiling", "compiled"):
            words = (sys.executable, "-m", "runner", study, "--archive", f"{folder}/{state}")
            print(f"| dredes, {state} | {seconds(*words, NUMBA_CACHE_DIR=folder)} |", flush=True)


if __name__ == "__main__":
    main()
