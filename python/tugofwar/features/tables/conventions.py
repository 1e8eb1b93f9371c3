"""What the cells of a table leave open: a column's kind, its decimal mark, its order of dates."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Self

from ..._base.arguments import refusal
from ..._base.messages import Advice, Argument, Message

DAY_FIRST, MONTH_FIRST = "dates-day-first", "dates-month-first"
DECIMAL_KINDS = {"decimal-point": ".", "decimal-comma": ","}
# The kinds that only say how values are written, in which one file may differ from the next.
ORDERS_AND_MARKS = (DAY_FIRST, MONTH_FIRST, *DECIMAL_KINDS)
KINDS = ("numbers", *DECIMAL_KINDS, "categories", "dates", DAY_FIRST, MONTH_FIRST, "text", "ids")


class ColumnError(ValueError):
    """Its message names the column, and a caller that knows the file may put that in front."""


@dataclass
class Conventions:
    """The conventions of one table, which all the batches of its file share."""

    kinds: Mapping[Hashable, str] = field(default_factory=dict)  # as the user declared them
    decimal: str | None = None  # the mark that the user declared for the whole table
    # What earlier batches showed of each column, and what was assumed where they showed nothing.
    _shown: dict[Hashable, str] = field(default_factory=dict)
    _assumed: dict[Hashable, str] = field(default_factory=dict)

    @classmethod
    def of(cls, kinds: Mapping[Hashable, str] | None, decimal: str | None = None) -> Self:
        """Checks what the user gave."""
        if not isinstance(kinds, Mapping | None):
            raise refusal("kinds", kinds, "a mapping from columns to their kinds")
        for column, kind in (kinds or {}).items():
            if kind not in KINDS:
                problem = f" calls the column {column!r} {kind!r}, but the kinds are "
                raise ValueError(Message(Argument("kinds"), problem, ", ".join(KINDS), "."))
        return cls(dict(kinds or {}), decimal)

    def settle(self, column: Hashable, shown: str | None, assumed: str | None) -> str | None:
        """The kind by which to read a batch, or None if nothing tells.

        ``shown`` is the kind that the batch itself proves. ``assumed`` is the one to take if no
        batch has proved any, such as that of the fitted rows.
        """
        earlier = self._shown.get(column) or self._assumed.get(column)
        if shown and earlier and shown != earlier:
            problem = f"column {column!r} was read as {earlier}, but later rows are {shown}. "
            raise ColumnError(Message(problem, declare(column, shown, earlier)))
        if shown:
            self._shown[column] = shown
        elif assumed and not earlier:
            self._assumed[column] = assumed
        return shown or earlier or assumed


def declare(column: Hashable, *kinds: str) -> Message:
    """The advice to declare the column as one of these kinds, for the end of an error."""
    choices = [part for kind in kinds for part in (" or ", Argument("kinds", {column: kind}))]
    # The estimators have no such argument. The command line leaves this advice out.
    return Message("Pass ", *choices[1:], Advice(" to an ", Argument("Encoder")), ".")
