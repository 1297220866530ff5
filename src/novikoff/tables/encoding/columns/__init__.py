"""The kinds of column, one to a module."""

from novikoff.tables.encoding.columns.base import Column, Events, Evidence, Slots
from novikoff.tables.encoding.columns.category import Category
from novikoff.tables.encoding.columns.date import Date
from novikoff.tables.encoding.columns.number import Number
from novikoff.tables.encoding.columns.words import Words

KINDS: tuple[type[Column], ...] = (Date, Number, Words, Category)  # the first that claims a column gets it

__all__ = ["KINDS", "Category", "Column", "Date", "Events", "Evidence", "Number", "Slots", "Words"]
