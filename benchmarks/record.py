"""Run a study, time its work, and write its figures where the book reads them."""

import argparse
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path

RESULTS = Path(__file__).parent / "results"
PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"


def record(name: str, rows: list[dict[str, object]]) -> None:
    """Save a table as results/NAME.json, one row to a line, and print it."""
    lines = ",\n".join(json.dumps(row, default=lambda value: value.item()) for row in rows)
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(f"[\n{lines}\n]\n")
    print(f"{name}:\n{lines}", flush=True)


def run_studies(
    about: str | None, studies: Mapping[str, tuple[Callable[[int], None], int]]
) -> None:
    """The command line of a module of named studies, each with its usual number of runs."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--only", choices=studies, help="run one study, not all")
    parser.add_argument("--runs", type=int, help="runs for each row")
    options = parser.parse_args()
    for name in [options.only] if options.only else studies:
        study, runs = studies[name]
        study(options.runs or runs)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best wall-clock time of a few runs."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)
