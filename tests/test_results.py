"""Reports, plain values, storage and progress.

`python -m tests.test_results` writes the stored file of the current format. Once a format has been
released, its file is never written again.
"""

import copy
import io
import json
import os
import pickle
import pickletools
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import goflit
from goflit.report.progress import progress_bar
from goflit.results.stored import FORMAT
from tests.endings import CALLS, DECAY, FRAME, NOISY, T, X, fit_of, result, sparse_fit

STORED = Path(__file__).parent / "stored"
ARRAYS = ["fitted", "fitted_stderr", "residuals", "standardized_residuals"]


def assert_same(found, expected):
    """Nested plain values agree, to rounding. `found` may have gained keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_same(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, 1e-7, 1e-9)
    else:
        assert found == expected


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("accepted", "The data support 2 components."),
        ("order 0", "No component was detected: the order is 0."),
        ("exact", "2 components, with an exact fit."),
        ("cut short", "need at least 2 components: every order that was tried is rejected."),
        ("untestable", "need at least 3 components, and are too few to test that many."),
        ("tail", "2 dominant components, and weaker structure is detectable: 6 in all."),
        ("tail cut short", "weaker structure is detectable: at least 5 in all."),
        ("close", "fitted by 2 components to within 6%, noise aside."),
        ("not close", "at least 4 components to fit the data to within 1%"),
        ("test", "Order 2 is not rejected"),
        ("rejection", "Order 1 is rejected"),
        ("exact test", "fits the data exactly"),
        ("no test", "untestable"),
        ("lambda", "on 27 degrees of freedom"),
    ],
)
def test_the_report_opens_on_its_verdict(name, verdict):
    assert verdict in str(result(name)).splitlines()[0]
    assert verdict in result(name)._repr_html_()


@pytest.mark.parametrize("name", CALLS)
def test_text_is_narrow_ascii_without_nan(name, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    text = str(result(name))
    assert text.isascii() and "nan" not in text.split() and "None" not in text
    assert max(map(len, text.splitlines())) <= 100


def test_labels_stay_text(monkeypatch):
    assert "&lt;i&gt;" in result("labelled")._repr_html_()
    assert "<i>" not in result("labelled")._repr_html_()
    fit = goflit.fit(FRAME.rename(columns={"<i>": "µg"}), order=1)
    assert "'µg'" in str(fit)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert r"'\xb5g'" in str(fit)


@pytest.mark.parametrize("name", CALLS)
def test_to_dict_is_strict_json(name):
    def types(value):
        items = value.values() if type(value) is dict else value if type(value) is list else []
        return {type(value)}.union(*map(types, items))

    fields = result(name).to_dict()
    assert json.loads(json.dumps(fields, allow_nan=False)) == fields
    assert types(fields) <= {dict, list, str, int, float, bool, type(None)}


def test_to_dict_holds_the_answers():
    assert result("cut short").to_dict()["order"] is None
    assert result("idle").to_dict()["stderr"]["a"] is None
    rate = result("complex curve").to_dict()["params"]["k"]
    assert rate == pytest.approx({"real": 0.7, "imag": -3}, abs=0.02)
    fields = result("complex tensor").to_dict()
    assert fields["order"] == 2 and fields["fit"]["labels"][0] == list("wxyz")


@pytest.mark.parametrize("center", ["rows", "columns", "both"])
@pytest.mark.parametrize("data", [NOISY + 3, NOISY.T * (1 + 2j) + 3])
def test_means_and_components_add_up_to_the_fit(center, data):
    fit = goflit.fit(data, goflit.Matrix(center), order=2)
    left, right = fit.factors
    means = np.reshape(fit.means.get("rows", 0), (-1, 1)) + fit.means.get("columns", 0)
    np.testing.assert_allclose(means + left * fit.sizes @ right.T, fit.fitted)
    assert set(fit.means) == ({"rows", "columns"} if center == "both" else {center})


def test_means_carry_labels_and_leave_an_empty_row_unknown():
    means = result("centred").means["rows"]
    assert means.index.equals(FRAME.columns) and means.isna().tolist() == [False] * 10 + [True]
    assert result("accepted").fit.means is None


def test_a_column_set_aside_keeps_its_mean_and_survives_pickling():
    fit = goflit.select_order(np.c_[NOISY, NOISY[:, 0]] + 3, goflit.Matrix("columns")).fit
    stored = pickle.loads(pickle.dumps(fit))
    assert "Set aside" in fit.notes[0]
    for each in fit, stored:
        assert each.means["columns"][-1] == pytest.approx(each.means["columns"][0])
        np.testing.assert_allclose(each.fitted[:, -1], fit.fitted[:, 0])
        np.testing.assert_allclose(each.factors[1][-1], fit.factors[1][0])


def test_a_decomposable_matrix_gives_its_linear_part_and_its_means():
    dose = np.random.default_rng(2).normal(size=NOISY.shape)
    family = goflit.Decomposable(goflit.Matrix("columns"), {"dose": dose})
    fit = goflit.fit(NOISY + 3 + 5 * dose, family, order=2)
    fields = fit.to_dict()
    slope, error = (fields[name]["linear"]["dose"] for name in ("params", "stderr"))
    assert abs(slope - 5) < 4 * error < 1
    left, right = fit.factors
    parts = np.array(fields["means"]["columns"]) + left * fit.sizes @ right.T + slope * dose
    np.testing.assert_allclose(parts, fit.fitted)
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fields


@pytest.mark.parametrize("field", ARRAYS)
def test_data_too_large_to_be_dense_name_the_remedy(field):
    with pytest.raises(MemoryError, match=r"fit\.predict\(indices\)"):
        getattr(sparse_fit(), field)


def test_data_too_large_to_be_dense_print_and_pickle():
    again = pickle.loads(pickle.dumps(sparse_fit()))
    assert str(again) == str(sparse_fit())
    assert again.predict(([6000], [0])) == pytest.approx(sparse_fit().predict(([6000], [0])))


@pytest.mark.parametrize("name", CALLS)
def test_results_survive_two_picklings(name):
    before = result(name)
    after = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(before))))
    assert type(after) is type(before) and str(after) == str(before)
    assert_same(after.to_dict(), before.to_dict())
    for field in ARRAYS[: 3 if fit_of(before).exact or fit_of(before).df == 0 else 4]:
        old, new = getattr(fit_of(before), field), getattr(fit_of(after), field)
        if isinstance(old, pd.DataFrame):
            pd.testing.assert_frame_equal(new, old, check_freq=False)
        elif isinstance(old, xr.DataArray):
            xr.testing.assert_allclose(new, old)
        else:
            np.testing.assert_allclose(new, old, atol=1e-9)


def test_nested_labels_survive_pickling():
    index = pd.MultiIndex.from_product([list("ab"), range(8)], names=["site", "day"])
    fit = goflit.fit(pd.DataFrame(NOISY, index), order=1)
    assert pickle.loads(pickle.dumps(fit)).factors[0].index.identical(index)


@pytest.mark.parametrize("name", CALLS)
def test_a_pickle_names_no_internal_class(name):
    words = (word for _, word, _ in pickletools.genops(pickle.dumps(result(name))))
    modules = {word for word in words if isinstance(word, str) and word.startswith("goflit.")}
    assert modules <= {f"goflit.results.{module}" for module in ("fitted", "tested", "selected")}


def test_only_a_users_function_is_lost():
    for name in ("lambda", "own family"):
        stored = fit_of(pickle.loads(pickle.dumps(result(name))))
        with pytest.raises(ValueError, match="stored without its model's function"):
            stored.predict([1.0])
        assert np.isfinite(fit_of(copy.deepcopy(result(name))).predict([1.0])).all()
    for name, x in (("curve", T + 1), ("network", 2 * X)):
        stored = fit_of(pickle.loads(pickle.dumps(result(name))))
        np.testing.assert_allclose(stored.predict(x), fit_of(result(name)).predict(x))


def test_a_custom_baseline_is_left_out():
    baseline = goflit.Model(lambda t, c: c * np.cos(t), {"c": 0.1}, x=T)
    fit = goflit.fit(DECAY, goflit.Exponentials(T, baseline=baseline), order=1)
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="upgrade goflit"):
        object.__new__(goflit.Fit).__setstate__({"format": FORMAT + 1})


def answers(name, found):
    """What a stored result must still give, as plain values."""
    fields, fit = found.to_dict(), fit_of(found)
    fields.pop("verdict", None)  # wording may improve
    arrays = [np.asarray(getattr(fit, field)) for field in ARRAYS]
    if name in ("curve", "network"):
        arrays.append(fit.predict(T + 1 if name == "curve" else 2 * X))
    return [fields, [np.nan_to_num(a, nan=-1).ravel()[:12].tolist() for a in arrays]]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_stored_format_opens(version):
    stored = pickle.loads((STORED / f"format{version}.pickle").read_bytes())
    kinds = {type(found) for found, _ in stored.values()}
    assert kinds == {goflit.Fit, goflit.GoodnessOfFit, goflit.Selection}
    for name, (found, expected) in stored.items():
        assert_same(answers(name, found), expected)
        assert str(found).startswith(found.verdict[:50])


class Terminal(io.StringIO):
    """Passes for a screen, and tells when something is written to it."""

    def __init__(self):
        super().__init__()
        self.written = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        count = super().write(text)
        self.written.set()
        return count


def test_progress_appears_during_one_long_step_and_stops_on_interrupt(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt), progress_bar(None, "Fitting"):
        assert screen.getvalue() == ""
        assert screen.written.wait(60) and "Fitting" in screen.getvalue()
        raise KeyboardInterrupt
    assert all("keep_time" not in thread.name for thread in set(threading.enumerate()) - threads)


def test_progress_is_off_when_piped(monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    with progress_bar(None, "Fitting") as bar:
        assert bar.disable


def test_the_environment_silences_progress_and_printing_needs_no_matplotlib():
    code = """
import sys, goflit
from goflit.report.progress import progress_bar
sys.modules["ipykernel"] = sys
with progress_bar(None, "Fitting") as bar:
    assert bar.disable
result = goflit.select_order([[1, 2, 3], [2, 4, 6.1]], sigma=0.1)
str(result), result.to_dict()
assert not {"matplotlib", "pandas"} & set(sys.modules)
"""
    environment = os.environ | {"TQDM_DISABLE": "1"}
    subprocess.run([sys.executable, "-c", code], env=environment, cwd=STORED.parents[1], check=True)


if __name__ == "__main__":
    names = ["labelled", "curve", "test", "lambda", "network", "centred", "symmetric", "stack"]
    STORED.mkdir(exist_ok=True)
    content = {name: (result(name), answers(name, result(name))) for name in names}
    (STORED / f"format{FORMAT}.pickle").write_bytes(pickle.dumps(content, protocol=5))
