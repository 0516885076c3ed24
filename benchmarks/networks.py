"""Ranks, chosen orders and speed for matrix sensing and networks with one hidden layer."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special

import goflit
from benchmarks.record import record, run_studies
from goflit.core.checks import Array
from goflit.core.inputs import design
from goflit.geometry.rank import numerical_rank

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "quadratic": np.square,
    "sigmoid": special.expit,
    "relu": lambda net: np.maximum(net, 0),
}
KINDS = ["sensing", *ACTIVATIONS]
SIZES = [(1000, 10)]  # measurements and inputs, in the study without sigma

# The paper's Tables IV and V as printed: (d, r) -> ranks for the quadratic and the sigmoid.
PAPER_RANKS = {
    (10, 1): (10, 10),
    (10, 5): (40, 50),
    (10, 10): (55, 100),
    (20, 1): (20, 20),
    (20, 12): (174, 240),
    (20, 18): (207, 360),
    (30, 11): (275, 330),
    (30, 17): (374, 510),
    (30, 23): (473, 690),
    (50, 10): (455, 500),
    (70, 10): (655, 700),
    (90, 10): (855, 900),
}
# Its Table VI: true order -> how often each order was chosen in 100 runs.
PAPER_ORDERS: dict[int, dict[int | None, int]] = {
    2: {None: 3, 2: 96, 3: 1},
    3: {None: 4, 3: 96},
    4: {None: 4, 4: 94, 5: 1, 7: 1},
    5: {None: 2, 5: 93, 6: 5},
    6: {None: 5, 6: 88, 7: 7},
}


def family_of(kind: str, inputs: Array) -> goflit.Sensing | goflit.Network:
    return goflit.Sensing(inputs) if kind == "sensing" else goflit.Network(inputs, kind)


def problem(kind: str, m: int, d: int, order: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Gaussian inputs, and a column of noiseless data for each component of Gaussian weights."""
    U = rng.normal(size=(d, order))
    if kind == "sensing":
        A = rng.normal(size=(m, d, d))
        return A, np.einsum("ikr,kr->ir", A @ U, U)
    X = rng.normal(size=(m, d))
    return X, ACTIVATIONS[kind](X @ U)


def ranks(runs: int) -> None:
    """Tables IV and V. The rank is generic, so one run is enough."""
    rows: list[dict[str, object]] = []
    obs = design((1000,))
    for (d, r), printed in PAPER_RANKS.items():
        X = np.random.default_rng([1, d, r]).normal(size=(1000, d))
        formulas = {"quadratic": d * r - r * (r - 1) // 2, "sigmoid": d * r}
        for (name, formula), paper in zip(formulas.items(), printed, strict=True):
            rank = numerical_rank(goflit.Network(X, name).model(r, obs), obs)
            row = {"activation": name, "d": d, "r": r, "paper": paper, "formula": formula}
            rows.append({**row, "numerical": rank})
    record("network_ranks", rows)


def relu_orders(runs: int) -> None:
    """Table VI, beside the paper's counts."""
    rows: list[dict[str, object]] = []
    for order, printed in PAPER_ORDERS.items():
        chosen: Counter[int | None] = Counter()
        for run in range(runs):
            rng = np.random.default_rng([2, order, run])
            X, parts = problem("relu", 1000, 50, order, rng)
            y = parts.sum(axis=1) + 0.1 * rng.normal(size=1000)
            chosen[goflit.select_order(y, family_of("relu", X), sigma=0.1, max_order=7).order] += 1
        for source, counts in [("paper", printed), ("goflit", chosen)]:
            total = sum(counts.values())
            row = {"true": order, "source": source, "runs": total, "right": counts[order] / total}
            rows.append({**row, **{f"chose {r}": counts.get(r, 0) for r in [None, *range(8)]}})
    record("network_relu_orders", rows)


def no_sigma(runs: int) -> None:
    """Order 3 with the weakest component as large as the noise, and pure noise."""
    rows: list[dict[str, object]] = []
    for kind in KINDS:
        for m, d in SIZES:
            for order in (3, 0):
                chosen = []
                for run in range(runs):
                    rng = np.random.default_rng([3, KINDS.index(kind), m, order, run])
                    inputs, parts = problem(kind, m, d, order, rng)
                    sigma = np.sqrt(np.mean(parts**2, axis=0)).min() if order else 1.0
                    y = parts.sum(axis=1) + sigma * rng.normal(size=m)
                    chosen.append(goflit.select_order(y, family_of(kind, inputs)).order)
                row = {"family": kind, "m": m, "d": d, "true": order, "runs": runs}
                fewer = sum(r is not None and r < order for r in chosen)
                rows.append({**row, "right": chosen.count(order) / runs, "too few": fewer / runs})
    record("network_no_sigma", rows)


def peer_descent(X: Array, y: Array, start: Array, target: float) -> tuple[float, float]:
    """SciPy's lowest sum of squares, and its seconds to come within 1e-5 of that or `target`."""
    trace = []

    def residual(theta: Array) -> Array:
        left: Array = np.maximum(X @ theta.reshape(-1, X.shape[1]).T, 0).sum(axis=1) - y
        trace.append((left @ left, time.process_time() - began))
        return left

    def jacobian(theta: Array) -> Any:
        on = X @ theta.reshape(-1, X.shape[1]).T > 0
        return (on[:, :, None] * X[:, None, :]).reshape(len(X), -1)

    began = time.process_time()
    optimize.least_squares(residual, start, jacobian, max_nfev=80)
    lowest = min(rss for rss, _ in trace)
    return lowest, next(at for rss, at in trace if rss <= max(lowest, target) * (1 + 1e-5))


def speed(runs: int) -> None:
    """Six ReLU units. SciPy gets up to three starts, and is not charged for those that fail."""
    ours, theirs, excess, attempts = [], [], [], 0
    for run in range(max(runs // 20, 1)):
        rng = np.random.default_rng([4, run])
        X, parts = problem("relu", 1000, 50, 6, rng)
        y = parts.sum(axis=1) + 0.1 * rng.normal(size=1000)
        began = time.process_time()
        rss = goflit.fit(y, goflit.Network(X, "relu"), order=6).rss
        ours.append(time.process_time() - began)
        for _ in range(3):
            attempts += 1
            lowest, seconds = peer_descent(X, y, rng.normal(size=300) / 50**0.5, rss)
            if lowest < 1.01 * rss:
                theirs.append(seconds)
                excess.append(rss / lowest - 1)
                break
    row = {
        "problems": len(ours),
        "goflit, median s": round(np.median(ours), 3),
        "SciPy, median s": round(np.median(theirs), 3),
        "ratio": round(np.median(theirs) / np.median(ours), 1),
        "SciPy starts": attempts,
        "successful": len(theirs),
        "worst excess of our RSS": float(f"{max(excess):.1e}"),
    }
    record("network_speed", [row])


if __name__ == "__main__":
    run_studies(__doc__, {s.__name__: (s, 200) for s in (ranks, relu_orders, no_sigma, speed)})
