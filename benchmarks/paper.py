"""The paper's Table I and Figure 1 (complex matrix completion) and Table II (tensor ranks)."""

from functools import partial

import numpy as np
from scipy import stats

import goflit
from benchmarks.record import record, run_studies
from goflit.core.checks import Array
from goflit.core.inputs import design
from goflit.geometry.rank import numerical_rank

SIDE, CELLS, SIGMA = 100, 1500, 5.0
# Table I: true rank -> how often each rank was chosen in 200 runs.
PAPER_ORDERS: dict[int, dict[int | None, int]] = {2: {2: 190, 3: 10}, 3: {3: 193, 4: 7}}
# Table II: (n1, n2, n3, r) -> the Jacobian's rank as printed; a star marks a shortfall.
PAPER_RANKS = {
    (3, 4, 5, 1): "10",
    (3, 4, 5, 5): "50",
    (3, 4, 5, 12): "60*",
    (15, 15, 15, 5): "215",
    (15, 15, 15, 15): "645",
    (15, 15, 15, 100): "3375*",
    (2, 2, 4, 3): "15*",
    (2, 2, 5, 3): "18*",
    (2, 3, 5, 4): "28*",
    (3, 3, 3, 4): "26*",
    (3, 4, 4, 5): "44",
    (3, 5, 5, 7): "74*",
}


def incomplete_matrix(rank: int, rng: np.random.Generator) -> Array:
    """A product of complex Gaussian factors, with NaN at all but 1,500 cells."""
    V, W = rng.standard_normal((2, SIDE, rank, 2)) @ [1, 1j]
    clean: Array = V @ W.T
    clean.flat[rng.permutation(clean.size)[CELLS:]] = np.nan
    return clean


def statistics(replicates: int, runs: int) -> dict[str, object]:
    """The statistic at rank 2 for one matrix, under fresh noise, against its chi-square law."""
    truth, sigma = incomplete_matrix(2, np.random.default_rng(1)), SIGMA / replicates**0.5
    study = goflit.simulate(
        truth, noise=sigma, sigma=sigma, order=2, runs=runs, rng=[2, replicates]
    )
    (df,) = set(study.dfs)
    return {
        "replicates": replicates,
        "runs": runs,
        "df": df,
        "mean": round(study.statistics.mean(), 1),
        "sd": round(study.statistics.std(ddof=1), 1),
        "chi2_sd": round(stats.chi2.std(df), 1),
        "ks_pvalue": float(f"{stats.kstest(study.statistics, stats.chi2(df).cdf).pvalue:.3g}"),
        "rejected": study.rejected().value,
        "statistics": np.sort(study.statistics).round(1).tolist(),
    }


def chosen_ranks(rank: int, replicates: int, runs: int) -> dict[str, object]:
    """Count the ranks chosen, up to 4, with a new matrix and new cells in each run."""
    truth, sigma = partial(incomplete_matrix, rank), SIGMA / replicates**0.5
    study = goflit.simulate(
        truth, noise=sigma, sigma=sigma, max_order=4, runs=runs, rng=[3, rank, replicates]
    )
    counts = {order: round(rate.value * runs) for order, rate in study.rates.items()}
    return {"true": rank, "source": f"goflit, N = {replicates}"} | tally(counts)


def tally(counts: dict[int | None, int]) -> dict[str, object]:
    columns = {f"chose {order}": counts.get(order, 0) for order in [None, *range(5)]}
    return {"runs": sum(counts.values()), **columns}


def figure_1(runs: int) -> None:
    """With one replicate each fit takes seconds, and a few show the breakdown."""
    record("paper_statistics", [statistics(100, 2 * runs), statistics(1, max(runs // 25, 2))])


def table_1(runs: int) -> None:
    rows = []
    for rank, printed in PAPER_ORDERS.items():
        rows.append({"true": rank, "source": "paper"} | tally(printed))
        rows += [chosen_ranks(rank, 100, runs), chosen_ranks(rank, 1, max(runs // 5, 1))]
    record("paper_matrix_orders", rows)


def table_2(runs: int) -> None:
    """The rank is generic, so one run is enough."""
    rows: list[dict[str, object]] = []
    for (*sides, order), printed in PAPER_RANKS.items():
        shape, family = tuple(sides), goflit.Tensor()
        obs = family.prepare(design(shape))
        rows.append(
            {"shape": " x ".join(map(str, shape)), "order": order, "cells": obs.size}
            | {"count": order * (sum(shape) - 2), "paper": printed}
            | {"numerical": numerical_rank(family.model(order, obs), obs)}
            | {"characteristic_rank": goflit.characteristic_rank(family, order=order, shape=shape)}
        )
    record("paper_tensor_ranks", rows)


if __name__ == "__main__":
    run_studies(__doc__, {s.__name__: (s, 200) for s in (figure_1, table_1, table_2)})
