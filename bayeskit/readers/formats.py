"""Read a data file of any supported format."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from bayeskit.errors import DataError, OptionError, listing
from bayeskit.readers.delimited import read_delimited, read_rows
from bayeskit.readers.rdump import read_rdump

_DELIMITED = (".csv", ".tsv", ".txt")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SUFFIXES = (*_DELIMITED, *_WORKBOOKS, ".parquet", ".json", ".r", ".rdump")
_NOT_FINITE = re.compile(r"[-+]?(?:inf(?:inity)?|nan)\b", re.IGNORECASE)


def read_data(
    path: str | os.PathLike[str],
    *,
    encoding: str = "utf-8",
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
) -> pd.DataFrame | dict[str, Any]:
    """Read a table, a Stan JSON file or an R dump. The suffix gives the format.

    Parameters
    ----------
    path
        A CSV, TSV, .txt, Excel, OpenDocument, Parquet, JSON or R dump file.
    encoding
        The encoding of a text file.
    decimal
        The decimal mark of a text table, "." or ",", where its numbers leave that open.
    header
        The line or sheet row that holds the column names, from 1, where that is unclear.
    sheet
        The name of the sheet to read, where several hold data.

    Returns
    -------
    DataFrame or dict
        A DataFrame for a table; values by name for JSON and R dumps.

    Raises
    ------
    DataError
        If the file is missing or damaged, or could be read in more than one way.

    Examples
    --------
    >>> _ = Path("trial.csv").write_text("site;dose\\nNA;1,5\\nEU;2\\n")
    >>> read_data("trial.csv").to_dict("list")
    {'site': ['NA', 'EU'], 'dose': [1.5, 2.0]}
    """
    if decimal not in (None, ".", ","):
        raise OptionError(f"decimal is {decimal!r}, but must be '.' or ','.")
    if header is not None and (type(header) is not int or header < 1):
        raise OptionError(f"header is {header!r}, but must be a line number, counted from 1.")
    file = Path(path).expanduser()
    suffix = file.suffix.lower()
    try:
        if file.is_dir():
            raise DataError("this is a folder. Name a data file in it.")
        if not file.stat().st_size:
            raise DataError("the file is empty.")
        if suffix not in _SUFFIXES:
            raise DataError(f"unknown format. The name must end in one of {', '.join(_SUFFIXES)}.")
        if suffix == ".parquet":
            return _read_parquet(file)
        if suffix in _WORKBOOKS:
            return read_rows(_sheet_rows(file, sheet), header)
        text = _read_text(file, encoding)
        if suffix in _DELIMITED:
            return read_delimited(text, header, decimal, spaces=suffix == ".txt")
        return _read_json(text) if suffix == ".json" else read_rdump(text)
    except DataError as error:
        raise DataError(f"{file}: {error}") from None
    except OSError as error:
        raise DataError(f"{file}: cannot be read: {error.strerror or error}.") from None
    except (CalamineError, pa.ArrowException, RecursionError) as error:
        raise DataError(f"{file}: damaged, or not a {suffix} file ({error}).") from None


def _read_text(file: Path, encoding: str) -> str:
    wrong = (
        f"this is not {encoding} text. Pass the file's encoding, "
        "such as encoding='cp1252' or encoding='utf-16', or save it as UTF-8."
    )
    try:
        text = file.read_text(encoding=encoding).removeprefix("\ufeff")
    except LookupError:
        raise OptionError(f"encoding is {encoding!r}, which is not a text encoding.") from None
    except UnicodeError:
        raise DataError(wrong) from None
    if "\0" in text or text.startswith("ï»¿"):  # wrong encodings that decode without an error
        raise DataError(wrong)
    if not text or text.isspace():
        raise DataError("the file is empty.")
    return text


def _read_parquet(file: Path) -> pd.DataFrame:
    table = pd.read_parquet(file).rename(columns=lambda name: str(name).strip())
    if table.columns.has_duplicates:
        raise DataError("two columns have the same name. Rename one.")
    return table


def _sheet_rows(file: Path, sheet: str | None) -> list[list[str]]:
    with CalamineWorkbook.from_path(file) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise DataError(f"no sheet is named {sheet!r}. It has {listing(book.sheet_names)}.")
        names = book.sheet_names if sheet is None else [sheet]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        used = [found for found in sheets if found.height]
    if len(used) > 1:
        names = [found.name for found in used]
        raise DataError(f"sheets {listing(names)} all hold data. Pass sheet={names[0]!r}.")
    rows = used[0].to_python(skip_empty_area=False, preserve_errors=True) if used else []
    # A whole number is stored as a float; an error cell has its text, such as #N/A, in `value`.
    return [
        [
            str(c).removesuffix(".0") if isinstance(c, float) else str(getattr(c, "value", c))
            for c in row
        ]
        for row in rows
    ]


def _read_json(text: str) -> dict[str, Any]:
    # Stan allows bare spellings, such as Inf, that Python does not: quote those outside strings.
    if "inf" in (lower := text.lower()) or "nan" in lower:
        bare = re.compile(rf'"(?:[^"\\]|\\.)*"|({_NOT_FINITE.pattern})', re.IGNORECASE)
        text = bare.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)
    try:
        data = json.loads(text, object_pairs_hook=_json_object)
    except json.JSONDecodeError as error:
        raise DataError(f"line {error.lineno} is not valid JSON: {error.msg}.") from None
    if not isinstance(data, dict):
        raise DataError('Stan JSON is one object of named values, such as {"y": [1, 2]}.')
    return data


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise DataError(f"{twice[0]!r} is given more than once. Keep one.")
    return {key: _not_finite(value) for key, value in pairs}


def _not_finite(value: Any) -> Any:
    """Turn "NaN" and "Inf" into floats, unless they stand among other labels."""
    if isinstance(value, str):
        return float(value) if _NOT_FINITE.fullmatch(value) else value
    if not isinstance(value, list) or not {str, list} & set(map(type, value)):
        return value
    items = [_not_finite(item) for item in value]
    return value if str in map(type, items) else items
