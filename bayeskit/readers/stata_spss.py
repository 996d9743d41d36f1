"""Read Stata's and SPSS's files, through pyreadstat."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.errors import DataError
from bayeskit.readers.sizes import check_cells
from bayeskit.readers.value_labels import with_value_labels


def read_stata_or_spss(file: Path, encoding: str | None) -> pd.DataFrame:
    """Every kind of missing value that the file declares becomes NaN."""
    import pyreadstat

    is_stata = file.suffix.lower() == ".dta"
    read: Any = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    try:
        # SPSS tells its missing codes only to those who ask to keep them.
        _, facts = read(file, metadataonly=True, user_missing=True, encoding=encoding)
        check_cells(facts.number_rows or 0, facts.number_columns)
        table, _ = read(file, dates_as_pandas_datetime=True, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise DataError(f"damaged, or not a {file.suffix} file ({error}).") from None
    if table.empty:
        raise DataError("the file has no rows.")
    table = pd.DataFrame({name: _plain(values) for name, values in table.items()})
    labels = {}
    for name, own in facts.variable_value_labels.items():
        missing = facts.missing_ranges.get(name, [])
        labels[name] = {code: text for code, text in own.items() if _is_data(code, missing)}
    return with_value_labels(table, labels)


def _is_data(code: Any, missing: list[dict[str, Any]]) -> bool:
    if isinstance(code, str):  # Stata's .a to .z
        return False
    return not any(span["lo"] <= code <= span["hi"] for span in missing)


def _plain(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Whole numbers as integers, integers with gaps as floats, and empty text as missing."""
    if pd.api.types.infer_dtype(values) == "string":
        return values.mask(values == "")
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("integer", "empty"):
        return values.astype(float)
    if values.dtype.kind == "f" and np.all((values % 1 == 0) & (values.abs() < 2**53)):
        return values.astype(np.int64)
    return values
