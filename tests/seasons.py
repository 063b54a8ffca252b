"""A simulated trial whose varieties, heading dates and plateaus are known, for tests and benchmarks."""

import warnings
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

SOWN, FIRST_FLIGHT = date(2024, 5, 20), date(2024, 8, 10)


@dataclass(frozen=True)
class Simulated:
    variety: np.ndarray  # of each plot
    block: np.ndarray
    means: dict  # of each variety over the blocks, by trait
    heading: np.ndarray  # of each plot, as an ordinal
    width: np.ndarray
    plateau: np.ndarray
    dates: list
    per_m2: np.ndarray  # [plots, dates], as counted

    def cells(self, plot):
        return {"variety": f"V{self.variety[plot]}", "rep": str(self.block[plot] + 1), "sowing date": str(SOWN)}

    def rows(self):
        """As in plots.csv."""
        return [
            {
                "plot": str(plot),
                "count": value,
                "area_m2": 1,
                "at_edge": 0,
                "per_m2": value,
                "date": str(day),
                "flags": "",
            }
            | self.cells(plot)
            for day, values in zip(self.dates, self.per_m2.T.tolist(), strict=True)
            for plot, value in enumerate(values)
        ]


def simulate_trial(seed, varieties=20, blocks=3, flights=20, every=3, noise=0.08, faults=0.0, plateau=115):
    """A share of `faults` of the counts is wrong by any amount. All have `noise`, beside that of counting 2 m²."""
    rng = np.random.default_rng(seed)
    variety, block = np.tile(np.arange(varieties), blocks), np.arange(blocks).repeat(varieties)
    means, plots = {}, {}
    for trait, mean, spreads in (
        ("plateau", plateau, np.array([0.13, 0.06, 0.07]) * plateau),
        ("heading_days", (FIRST_FLIGHT - SOWN).days + 22, (4, 1, 1)),
    ):
        of_variety, of_block, of_plot = map(
            rng.normal, (0, 0, 0), spreads, (varieties, blocks, len(variety)), strict=True
        )
        means[trait] = mean + of_variety + of_block.mean()
        plots[trait] = mean + of_variety[variety] + of_block[block] + of_plot
    dates = [FIRST_FLIGHT + timedelta(every * number) for number in range(flights)]
    heading, width = SOWN.toordinal() + plots["heading_days"], rng.uniform(1.2, 3, len(variety))
    after = np.array([day.toordinal() for day in dates]) - heading[:, None]
    true = plots["plateau"][:, None] / (1 + np.exp(-after / width[:, None]))
    counted = rng.poisson(2 * true * rng.lognormal(-(noise**2) / 2, noise, true.shape) + 0.5) / 2
    counted = np.where(rng.random(true.shape) < faults, rng.uniform(0, 1.5 * plateau, true.shape).round(), counted)
    return Simulated(variety, block, means, heading, width, plots["plateau"], dates, counted)


def by_statsmodels(values, variety, block):
    """Least-squares means with their standard errors, in the varieties' order, and a plot's repeatability by REML."""
    import pandas as pd
    import statsmodels.formula.api as smf

    data = pd.DataFrame({"y": values, "variety": variety, "block": block}).dropna()
    fixed, varieties = smf.ols("y ~ 0 + C(variety) + C(block, Sum)", data).fit(), data.variety.nunique()
    with warnings.catch_warnings(action="ignore"):  # of variances near 0
        mixed = smf.mixedlm("y ~ C(block)", data, groups="variety").fit(reml=True, method="powell", ftol=1e-10)
    between = mixed.cov_re.iloc[0, 0]
    return fixed.params.to_numpy()[:varieties], fixed.bse.to_numpy()[:varieties], between / (between + mixed.scale)


def coverage(trial, analysis):
    """For each kind of 95% interval, whether each of them holds the truth."""
    curves, held = analysis.season.curves, {}
    for stage, (day, low, high) in ((stage, days.T) for stage, days in curves.stages.items()):
        true = trial.heading + trial.width * np.log(stage / (1 - stage))
        held[f"heading_{100 * stage:.0f}"] = ((low <= true) & (true <= high))[np.isfinite(day)]
    held["plateau"] = (np.abs(curves.plateau - trial.plateau) <= curves.plateau_margin)[np.isfinite(curves.plateau)]
    for trait, true in trial.means.items():
        found = analysis.comparisons[trait]
        errors = found.means.values - true[[int(name[1:]) for name in found.varieties]]
        held[f"variety_{trait}"] = np.abs(errors) <= found.means.margins
    return held
