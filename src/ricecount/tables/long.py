"""Tables with a row for each plot and trait, as Field Book and BrAPI databases export them."""

from collections import defaultdict
from dataclasses import replace

from ricecount.tables.table import Table

TRAIT_COLUMNS = ("trait", "traitname", "variable", "observationvariablename")
TIME_COLUMNS = ("timestamp", "observationtimestamp")
# These describe one observation. Without a time beside them, `location` and `number` are the plot's own.
OBSERVATION_COLUMNS = (
    *TIME_COLUMNS,
    *("traitid", "observationdbid", "observationvariabledbid", "person", "collector", "devicename", "unit", "units"),
)
TIMED_COLUMNS = ("location", "number", "attachedphoto", "attachedvideo", "attachedaudio")
BETWEEN_VALUES = "; "


def widened(table: Table) -> Table:
    """The table with a column for each trait, if it is a long one. A trait that was scored twice keeps both values."""
    traits, values = table.named(TRAIT_COLUMNS), table.named(["value"])
    if len(traits) != 1 or len(values) != 1:
        return table
    dropped = table.named(OBSERVATION_COLUMNS + (TIMED_COLUMNS if table.named(TIME_COLUMNS) else ()))
    units = table.named(["unit", "units"])[:1]
    kept = {name: given for name, given in table.heading.items() if name not in (*traits, *values, *dropped)}
    places, added = dict[tuple[str, ...], str](), dict[str, str]()
    scores: dict[tuple[str, str], list[str]] = defaultdict(list)
    for place, cells in table.rows.items():
        first = places.setdefault(tuple(cells[name] for name in kept), place)
        trait = (cells[traits[0]] or "value") + "".join(f" ({cells[unit]})" for unit in units if cells[unit])
        name = f"trait_{trait}" if trait in kept else trait
        added[name] = name
        scores[first, name] += filter(None, [cells[values[0]]])
    rows = {
        place: dict(zip(kept, key, strict=True)) | {name: BETWEEN_VALUES.join(scores[place, name]) for name in added}
        for key, place in places.items()
    }
    left_out = [name for name in dropped if name not in units]
    note = f"{table.where} has a row for each plot and trait, so each trait is made a column"
    note += f"; left out: {', '.join(left_out)}" if left_out else ""
    return replace(table, heading=kept | added, rows=rows, notes=[*table.notes, note])
