"""Whether classes can be separated, with a proof either way, and Novikoff's bound."""

from novikoff.proofs.decision import decide, expected_work, find_twins
from novikoff.proofs.findings import UserColumns
from novikoff.proofs.margins import measure
from novikoff.proofs.question import BUDGET, separability
from novikoff.proofs.result import Separability, widened
from novikoff.proofs.separators import from_separator
from novikoff.proofs.solver import Budget

__all__ = [
    "BUDGET",
    "Budget",
    "Separability",
    "UserColumns",
    "decide",
    "expected_work",
    "find_twins",
    "from_separator",
    "measure",
    "separability",
    "widened",
]
