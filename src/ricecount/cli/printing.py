"""What `count` prints. Each way is given the run, which it starts with its own `progress`."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from ricecount.counting.flags import MEANINGS
from ricecount.counting.result import Count, Failure
from ricecount.errors import some
from ricecount.fields.rows import Row, flag_cell
from ricecount.trial.summary import Summary

MOST_ROWS = 50  # of a season's plots or varieties, where the files hold them all
GROUND_TITLES = {"area_m2": "m²", "at_edge": "At edge", "per_m2": "Per m²"}
PLOT_TITLES = {
    "plot": "Plot",
    "date": "Date",
    "count": "Count",
    **GROUND_TITLES,
    "covered": "Covered",
    "photos": "Photos",
    "views": "Views",
    "per_m2_sd": "SD",
    "flags": "Flags",
}
FLIGHT_TITLES = {"date": "Date", "pictures": "Pictures", "flagged": "Flagged", "per_m2": "Per m²"}
SEASON_TITLES = {
    "plot": "Plot",
    "heading_date": "Heading",
    "heading_days": "Days",
    "plateau": "Plateau",
    "reason": "Why blank",
}
TRAIT_TITLES = {"plateau": "Plateau", "per_m2": "Per m²", "count": "Count"}


def print_json(run: Callable[..., Summary], with_plots: bool) -> Summary:
    waiting = {}  # a plot's row is known only when all is counted, and a flight's photo may come twice

    def show(result: Count | Failure, total: int) -> None:
        if with_plots:
            waiting[result.file] = result
        else:
            print(json.dumps(result.to_dict()), flush=True)

    summary = run(progress=show)
    for result in waiting.values():
        rows = summary.plots_of.get(result.file)
        print(json.dumps(result.to_dict() | ({"plots": rows} if rows else {})))
    _print_remarks(f"Note: {note}" for note in summary.all_notes)
    return summary


def print_tables(run: Callable[..., Summary], out: Path | None) -> Summary:
    from rich.console import Console
    from rich.progress import Progress

    status = Console(stderr=True)
    with Progress(console=status, transient=True, disable=not status.is_terminal) as bar:
        task = bar.add_task("Counting", total=None)
        summary = run(progress=lambda result, total: bar.update(task, total=total, advance=1))
    notes = dict[str, list[str]]()
    for tally in summary.counts:
        if tally.note:
            notes.setdefault(tally.note, []).append(str(tally.file))
    if not (summary.season and out):  # a season's are too many to read here
        _print_counts(summary)
    _print_trial(summary, MOST_ROWS if out else None)
    for flag, number in summary.flags.items():
        print(f"Flagged {flag} ({number} of {len(summary.counts)}): the picture is {MEANINGS[flag]}.")
    if any(flight["at_edge"] for flight in summary.flights):
        print("Per m², a panicle at the edge of a picture counts half.")
    holders = "the plots" if summary.plots else "they"
    overall = (
        "" if summary.per_m2 is None else f" Weighted by area, {holders} hold {summary.per_m2:.1f} panicles per m²."
    )
    where = f" The results are in {out}." if out else ""
    print(f"{len(summary.counts)} of {len(summary.pictures)} photos counted with {summary.model}.{overall}{where}")
    _print_ratios(summary)
    for note, files in notes.items():
        _print_remarks([f"Note: {files[0]}{f' and {len(files) - 1} more' if files[1:] else ''}: {note}"])
    _print_remarks(f"Note: {note}" for note in summary.all_notes)
    _print_remarks(f"Error: {failure.file}: {failure.error}" for failure in summary.failures)
    return summary


def _print_counts(summary: Summary) -> None:
    pictures: list[dict[str, object]] = []
    for tally in summary.counts:
        cells = {"File": tally.file, "Date": tally.date, "Count": tally.count}
        size = {"Size": f"{tally.width}×{tally.height}", "Scale": tally.scale}
        ground = {title: getattr(tally, name) for name, title in GROUND_TITLES.items()}
        pictures.append({**cells, **size, **ground, "Flags": flag_cell(tally.flags)})
    print_table(pictures)
    _print_rows(summary.plots, PLOT_TITLES | ({"file": "File"} if len(summary.plots_of) > 1 else {}))


def _print_trial(summary: Summary, most: int | None) -> None:
    if summary.flights[1:]:
        _print_rows(summary.flights, FLIGHT_TITLES)
    _print_rows(summary.season, SEASON_TITLES, most)
    if (analysis := summary.analysis) and (found := analysis.comparisons.get(trait := analysis.ranked_by or "")):
        titles = {"variety": "Variety", "plots": "Plots", trait: TRAIT_TITLES[trait], f"{trait}_se": "Standard error"}
        _print_rows(summary.varieties, titles | {"heading_date": "Heading"}, most)
        if found.means.repeatability is not None:
            print(f"The repeatability of these means is {found.means.repeatability:.2f}.")


def _print_rows(rows: list[Row], titles: dict[str, str], most: int | None = None) -> None:
    print_table([{title: row.get(name) for name, title in titles.items()} for row in rows[:most]])
    if most and rows[most:]:
        print(f"{len(rows) - most} more rows are in the results.")


def print_calibration(summary: Summary, out: Path) -> None:
    _print_ratios(summary)
    print(
        f"The corrected counts are beside the raw ones in {out / 'plots.csv' if summary.plots else out / 'counts.csv'}."
    )
    _print_remarks(f"Note: {note}" for note in summary.all_notes)


def _print_ratios(summary: Summary) -> None:
    for kind, found in summary.calibrations.items():
        panicles = "Visible panicles" if kind == "calibration" else "All panicles, hidden ones too,"
        print(
            f"{panicles} are {found.ratio:.3f} times the count of {summary.model} "
            f"(95% interval {found.low:.3f} to {found.high:.3f}), by {found.samples} {found.source}."
        )
        if found.source != "squares":
            print(f"The interval holds if those {found.source} are like the rest.")
        if found.not_counted:
            print(f"{len(found.not_counted)} squares were drawn and not counted: {some(found.not_counted, 10)}.")
            print("If they were skipped for being hard or empty, the ratio is biased.")
        if found.more_needed:
            print(f"About {found.more_needed} more {found.source} would give ±{found.precision:g}%.")
        if found.ranks_poorly:
            print("The model ranks plots too poorly for their counts to be worth correcting. Adapt it: docs/adapt.md.")


def print_table(rows: list[dict[str, object]]) -> None:
    """Columns that are empty throughout are left out."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not rows:
        return
    table, titles = Table(), [title for title in rows[0] if any(row[title] not in (None, "") for row in rows)]
    for title in titles:
        is_text = any(isinstance(row[title], str) for row in rows)
        table.add_column(title, overflow="fold", justify="left" if is_text else "right")
    for row in rows:
        table.add_row(*(Text(_cell(row[title])) for title in titles))
    Console(highlight=False).print(table)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def _print_remarks(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)
