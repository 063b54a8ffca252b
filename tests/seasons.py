"""A simulated trial whose varieties, heading dates and plateaus are known, for tests and benchmarks."""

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
            {"plot": str(plot), "count": value, "area_m2": 1, "per_m2": value, "date": str(day), "flags": ""}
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
