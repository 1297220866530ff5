"""Whether a file's numbers have a decimal point or a decimal comma."""

from itertools import chain

from novikoff.base.errors import InputError, Option
from novikoff.model.cells.numerals import decimal_evidence
from novikoff.reading.options import Options
from novikoff.reading.splitting import Cells


def mark_shown_by(columns: list[Cells], separator: str | None, name: str, options: Options) -> str | None:
    """The decimal mark that the cells show, or None. A model's own mark then settles the ambiguous cells.

    The text cells of a workbook have no separator. They were often pasted from a place that has another mark.
    """
    mark, doubtful = decimal_evidence(chain.from_iterable(columns))
    if doubtful is None or options.known is not None:
        return mark
    if mark is None and ("," in doubtful or separator is None):
        raise two_marks_fit(name, doubtful)
    if mark is None and separator == ";":  # 971 beside 2.450, in a file of the kind that has decimal commas
        suspects = [cells for cells in columns if any(cell.isdecimal() and cell != "0" for cell in cells)]
    elif mark == "," and separator == ",":  # the quoted "1,2" may be a list, and says nothing of 1.481
        suspects = columns
    else:
        return mark
    for cells in suspects:
        own_mark, doubtful = decimal_evidence(cells)
        if own_mark is None and doubtful is not None and "." in doubtful:
            raise two_marks_fit(name, doubtful)
    return mark


def two_marks_fit(name: str, cell: str) -> InputError:
    mark = "comma" if "," in cell else "point"
    return InputError(
        f"{name}: {cell!r} could have a decimal {mark} or a thousands {mark}. Say which mark is the decimal one: ",
        Option("decimal", ","),
        " or ",
        Option("decimal", "."),
    )
