"""Accuracy and speed on NIST's 54 problem-start pairs, beside lmfit and SciPy.

Times are processor times, each the best of `--runs`. They are summed over the pairs on which
lmfit, with its defaults, reaches 6 digits.
"""

import time
from collections.abc import Callable
from functools import partial

import lmfit
import numpy as np
from scipy.optimize import least_squares

import goflit
from benchmarks.nist_problems import FUNCTIONS, Problem, digits, load
from benchmarks.record import PUBLIC_DATA, record, run_studies
from goflit.core.checks import Array

Answer = tuple[Array, Array | None]  # the parameters, and their standard errors if given
TIGHT = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15, "max_nfev": 20_000, "x_scale": "jac"}


def by_goflit(problem: Problem, start: Array, errors: bool) -> Answer:
    fit = goflit.fit(problem.y, goflit.Model(problem.func, start, x=problem.x))
    return fit.params, fit.stderr if errors else None


def by_lmfit(problem: Problem, start: Array) -> Answer:
    def residual(params: lmfit.Parameters) -> Array:
        return problem.func(problem.x, list(params.valuesdict().values())) - problem.y

    given = lmfit.create_params(**{f"b{i}": value for i, value in enumerate(start)})
    try:
        found = lmfit.minimize(residual, given).params.values()
    except ValueError:  # it gives up at the first NaN
        return start, start * np.nan
    return np.array([p.value for p in found]), np.array([p.stderr for p in found], dtype=float)


def by_scipy(problem: Problem, start: Array, **options: object) -> Answer:
    return least_squares(lambda b: problem.func(problem.x, b) - problem.y, start, **options).x, None


SOLVERS: dict[str, Callable[[Problem, Array], Answer]] = {
    "goflit": partial(by_goflit, errors=False),
    "goflit, with standard errors": partial(by_goflit, errors=True),
    "lmfit": by_lmfit,
    "least_squares": by_scipy,
    "least_squares, trf, tight": partial(by_scipy, jac="3-point", **TIGHT),
    "least_squares, lm, tight": partial(by_scipy, method="lm", **TIGHT),
}


def measure(solver: str, problem: Problem, start: Array, runs: int) -> tuple[float, float, float]:
    """Digits of the parameters, digits of the standard errors, and milliseconds."""
    times = []
    for _ in range(runs):
        began = time.process_time()
        with np.errstate(all="ignore"):
            params, stderr = SOLVERS[solver](problem, start)
        times.append(1e3 * (time.process_time() - began))
    error_digits = np.nan if stderr is None else digits(stderr, problem.stderr)
    return digits(params, problem.params), error_digits, min(times)


def main(runs: int) -> None:
    problems = {name: load(PUBLIC_DATA / "nist", name) for name in FUNCTIONS}
    pairs = [(name, start) for name, problem in problems.items() for start in problem.starts]
    table = np.array(
        [[measure(s, problems[n], start, runs) for s in SOLVERS] for n, start in pairs]
    )
    peer = table[:, list(SOLVERS).index("lmfit")]
    timed = peer[:, 0] >= 6
    noisy = np.array([name != "Lanczos1" for name, _ in pairs])  # its residual is only rounding
    rows: list[dict[str, object]] = []
    for solver, (found, errors, times) in zip(SOLVERS, table.transpose(1, 2, 0), strict=True):
        rows.append(
            {
                "solver": solver,
                "6 digits, of 54": np.sum(found >= 6),
                "fewest digits": found.min().round(1),
                "errors to 4, of 52": None if np.isnan(errors[0]) else np.sum(errors[noisy] >= 4),
                "total ms": times[timed].sum().round(1),
                "median ms": np.median(times[timed]).round(2),
                "median ratio to lmfit": np.median((times / peer[:, 2])[timed]).round(2),
            }
        )
    record("nist", rows)


if __name__ == "__main__":
    run_studies(__doc__, {"nist": (main, 3)})
