"""Tables with one array a column, so that a frame's parts are all worked on at once."""

from typing import Any, TypeVar

import numpy as np

from articulation_perception.arrays import Array

_Table = TypeVar("_Table", bound="Columns")


class Columns:
    """Base of dataclasses whose fields are arrays, or other such tables, of equal length."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self: _Table, rows: slice | Array) -> _Table:
        """As in NumPy, a slice shares its memory with the table and other rows are a copy."""
        if isinstance(rows, slice):
            return type(self)(*[column[rows] for column in vars(self).values()])
        return self.take(rows.nonzero()[0] if rows.dtype == bool else rows)

    def take(self: _Table, rows: Array, axis: int = 0) -> _Table:
        """Several times quicker than indexing each column."""
        return type(self)(*[column.take(rows, axis) for column in vars(self).values()])

    def __setitem__(self: _Table, rows: Any, other: _Table) -> None:
        for column, values in zip(vars(self).values(), vars(other).values(), strict=True):
            column[rows] = values

    def row(self: _Table, index: int) -> _Table:
        """A table of one row, through which this one can be changed."""
        return self[index : index + 1]

    def joined(self: _Table, other: _Table) -> _Table:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(
            *[a.joined(b) if isinstance(a, Columns) else np.concatenate([a, b]) for a, b in pairs]
        )
