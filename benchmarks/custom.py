"""How often a user's own family, or lone model, gets the right verdict without a noise level."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

import goflit
from benchmarks.record import record, run_studies
from goflit.core.checks import Array

T = np.linspace(0, 10, 200)
DECAYS = np.exp(-np.outer([0.2, 1.0, 5.0], T))
NOISE = 0.1 * np.sqrt(np.mean(DECAYS[-1] ** 2))  # a tenth of the weakest decay's RMS


def decays(order: int) -> goflit.Model:
    """Sums of exponentials, written naively: every amplitude and every rate starts at 1."""

    def curve(t: Array, p: Array) -> Array:
        return sum(p[2 * i] * np.exp(-p[2 * i + 1] * t) for i in range(order))

    return goflit.Model(curve, np.ones(2 * order), x=T)


def chooses(order: int, rng: np.random.Generator) -> bool:
    y = DECAYS[:order].sum(axis=0) + NOISE * rng.standard_normal(len(T))
    return goflit.select_order(y, decays).order == order


def rejects(second: float, noise: str, rng: np.random.Generator) -> bool:
    """Whether a lone decay is rejected, when the data hold a second of this amplitude."""
    errors = rng.standard_t(4, len(T)) / np.sqrt(2) if noise == "t(4)" else rng.normal(size=len(T))
    errors *= 3 * DECAYS[0] if noise == "proportional" else 1.0
    y = DECAYS[0] + second * DECAYS[1] + NOISE * errors
    return goflit.goodness_of_fit(y, decays(1)).pvalue <= 0.05


CASES: dict[str, Callable[[np.random.Generator], bool]] = {
    "family, three decays: order 3 chosen": partial(chooses, 3),
    "family, pure noise: order 0 chosen": partial(chooses, 0),
    "lone model, true, Gaussian noise: rejected": partial(rejects, 0.0, "Gaussian"),
    "lone model, true, t(4) noise: rejected": partial(rejects, 0.0, "t(4)"),
    "lone model, true, proportional noise: rejected": partial(rejects, 0.0, "proportional"),
    "lone model, second decay of a tenth: rejected": partial(rejects, 0.1, "Gaussian"),
    "lone model, second decay as large: rejected": partial(rejects, 1.0, "Gaussian"),
}


def main(runs: int) -> None:
    rows: list[dict[str, object]] = []
    for number, (name, case) in enumerate(CASES.items()):
        began = time.process_time()
        count = sum(case(np.random.default_rng([number, run])) for run in range(runs))
        seconds = round((time.process_time() - began) / runs, 3)
        rows.append({"case": name, "runs": runs, "share": count / runs, "seconds each": seconds})
    record("custom", rows)


if __name__ == "__main__":
    run_studies(__doc__, {"custom": (main, 200)})
