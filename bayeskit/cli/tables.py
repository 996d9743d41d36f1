"""A table on stdout, as JSON or as CSV that is safe to open in a spreadsheet."""

import csv
import json
import sys
from typing import Any

import numpy as np
import pandas as pd


def write_table(table: pd.DataFrame, format: str) -> None:
    table = table.reset_index(drop=table.index.name is None, allow_duplicates=True)
    if format == "json":  # which has no NaN or infinity
        finite = table.replace([np.inf, -np.inf], np.nan)
        rows = finite.astype(object).where(finite.notna(), None).to_dict("records")
        print(json.dumps(rows, indent=1))
    else:
        table.rename(columns=_as_text).map(_as_text).to_csv(
            sys.stdout, index=False, quoting=csv.QUOTE_NONNUMERIC
        )


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
