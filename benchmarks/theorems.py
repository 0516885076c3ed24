"""Theorems III.1 and III.2 on a curved model: each claim, intervals, and the level of compare."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import goflit
from benchmarks.record import record, run_studies
from goflit.core.checks import Array

T = np.linspace(0, 4, 30)
SIGMA, REPLICATES = 0.04, 4
TRUTH = np.array([2.0, 1.5, 0.0, 0.0])
START = np.array([1.0, 1.0, 0.1, 0.1])


def curve(p: Array) -> Array:
    """A decay, on a sloping background if there are four parameters."""
    return p[0] * np.exp(-p[1] * T) + (p[2] + p[3] * T if len(p) == 4 else 0)


def jacobian(p: Array) -> Array:
    decay = np.exp(-p[1] * T)
    return np.column_stack([decay, -p[0] * T * decay, np.ones(len(T)), T])[:, : len(p)]


SMALLER, LARGER = (goflit.Model(curve, START[:n], jac=jacobian) for n in (2, 4))


def projection(size: int) -> Array:
    basis = np.linalg.qr(jacobian(TRUTH[:size]))[0]
    return basis @ basis.T


def claims(runs: int, gamma: Array, rng: np.random.Generator) -> list[dict[str, object]]:
    """Each claim as the mean of something over the runs, beside its value in theory."""
    m, x0, root = len(T), curve(TRUTH), REPLICATES**0.5
    data = x0 + gamma / root + rng.normal(0, SIGMA / root, (runs, m))
    found = [goflit.compare(y, SMALLER, LARGER, sigma=SIGMA / root) for y in data]
    assert all(each.method == "chi2" for each in found)
    fitted = np.array([each.larger.fitted for each in found])
    inner, outer, g = projection(2), projection(4), gamma / SIGMA
    rows = []

    def claim(name: str, theory: float, values: Any) -> None:
        figures = theory, np.mean(values), np.std(values) / len(values) ** 0.5
        rounded = (round(float(figure), 4) for figure in figures)
        row = dict(zip(("theory", "measured", "stderr"), rounded, strict=True))
        rows.append({"drift": bool(gamma.any()), "claim": name, **row})

    others = (goflit.fit(y, LARGER, start=TRUTH * rng.uniform(0.5, 2, 4)).fitted for y in data)
    agree = np.abs(np.array(list(others)) - fitted).max(axis=1) < 1e-4 * SIGMA
    rows.append({"drift": bool(gamma.any()), "claim": "another start finds the same fit"})
    rows[-1] |= {"theory": 1.0, "measured": agree.mean(), "stderr": round(1 / runs, 4)}

    scale = REPLICATES / SIGMA**2
    laws = {
        "T": (np.eye(m) - outer, scale * np.array([each.larger.rss for each in found])),
        "T'": (np.eye(m) - inner, scale * np.array([each.smaller.rss for each in found])),
        "T' - T": (outer - inner, np.array([each.statistic for each in found])),
    }
    for name, (onto, values) in laws.items():
        df, shift = round(np.trace(onto)), g @ onto @ g
        law = stats.ncx2(df, shift) if gamma.any() else stats.chi2(df)
        critical = stats.chi2.isf(0.05, df)
        claim(f"{name}: mean", law.mean(), values)
        claim(f"{name}: variance", law.var(), (values - values.mean()) ** 2)
        claim(f"{name}: below its median", 0.5, values < law.median())
        claim(f"{name}: rejects at 0.05", law.sf(critical), values > critical)
    rest, drop = stats.zscore(laws["T"][1]), stats.zscore(laws["T' - T"][1])
    claim("T and T' - T: correlation", 0.0, rest * drop)
    upper = (rest > np.quantile(rest, 0.75)) & (drop > np.quantile(drop, 0.75))
    claim("T and T' - T: both in their top quarter", 1 / 16, upper)

    vectors = {"fit": (outer, fitted - x0), "residual": (np.eye(m) - outer, data - fitted)}
    for name, (onto, errors) in vectors.items():
        centred = errors * root / SIGMA - onto @ g
        for cell in 0, m // 2:
            claim(f"{name}, point {cell}: mean", (onto @ g)[cell], errors[:, cell] * root / SIGMA)
            claim(f"{name}, point {cell}: variance", onto[cell, cell], centred[:, cell] ** 2)
        claim(f"{name}, points 0 and 1: covariance", onto[0, 1], centred[:, 0] * centred[:, 1])
        claim(f"{name}: total variance", np.trace(onto), np.sum(centred**2, axis=1))
    return rows


def theorems(runs: int) -> None:
    drift = SIGMA * (1 + 0.7 * np.cos(4 * T))
    rng = np.random.default_rng(1)
    record("theorems", [*claims(runs, 0 * drift, rng), *claims(runs, drift, rng)])


def coverage(runs: int) -> None:
    """How often 95% intervals hold the truth."""
    rng, truth = np.random.default_rng(2), np.array([2.0, 1.5, 0.3, -0.05])
    clean, hits = curve(truth), dict[str, list[bool]]()
    quantiles = {SIGMA: stats.norm.isf(0.025), None: stats.t.isf(0.025, len(T) - 4)}
    for _ in range(runs):
        repeats = clean + rng.normal(0, SIGMA, (2, len(T)))
        for sigma, quantile in quantiles.items():
            fit = goflit.fit(repeats[0], LARGER, sigma=sigma)
            inside = abs(fit.params - truth) < quantile * fit.stderr
            found = dict(zip(("amplitude", "rate", "offset", "slope"), inside, strict=True))
            inside = abs(fit.fitted - clean) < quantile * fit.fitted_stderr
            found |= {f"fitted value {cell}": inside[cell] for cell in (0, 15, 29)}
            for name, hit in found.items():
                hits.setdefault(f"{name}, sigma {'known' if sigma else 'unknown'}", []).append(hit)
        for method in "replicates", "residual", "leave-out":
            data = goflit.replicates(repeats) if method == "replicates" else repeats[0]
            low, high = goflit.estimate_sigma(data, LARGER, method=method, rng=rng).interval
            hits.setdefault(f"sigma, by {method}", []).append(low < SIGMA < high)
    rows = [{"interval": name, "runs": runs, "covered": np.mean(h)} for name, h in hits.items()]
    record("coverage", rows)


def comparisons(runs: int) -> None:
    """False rejections by each form of compare."""
    rng = np.random.default_rng(3)
    table = rng.normal(size=(30, 2)) @ rng.normal(size=(2, 20))
    some, every = rng.random(table.shape) < 0.9, np.ones(table.shape, dtype=bool)
    two = goflit.Model(lambda p: curve(p[:2]) + curve(p[2:]), [1.0, 1.0, 0.5, 3.0])
    y, Y = curve(TRUTH), table

    def noisy(clean: Array) -> Array:
        return clean + rng.normal(0, SIGMA, clean.shape)

    def repeated() -> Any:
        return goflit.replicates([noisy(y), noisy(y)])

    forms: dict[str, tuple[int, Callable[[], Any]]] = {
        "a background, sigma unknown": (runs, lambda: goflit.compare(noisy(y), SMALLER, LARGER)),
        "a background, two replicates": (runs, lambda: goflit.compare(repeated(), SMALLER, LARGER)),
        "more cells of a matrix": (runs, lambda: goflit.compare(noisy(Y), some, every, order=2)),
        "rank 2 against 3": (runs, lambda: goflit.compare(noisy(Y), 2, 3)),
        "one decay against two": (runs // 5, lambda: goflit.compare(noisy(y), SMALLER, two)),
    }
    rows = []
    for name, (count, run) in forms.items():
        found = [run() for _ in range(count)]
        methods = "/".join(sorted({each.method for each in found}))
        rejected = np.mean([each.pvalue <= 0.05 for each in found])
        rows.append({"form": name, "test": methods, "runs": count, "rejected at 0.05": rejected})
    record("comparisons", rows)


STUDIES = {"claims": (theorems, 2000), "coverage": (coverage, 2000), "compare": (comparisons, 500)}

if __name__ == "__main__":
    run_studies(__doc__, STUDIES)
