"""The kinds of column, one to a module."""

from novikoff.model.columns.kinds.base import Column
from novikoff.model.columns.kinds.category import Category
from novikoff.model.columns.kinds.date import Date
from novikoff.model.columns.kinds.gap_codes import NumberWithGapCodes
from novikoff.model.columns.kinds.number import Number
from novikoff.model.columns.kinds.words import Words

# The first that claims a column gets it.
KINDS: tuple[type[Column], ...] = (Date, Number, NumberWithGapCodes, Words, Category)

__all__ = ["KINDS", "Category", "Column", "Date", "Number", "NumberWithGapCodes", "Words"]
