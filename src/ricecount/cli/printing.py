"""What `count` prints. Both ways return the number of pictures that failed."""

import json
import sys
from collections.abc import Iterable

from ricecount.counting.flags import MEANINGS
from ricecount.counting.result import Count, Failure
from ricecount.fields.rows import flag_cell
from ricecount.results.trial import Trial


def print_json(results: Iterable[Count | Failure], total: int, trial: Trial, model: str) -> int:
    failures = 0
    for result in results:
        line = result.to_dict()
        if isinstance(result, Failure):
            failures += 1
        elif plots := trial.add(result):
            line["plots"] = plots
        print(json.dumps(line), flush=True)
    trial.finish(model)
    _print_remarks(f"Note: {note}" for note in trial.notes)
    return failures


def print_tables(results: Iterable[Count | Failure], total: int, trial: Trial, model: str) -> int:
    from rich.console import Console
    from rich.progress import track

    status, pictures, notes, errors = Console(stderr=True), [], dict[str, list[str]](), []
    for result in track(results, "Counting", total, console=status, transient=True, disable=not status.is_terminal):
        if isinstance(result, Failure):
            errors.append(f"Error: {result.file}: {result.error}")
            continue
        trial.add(result)
        size = {"Size": f"{result.width}×{result.height}", "Scale": result.scale}
        ground = {"m²": result.area_m2, "Per m²": result.per_m2}
        pictures.append(
            {"File": result.file, "Count": result.count, **size, **ground, "Flags": flag_cell(result.flags)}
        )
        if result.note:
            notes.setdefault(result.note, []).append(str(result.file))
    density = trial.finish(model)
    titles = {
        "plot": "Plot",
        "count": "Count",
        "area_m2": "m²",
        "per_m2": "Per m²",
        "covered": "Covered",
        "photos": "Photos",
        "flags": "Flags",
    }
    if len(trial.mosaics) > 1:
        titles["file"] = "File"
    print_table(pictures)
    print_table([{title: row.get(name) for name, title in titles.items()} for row in trial.rows])
    for flag, number in trial.flags.items():
        print(f"Flagged {flag} ({number} of {len(pictures)}): the picture is {MEANINGS[flag]}.")
    overall = "" if density is None else f" Weighted by area, they hold {density:.1f} panicles per m²."
    where = f" The results are in {trial.out}." if trial.out else ""
    print(f"{len(pictures)} of {total} photos counted with {model}.{overall}{where}")
    for note, files in notes.items():
        _print_remarks([f"Note: {files[0]}{f' and {len(files) - 1} more' if files[1:] else ''}: {note}"])
    _print_remarks([*(f"Note: {note}" for note in trial.notes), *errors])
    return len(errors)


def print_table(rows: list[dict[str, object]]) -> None:
    """Columns that are empty throughout are left out."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not rows:
        return
    table, titles = Table(), [title for title in rows[0] if any(row[title] not in (None, "") for row in rows)]
    for title in titles:
        table.add_column(title, overflow="fold", justify="left" if isinstance(rows[0][title], str) else "right")
    for row in rows:
        cells = (row[title] for title in titles)
        table.add_row(
            *(Text("" if c is None else f"{float(f'{c:.4g}'):g}" if isinstance(c, float) else str(c)) for c in cells)
        )
    Console(highlight=False).print(table)


def _print_remarks(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)
