"""Limits on what a small file may unpack to, so that a damaged one cannot use up the memory."""

from bayeskit.errors import DataError

MOST_CELLS = 200_000_000
MOST_BYTES = 1_000_000_000  # of a compressed R file, once unpacked
MOST_IN_RANGES = 30_000_000  # in all of a file's sequences, such as 1:n


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise DataError(
            f"it has {rows:,} rows and {columns:,} columns, and at most {MOST_CELLS:,} cells are "
            "read. Save only the part that the model needs."
        )


class RangeCounter:
    """Counts the values that a file asks for without spelling them out."""

    def __init__(self) -> None:
        self.total = 0

    def add(self, count: int) -> None:
        self.total += count
        if self.total > MOST_IN_RANGES:
            raise DataError(
                f"its sequences, such as 1:n, hold over {MOST_IN_RANGES:,} values, which is the "
                "most that are read. Save only the part that the model needs."
            )
