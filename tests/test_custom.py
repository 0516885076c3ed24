"""A user's own model: its forms, its fits, its test and its errors."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import goflit
from goflit import Model

pytestmark = pytest.mark.filterwarnings("error")

T = np.linspace(0, 10, 50)
NOISE = 0.01 * np.random.default_rng(0).standard_normal(50)
Y = 2 * np.exp(-0.5 * T) + NOISE
START = {"a": 1.0, "k": 0.1}


def decay(t, a, k):
    return a * np.exp(-k * t)


def slopes(t, a, k):
    return np.stack([np.exp(-k * t), -a * t * np.exp(-k * t)], axis=1)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"jac": slopes},
        {"jac": lambda t, a, k: dict(zip("ak", slopes(t, a, k).T, strict=True))},
        {"bounds": {"k": (0, None)}},
        {"bounds": ([0, 0], [5, np.inf])},
        {"bounds": optimize.Bounds(0, 9)},
        {"x": list(T)},
        {"x": pd.Series(T)},
    ],
)
def test_agrees_with_curve_fit(options):
    fit = goflit.fit(Y, Model(decay, START, **{"x": T} | options))
    params, covariance = optimize.curve_fit(decay, T, Y, ftol=1e-14)
    np.testing.assert_allclose(list(fit.params.values()), params, rtol=1e-6)
    np.testing.assert_allclose(list(fit.stderr.values()), np.diag(covariance) ** 0.5, rtol=1e-4)
    np.testing.assert_allclose(fit.predict([0, 20]), decay(np.array([0, 20]), *params), rtol=1e-5)
    assert not fit.notes


def test_a_product_of_amplitudes_is_named():
    model = Model(lambda t, a, b, k: a * b * np.exp(-k * t), {"a": 1, "b": 1, "k": 1}, x=T)
    fit = goflit.fit(Y, model)
    assert fit.df == 48 and np.isfinite(list(fit.stderr.values())).tolist() == [False, False, True]
    assert "a and b" in " ".join(fit.notes)


@pytest.mark.parametrize("sigma", [None, 0.1])
def test_a_cubic_through_three_points_is_untestable(sigma):
    cubic = Model(lambda x, p: np.polyval(p, x), np.ones(4), x=[1, 2, 4])
    test = goflit.goodness_of_fit([1.0, 3.0, 2.0], cubic, sigma=sigma)
    assert test.df == 0 and np.isnan(test.pvalue) and str(test)


def test_a_complex_damped_sinusoid():
    def ring(t, a, phase, rate, frequency, offset):
        return a * np.exp(1j * phase + (1j * frequency - rate) * t) + offset

    t, noise = np.linspace(0, 5, 501), np.random.default_rng(1).normal(0, 0.05, 1002).view(complex)
    start = {"a": 1, "phase": 0, "rate": 1, "frequency": 5.5, "offset": 0}
    y, model = ring(t, 2, 0.4, 0.7, 6, 0.1) + noise, Model(ring, start, x=t)
    test = goflit.goodness_of_fit(y, model, sigma=0.05)
    assert test.df == 997 and test.pvalue > 0.01
    assert test.fit.params["frequency"] == pytest.approx(6, abs=4 * test.fit.stderr["frequency"])
    assert goflit.goodness_of_fit(y, model).pvalue > 0.01
    assert goflit.goodness_of_fit(y + 0.03 * np.exp(-40j * t), model).pvalue <= 0.05


@pytest.mark.parametrize("jac", [None, lambda X, c: {"c": X}])
def test_complex_parameters_match_complex_regression(jac):
    rng = np.random.default_rng(2)
    X, y = rng.standard_normal((30, 4)).view(complex), rng.standard_normal(60).view(complex)
    fit = goflit.fit(y, Model(lambda X, c: X @ c, {"c": [1j, 0]}, x=X, jac=jac), sigma=1.0)
    np.testing.assert_allclose(fit.params["c"], np.linalg.lstsq(X, y)[0], rtol=1e-7)
    errors = np.diag(np.linalg.inv(X.conj().T @ X)).real ** 0.5
    np.testing.assert_allclose(fit.stderr["c"], errors * (1 + 1j))


@pytest.mark.parametrize("square", [lambda x, b: b * x**2, lambda x, b: float(b) * x**2])
def test_a_coefficient_fitted_as_zero(square):
    line = stats.linregress(T**2, NOISE)
    y = 1 + NOISE - line.slope * T**2
    fit = goflit.fit(y, Model(lambda x, a, b: a + square(x, b), {"a": 2, "b": 1}, x=T))
    assert fit.df == 48 and abs(fit.params["b"]) < 1e-10
    assert fit.stderr == pytest.approx({"a": line.intercept_stderr, "b": line.stderr})


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize("sigma", [None, 0.01])
def test_the_unit_of_the_data_changes_nothing(unit, sigma):
    first, second = (
        goflit.goodness_of_fit(
            u * Y, Model(decay, START | {"a": a}, x=T), sigma=sigma and sigma * u
        )
        for u, a in [(1, 1), (unit, unit)]
    )
    assert (second.df, second.pvalue) == pytest.approx((first.df, first.pvalue))


def test_array_parameters_and_a_table_of_outputs():
    def curves(t, a, k):
        return a * np.exp(-k * t[:, None])

    y = curves(T, np.array([1, 2, 3]), 0.5) + np.random.default_rng(3).normal(0, 0.01, (50, 3))
    y[::7, 1] = np.nan
    test = goflit.goodness_of_fit(y, Model(curves, {"a": np.ones(3), "k": 1}, x=T))
    assert test.df == 150 - 8 - 4 and test.pvalue > 0.01 and test.fit.stderr["a"].shape == (3,)
    np.testing.assert_allclose(test.fit.params["a"], [1, 2, 3], atol=0.03)


def test_nan_predictions_at_missing_cells_do_no_harm():
    def law(t, a, b):
        return a * np.log(t - 1) + b

    y = np.r_[[np.nan] * 5, law(T[5:], 2, 1)] + NOISE
    whole, part = (
        goflit.goodness_of_fit(y[first:], Model(law, {"a": 1, "b": 0}, x=T[first:]))
        for first in (0, 5)
    )
    assert (whole.df, whole.pvalue) == (part.df, part.pvalue) and str(whole)
    assert whole.fit.stderr == pytest.approx(part.fit.stderr)


def test_func_is_never_called_outside_its_bounds():
    def bounded(t, a, k):
        assert 0 <= a <= 9 and 0.6 <= k <= 1
        return np.array([a * math.exp(-k * time) for time in t])

    model = Model(bounded, {"a": 0, "k": 1}, x=T, bounds={"a": (0, 9), "k": (0.6, 1)})
    fit = goflit.goodness_of_fit(Y, model).fit
    shape = np.exp(-0.6 * T)
    assert fit.params == pytest.approx({"a": Y @ shape / (shape @ shape), "k": 0.6})
    assert "bound of k" in " ".join(fit.notes)


def test_errors_at_trial_points_are_stepped_around():
    model = Model(lambda t, a, k: a * np.exp(-math.sqrt(k) * t), {"a": 1, "k": 90}, x=T)
    assert goflit.fit(Y, model).params["k"] == pytest.approx(0.25, rel=0.03)


def test_further_starts_escape_a_local_optimum():
    tone = Model(lambda t, a, w: a * np.sin(w * t), {"a": 1, "w": 1}, x=T)
    assert abs(goflit.fit(np.sin(2.6 * T) + NOISE, tone).params["w"]) == pytest.approx(
        2.6, rel=0.01
    )
    peak = Model(lambda t, a, c: a * np.exp(-4 * (t - c) ** 2), {"a": 1, "c": 1}, x=T)
    assert goflit.fit(peak(np.array([3, 8])) + NOISE, peak).params["c"] == pytest.approx(
        8, rel=0.01
    )


def test_func_may_change_its_argument_and_reuse_its_output():
    out, start = np.empty(50), np.array([1.0, 0.1])

    def untidy(p):
        p[1] *= -1
        out[:] = p[0] * np.exp(p[1] * T)
        return out

    np.testing.assert_allclose(goflit.fit(Y, Model(untidy, start)).params, [2, 0.5], rtol=0.02)
    assert start.tolist() == [1.0, 0.1]


def test_a_wrong_jacobian_is_noted():
    fit = goflit.fit(Y, Model(decay, START, x=T, jac=lambda t, a, k: slopes(t, a, k) * [1, 2]))
    assert "jac disagrees with func for k," in " ".join(fit.notes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"func": 3}, "func is 3"),
        ({"start": {"a": np.nan, "k": 1}}, r"start\['a'\] is nan"),
        ({"start": {"a": "one", "k": 1}}, r"start\['a'\] is 'one'"),
        ({"bounds": {"b": (0, 1)}}, "bounds names 'b'"),
        ({"bounds": {"a": 0}}, r"bounds\['a'\] is 0"),
        ({"bounds": {"a": (2, 3)}}, "start has a = 1, outside"),
        ({"bounds": {"a": (1, 1)}}, "bounds for a"),
        ({"x": T[1:]}, r"func returns shape \(49,\), and data has shape \(50,\)"),
        ({"func": lambda t, a, k: a * np.exp(1j * k * t)}, "complex values, and data is real"),
        ({"func": lambda t, a, k: a * np.log(k * t)}, "not finite at start"),
        ({"func": lambda t, a, k: None}, "func returned"),
        ({"jac": lambda t, a, k: slopes(t, a, k).T}, r"jac returned shape \(2, 50\)"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        goflit.fit(Y, Model(**{"func": decay, "start": START, "x": T} | changes))


def test_a_bug_in_func_is_not_hidden():
    with pytest.raises(IndexError):
        goflit.fit(Y, Model(lambda p: p[2] * T, [1, 1]))


@pytest.mark.parametrize("layout", ["sorted", "shuffled", "repeated", "no x"])
def test_one_decay_is_rejected_for_two_and_not_for_one(layout):
    rng = np.random.default_rng(4)
    t = {"shuffled": rng.permutation(T), "repeated": np.tile(T[::5], 5)}.get(layout, T)
    model = (
        Model(lambda a, k: decay(t, a, k), START) if layout == "no x" else Model(decay, START, x=t)
    )
    ys = decay(t, 2, 0.5) + rng.normal(0, 0.01, (40, 50))
    assert sum(goflit.goodness_of_fit(y, model).pvalue <= 0.05 for y in ys) <= 6
    assert goflit.goodness_of_fit(ys[0] + decay(t, 1, 0.1), model).pvalue <= 0.05


def test_a_missing_interaction_is_found():
    rng = np.random.default_rng(5)
    X = rng.uniform(-1, 1, (200, 3))
    y, plane = X.sum(axis=1) + rng.normal(0, 0.1, 200), Model(lambda X, b: X @ b, np.ones(3), x=X)
    assert goflit.goodness_of_fit(y, plane).pvalue > 0.01
    assert goflit.goodness_of_fit(y + 0.4 * X[:, 0] * X[:, 2], plane).pvalue <= 0.05


def test_check_model_finds_faults():
    rng = np.random.default_rng(6)
    assert goflit.check_model(Model(decay, START, x=T, jac=slopes)).ok
    for func, words in [
        (lambda t, a, k: decay(t, a, k) + rng.random(50), "different values"),
        (lambda t, a, k: a * np.log(k * t), "not finite"),
        (lambda t, a: a * t, "raised TypeError"),
    ]:
        assert words in goflit.check_model(Model(func, START, x=T)).problems[0]
    assert goflit.check_model(Model(lambda t, a, k: a * np.log(k * t), START, x=T), observed=T > 0)
    with pytest.raises(ValueError, match="order is None"):
        goflit.check_model(lambda order: Model(decay, START, x=T))


def test_check_model_tells_a_symmetry_from_a_shortage_of_data():
    probes = np.random.default_rng(7).normal(size=(30, 4, 4))
    enough = goflit.check_model(goflit.Sensing(probes), order=2)
    assert {finding.grade for finding in enough.findings} == {"ok"}
    assert "rank is 7 with 8 parameters" in str(enough) and "symmetry" in str(enough)
    diagonal = goflit.check_model(goflit.Sensing(probes * np.eye(4)), order=2)
    assert "No data can determine" in str(diagonal)


def test_check_model_says_which_family_to_name():
    with pytest.raises(ValueError, match=r"model is None.*goflit\.Matrix\(\)"):
        goflit.check_model(None, order=2, shape=(6, 5))


@pytest.mark.parametrize("weights", [None, 1 + T, np.r_[1e16, np.ones(49)]])
@pytest.mark.parametrize("bounds", [None, {"k": (0.6, 1)}])
def test_the_solvers_standard_errors_are_those_of_the_checked_jacobian(weights, bounds):
    model = Model(decay, {"a": 1, "k": 0.7}, x=T, bounds=bounds)
    fit = goflit.fit(Y, model, weights=weights)
    checked = replace(fit, solution=replace(fit.solution, variances=None))
    assert fit.solution.variances is not None
    assert fit.df == checked.df and fit.stderr == pytest.approx(checked.stderr, rel=1e-6)


def test_a_well_posed_fit_gets_its_errors_without_another_call():
    calls = []
    model = Model(lambda t, a, k: calls.append(a) or decay(t, a, k), START, x=T)
    fit = goflit.fit(Y, model)
    calls.clear()
    assert fit.df == 48 and fit.stderr["k"] > 0 and not calls
