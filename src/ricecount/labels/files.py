"""Reads every label file of a folder, in whatever format it is."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import ParseError

from ricecount.errors import LabelError
from ricecount.labels import yolo
from ricecount.labels.json_formats import read_json
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.rows import Annotation, Row
from ricecount.labels.text import NOT_UTF8
from ricecount.labels.xml_formats import read_xml


@dataclass
class LabelFiles:
    by_format: dict[str, list[Annotation]] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)  # with each one's fault
    lacks_class_names: bool = False


def read_label_files(root: Path, files: dict[str, Path], index: PhotoIndex) -> LabelFiles:
    found, class_lists = LabelFiles(), yolo.ClassLists(root)
    for name, path in files.items():
        kind, annotations = "", list[Annotation]()
        try:
            match path.suffix.lower():
                case ".xml":
                    kind, annotations = read_xml(path)
                case ".json":
                    kind, annotations = read_json(path)
                case ".txt" if index.find(path.stem, name) or yolo.is_label_file(path):
                    kind, annotations = "yolo", [Annotation(path, yolo.read_rows(path), in_pixels=False)]
        except UnicodeDecodeError:
            found.unreadable[path] = f"{name}: {NOT_UTF8}"
        except KeyError as error:
            found.unreadable[path] = f"{name}: an entry lacks {error}"
        except (
            LabelError,
            ParseError,
            ValueError,
            TypeError,
            AttributeError,
            LookupError,
            ArithmeticError,
            RecursionError,
        ) as error:
            found.unreadable[path] = f"{name}: {error}"
        if kind == "yolo" and (listed := class_lists.nearest(path.parent)):
            found.lacks_class_names |= any(row.category not in ("", *listed.names) for row in annotations[0].rows)
            annotations[0].rows[:] = [_named(row, listed, root) for row in annotations[0].rows]
        if annotations:
            found.by_format.setdefault(kind, []).extend(annotations)
    return found


def _named(row: Row, listed: yolo.ClassList, root: Path) -> Row:
    if not row.category or row.category in listed.names:
        return row._replace(category=listed.names.get(row.category, ""))
    classes = "1 class" if len(listed.names) == 1 else f"{len(listed.names)} classes"
    why = f"{listed.path.relative_to(root)} lists only {classes}: add the name of class {row.category} to it"
    return row._replace(category="", why=why)
