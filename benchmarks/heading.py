"""Heading dates of real rice against its stages: `python -m benchmarks.heading RICE_STAGES SCRATCH [OPTION...]`.

The photos are filed in the three ways that breeders use, and counted with no option but the book.
"""

import shutil
import sys
from collections import defaultdict
from datetime import date
from pathlib import Path
from statistics import fmean

from benchmarks.processes import run
from ricecount.pipeline.files import read_rows, write_json, write_rows

RESULTS = Path(__file__).parent / "results"
LAYOUTS = ("{plot}/{plot}_{day}.jpg", "{day}/{plot}.jpg", "{plot}_{day}.jpg")
EVERY = 4


def season_of(folder: Path, photos: dict, layout: str, options: list[str]) -> dict[str, dict]:
    """`photos` are by plot and date. Those that the folder has counted before are not counted again."""
    shutil.rmtree(folder / "in", ignore_errors=True)
    for (plot, day), photo in photos.items():
        (path := folder / "in" / layout.format(plot=plot, day=day.strftime("%Y%m%d"))).parent.mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(photo, path)
    write_rows(folder / "book.csv", [{"plot": plot, "variety": plot} for plot in sorted({plot for plot, _ in photos})])
    run("ricecount", "count", folder / "in", "--book", folder / "book.csv", "--out", folder / "out", *options)
    rows = [(row["plot"], date.fromisoformat(row["date"])) for row in read_rows(folder / "out/plots.csv")]
    assert sorted(rows) == sorted(photos), "plots.csv must have a row for each plot and date"
    return {row["plot"]: row for row in read_rows(folder / "out/season.csv")}


def headings(season: dict[str, dict]) -> dict[str, date]:
    return {plot: date.fromisoformat(row["heading_date"]) for plot, row in season.items() if row["heading_date"]}


def main(source: Path, scratch: Path, options: list[str]) -> None:
    photos, windows = {}, defaultdict(list)
    for photo in sorted(source.glob("*/*.jpg")):
        plot, day = photo.stem.split("_")
        photos[plot, date.fromisoformat(day)] = photo
        if "heading" in photo.parent.name:
            windows[plot].append(date.fromisoformat(day))
    season, *others = (season_of(scratch / str(n), photos, layout, options) for n, layout in enumerate(LAYOUTS))
    shutil.copy(scratch / "0/out/report.html", scratch)
    found, days, moves = headings(season), sorted({day for _, day in photos}), []
    for start in range(EVERY):
        some = {key: photo for key, photo in photos.items() if key[1] in days[start::EVERY]}
        fewer = headings(season_of(scratch / "0", some, LAYOUTS[0], options))
        moves.append([abs((fewer[plot] - day).days) for plot, day in found.items() if plot in fewer])
    figures = {
        "options": options,
        "rows": len(photos),
        "layouts_agree": all(other == season for other in others),
        "plots": {
            plot: {"window": [str(min(windows[plot])), str(max(windows[plot]))]}
            | {name: row[name] for name in ("heading_date", "heading_low", "heading_high", "plateau", "reason")}
            for plot, row in season.items()
        },
        "dated": len(found),
        "inside_the_window": sum(min(windows[plot]) <= day <= max(windows[plot]) for plot, day in found.items()),
        "every_fourth_date": {
            "mean_move_days": round(fmean(move for each in moves for move in each), 2),
            "by_first_date": [round(fmean(each), 2) for each in moves],
            "largest_move_days": max(map(max, moves)),
            "blank": EVERY * len(found) - sum(map(len, moves)),
        },
    }
    print(figures)
    if not options:
        write_json(RESULTS / "heading.json", figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
