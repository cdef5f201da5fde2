"""One row a tag, and the writer for every table that may be opened in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

from earmark.exports.common import in_time_order
from earmark.result import Result

COLUMNS = ("start", "end", "layer", "label", "confidence", "source", "title")
# A spreadsheet set to another separator also starts a cell after a semicolon, a tab or a line end.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=['" ]*[=+\-@＝＋－＠])"""
_RUNNABLE = re.compile(_CELL_START + _FORMULA)


def write(result: Result, *, title: str = "", audio_name: str = "") -> str:
    tags = ({"source": "audio", **tag} for tag in in_time_order(result["tags"]))
    return write_table([COLUMNS, *([tag.get(column) for column in COLUMNS] for tag in tags)])


def write_table(rows: Iterable[Iterable[object]]) -> str:
    """RFC 4180 text in which no string can run as a formula. Numbers stay numbers, and None is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()


def guard(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return _RUNNABLE.sub("'", text)


def unguard(text: str) -> str:
    return re.sub(_CELL_START + "'" + _FORMULA, "", text)
