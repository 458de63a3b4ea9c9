"""A run's state as the numbers of a row of `iterations`."""

import math

from dredes_analysis.common.compiling import lean_kernel
from runner.strategy.state import State, of_run
from runner.strategy.vectors import dot

STATE_SERIES = (
    *("sigma", "v_norm", "v_mean", "ps_norm", "ps_mean", "pc_norm", "pc_mean"),
    *("sampled_dimension", "reset"),
)


@lean_kernel(forceinline=True)
def series_of(state: State, i: int) -> tuple[float, ...]:
    run = of_run(state, i)
    d = run.c.d
    trace = v_sum = ps_sum = pc_sum = 0.0
    for j in range(d):
        trace += run.eigenvalues[j]
        v_sum += math.sqrt(run.eigenvalues[j])
        ps_sum += run.ps[j]
        pc_sum += run.pc[j]
    return (
        run.now.sigma, math.sqrt(trace), v_sum / d,
        math.sqrt(dot(run.ps, run.ps, d)), ps_sum / d,
        math.sqrt(dot(run.pc, run.pc, d)), pc_sum / d,
        float(run.now.sampled_dimension), 1.0 if run.now.age == 0 else 0.0,
    )  # fmt: skip
