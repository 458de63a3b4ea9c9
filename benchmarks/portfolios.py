"""Optimisers whose runs the feature benchmarks describe. Each is a function of (problem, rng)."""

from functools import partial

import numpy as np


def uniform(problem, rng, count):
    return rng.uniform(problem.lower, problem.upper, (count, problem.dimension))


def random_search(problem, rng, size):
    while True:
        problem(uniform(problem, rng, size))


def differential_evolution(problem, rng, size, base, differences=1, F=0.5, CR=0.9):
    X = uniform(problem, rng, size)
    f = np.array(problem(X))
    while True:
        others = X[(np.arange(size)[:, None] + 1 + rng.random((size, size - 1)).argsort()) % size]
        best = X[f.argmin()]
        bases = {"rand": others[:, 4], "best": best, "to-best": X + F * (best - X)}
        mutants = bases[base] + F * sum(others[:, k] - others[:, k + 2] for k in range(differences))
        crossed = rng.random(X.shape) < CR
        crossed[np.arange(size), rng.integers(problem.dimension, size=size)] = True
        trials = np.where(crossed, mutants, X).clip(problem.lower, problem.upper)
        values = np.array(problem(trials))
        better = values <= f
        X[better], f[better] = trials[better], values[better]


def swarm(problem, rng, size, ring, inertia=0.729, pull=1.494):
    X = uniform(problem, rng, size)
    velocity, own, own_values = np.zeros_like(X), X.copy(), np.array(problem(X))
    circles = (np.arange(size)[:, None] + ([-1, 0, 1] if ring else np.arange(size))) % size
    while True:
        leaders = own[circles[np.arange(size), own_values[circles].argmin(axis=1)]]
        a, b = pull * rng.random((2, *X.shape))
        velocity = inertia * velocity + a * (own - X) + b * (leaders - X)
        X = (X + velocity).clip(problem.lower, problem.upper)
        values = np.array(problem(X))
        better = values < own_values
        own[better], own_values[better] = X[better], values[better]


def cross_entropy(problem, rng, size, smoothing=0.7):
    X = uniform(problem, rng, size)
    mean, sd = X.mean(axis=0), X.std(axis=0)
    while True:
        elite = X[np.argsort(problem(X))[: size // 3]]
        mean += smoothing * (elite.mean(axis=0) - mean)
        sd += smoothing * (elite.std(axis=0) - sd)
        X = rng.normal(mean, sd, X.shape).clip(problem.lower, problem.upper)


def self_adaptive_es(problem, rng, size, parents):
    mean, sigma = uniform(problem, rng, 1)[0], 2.0
    while True:
        sigmas = sigma * np.exp(rng.normal(size=(size, 1)) / np.sqrt(2 * problem.dimension))
        X = (mean + sigmas * rng.normal(size=(size, len(mean)))).clip(problem.lower, problem.upper)
        chosen = np.argsort(problem(X))[:parents]
        mean, sigma = X[chosen].mean(axis=0), sigmas[chosen].mean()


def cmaes_library(problem, rng, size):
    import cmaes

    es = cmaes.CMA(uniform(problem, rng, 1)[0], 2.0, population_size=size, seed=_seed(rng))
    while True:
        X = np.array([es.ask() for _ in range(size)])
        es.tell(list(zip(X, problem(X.clip(problem.lower, problem.upper)), strict=True)))


def genetic_algorithm(problem, rng, size):
    X = uniform(problem, rng, size)
    f = np.array(problem(X))
    while True:
        mothers, fathers = X[np.argsort(f)][rng.integers(size, size=(2, 2, size)).min(axis=0)]
        children = np.where(rng.random(X.shape) < 0.5, mothers, fathers)
        children += rng.normal(size=X.shape) * (rng.random(X.shape) < 1 / problem.dimension)
        children = children.clip(problem.lower, problem.upper)
        X, f = np.vstack([X, children]), np.append(f, problem(children))
        survivors = np.argsort(f)[:size]
        X, f = X[survivors], f[survivors]


def one_plus_one(problem, rng):
    x, sigma = uniform(problem, rng, 1)[0], 2.0
    f = problem(x)
    while True:
        trial = rng.normal(x, sigma).clip(problem.lower, problem.upper)
        if (value := problem(trial)) < f:
            x, f, sigma = trial, value, sigma * 1.5
        else:
            sigma /= 1.5**0.25


def scipy_local(problem, rng, method):
    from scipy.optimize import Bounds, minimize

    while True:
        start = uniform(problem, rng, 1)[0]
        minimize(problem, start, method=method, bounds=Bounds(problem.lower, problem.upper))


def scipy_global(problem, rng, method, **options):
    import scipy.optimize

    bounds = scipy.optimize.Bounds(problem.lower, problem.upper)
    while True:
        getattr(scipy.optimize, method)(problem, bounds, rng=rng, **options)


def _seed(rng):
    return int(rng.integers(1, 2**31))


de = differential_evolution
PORTFOLIOS = {
    # The features were developed on this one.
    "development": {
        "DE rand/1": partial(de, size=20, base="rand"),
        "DE rand/2": partial(de, size=20, base="rand", differences=2),
        "DE best/1": partial(de, size=20, base="best"),
        "DE to-best/1": partial(de, size=20, base="to-best"),
        "PSO star": partial(swarm, size=20, ring=False),
        "PSO ring": partial(swarm, size=20, ring=True),
        "cross-entropy": partial(cross_entropy, size=20),
        "self-adaptive ES": partial(self_adaptive_es, size=20, parents=5),
    },
    # Close relatives with other settings. They share a population size, which so tells nothing.
    "relatives": {
        "DE rand/1": partial(de, size=24, base="rand", F=0.7, CR=0.7),
        "DE best/1": partial(de, size=24, base="best", F=0.7, CR=0.7),
        "DE best/2": partial(de, size=24, base="best", differences=2, F=0.7, CR=0.7),
        "DE to-best/1": partial(de, size=24, base="to-best", F=0.7, CR=0.7),
        "PSO star": partial(swarm, size=24, ring=False, inertia=0.6, pull=1.7),
        "PSO ring": partial(swarm, size=24, ring=True, inertia=0.6, pull=1.7),
        "CMA-ES": partial(cmaes_library, size=24),
        "self-adaptive ES": partial(self_adaptive_es, size=24, parents=12),
    },
    # Other families, most of which evaluate one point at a time.
    "strangers": {
        "random search": partial(random_search, size=10),
        "GA": partial(genetic_algorithm, size=30),
        "(1+1)-ES": one_plus_one,
        "CMA-ES": partial(cmaes_library, size=8),
        "Nelder-Mead": partial(scipy_local, method="Nelder-Mead"),
        "Powell": partial(scipy_local, method="Powell"),
        "SciPy DE": partial(scipy_global, method="differential_evolution", popsize=6),
        "annealing": partial(scipy_global, method="dual_annealing", no_local_search=True),
    },
}
