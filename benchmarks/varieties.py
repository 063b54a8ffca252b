"""Simulated trials with known varieties, against statsmodels and the truth: `python -m benchmarks.varieties`."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from ricecount.fields.analysis import Analysis
from ricecount.fields.design import Design
from ricecount.pipeline.files import write_rows
from tests.seasons import by_statsmodels, coverage, simulate_trial

RESULTS = Path(__file__).parent / "results"
TRIALS, COMPARED = 40, 4  # of each kind
KINDS = {
    "every 3 days": {},
    "weekly": {"flights": 9, "every": 7},
    "weekly, 5% of counts wrong": {"flights": 9, "every": 7, "faults": 0.05},
    "every 3 days, noise of 20%": {"noise": 0.2},
    "daily": {"flights": 50, "every": 1},
    "every 12 days": {"flights": 5, "every": 12},
    "ending during heading": {"flights": 9, "every": 4},
}


def measure(kind: str) -> dict:
    held, errors, gaps = defaultdict(list), [], []
    for seed in range(TRIALS):
        trial = simulate_trial(1000 + seed, **KINDS[kind])
        analysis = Analysis.of(trial.rows(), Design(), None)
        for name, values in coverage(trial, analysis).items():
            held[name] += values.tolist()
        errors += np.abs(analysis.traits["heading_date"] - trial.heading).tolist()
        for trait in trial.means if seed < COMPARED else ():
            means, standard_errors, share = by_statsmodels(analysis.traits[trait], analysis.varieties, trial.block)
            if (found := analysis.comparisons[trait]).adjusted_for:
                ours = found.means
                differences = (ours.values - means, ours.errors - standard_errors, ours.plot_repeatability - share)
                gaps.append([np.abs(each).max() for each in differences])
    largest = dict(zip(("mean", "standard_error", "repeatability"), np.max(gaps, axis=0), strict=True))
    return (
        {"flights": kind, "dated": round(np.isfinite(errors).mean(), 3), "error_days": round(np.nanmean(errors), 2)}
        | {f"{name}_held": round(np.mean(values), 3) for name, values in held.items()}
        | {f"{name}_against_statsmodels": float(f"{gap:.1g}") for name, gap in largest.items()}
    )


if __name__ == "__main__":
    print(*(rows := list(map(measure, KINDS))), sep="\n")
    write_rows(RESULTS / "varieties.csv", rows)
