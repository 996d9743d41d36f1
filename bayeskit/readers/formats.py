"""Read a data file of any supported format."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from bayeskit.errors import DataError, OptionError
from bayeskit.readers.delimited import read_delimited
from bayeskit.readers.r_binary import read_r_binary
from bayeskit.readers.r_text import is_r_text, read_r_text
from bayeskit.readers.sizes import check_cells
from bayeskit.readers.stata_spss import read_stata_or_spss
from bayeskit.readers.workbooks import Chooser, read_workbook

Contents = pd.DataFrame | dict[str, Any]

_TABLE_OR_R = (".txt", ".dat")
_R_TEXT = (".r", ".rdump", ".dump")
_R_BINARY = (".rds", ".rdata", ".rda")
_STATA_SPSS = (".dta", ".sav", ".zsav")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SUFFIXES = (
    *(".csv", ".tsv", *_TABLE_OR_R, *_WORKBOOKS, ".parquet", ".json"),
    *(*_R_TEXT, *_R_BINARY, *_STATA_SPSS),
)
_NOT_FINITE = re.compile(r"[-+]?(?:inf(?:inity)?|nan)\b", re.IGNORECASE)


def read_data(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    fill: str | None = None,
) -> Contents:
    """Read a table, or values by name, from a data file. The suffix gives the format.

    Parameters
    ----------
    path
        A CSV, text, Excel, OpenDocument, Parquet, JSON, R, BUGS, Stata or SPSS file.
    encoding
        The encoding of its text, if that is not UTF-8 and the file does not state it.
    decimal
        The decimal mark of numbers written as text, "." or ",", where they leave that open.
    header
        The line or sheet row that holds the column names, from 1, where that is unclear.
        False if there is none: the columns are then V1, V2 and so on.
    sheet
        The name of the sheet to read, where several hold data.
    fill
        "row" if the arrays in a text file are in BUGS's order, and "column" if in R's.

    Returns
    -------
    DataFrame or dict
        A DataFrame for a table; values by name for JSON, and for R's and BUGS's lists and dumps.

    Raises
    ------
    DataError
        If the file is missing or damaged, or could be read in more than one way.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("trial.csv").write_text("site;dose\\nNA;1,5\\nEU;2\\n")
    >>> bk.read_data("trial.csv").to_dict("list")
    {'site': ['NA', 'EU'], 'dose': [1.5, 2.0]}
    """
    return read_file(
        path, None, encoding=encoding, decimal=decimal, header=header, sheet=sheet, fill=fill
    )


def read_file(
    path: str | os.PathLike[str],
    choose: Chooser | None,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    fill: str | None = None,
) -> Contents:
    """As `read_data`, where `choose` may pick among a workbook's sheets."""
    _check_options(encoding, decimal, header, fill)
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
            return read_workbook(file, sheet, header, decimal, choose)
        if suffix in _R_BINARY and not _starts_as_r_text(file):
            return read_r_binary(file, encoding)
        if suffix in _STATA_SPSS:
            return read_stata_or_spss(file, encoding)
        text = _read_text(file, encoding or "utf-8")
        if suffix == ".json":
            return _read_json(text)
        if suffix in (*_R_TEXT, *_R_BINARY) or (suffix in _TABLE_OR_R and is_r_text(text)):
            return read_r_text(text, fill)
        return read_delimited(text, header, decimal, suffix)
    except DataError as error:
        raise type(error)(f"{file}: {error}") from None
    except OSError as error:
        raise DataError(f"{file}: cannot be read: {error.strerror or error}.") from None
    except UnicodeError:
        raise DataError(
            f"{file}: this is not {encoding or 'utf-8'} text. Pass the file's encoding, such as "
            "encoding='cp1252' or encoding='utf-16', or save it as UTF-8."
        ) from None
    except (CalamineError, pa.ArrowException, RecursionError, ValueError) as error:
        raise DataError(f"{file}: damaged, or not a {suffix} file ({error}).") from None


def _check_options(
    encoding: str | None, decimal: str | None, header: int | None, fill: str | None
) -> None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise OptionError(f"encoding is {encoding!r}, which is not a text encoding.") from None
    if decimal not in (None, ".", ","):
        raise OptionError(f"decimal is {decimal!r}, but must be '.' or ','.")
    if header is not None and header is not False and (type(header) is not int or header < 1):
        raise OptionError(f"header is {header!r}, but must be a line number from 1, or False.")
    if fill not in (None, "row", "column"):
        raise OptionError(f"fill is {fill!r}, but must be 'row' or 'column'.")


def _starts_as_r_text(file: Path) -> bool:
    """Many dumps are named .Rdata."""
    with file.open("rb") as stream:
        return is_r_text(stream.read(1000).decode("utf-8-sig", errors="replace"))


def _read_text(file: Path, encoding: str) -> str:
    text = file.read_text(encoding=encoding).removeprefix("\ufeff")
    if "\0" in text or text.startswith("ï»¿"):  # wrong encodings that decode without an error
        raise UnicodeError
    if not text or text.isspace():
        raise DataError("the file is empty.")
    return text


def _read_parquet(file: Path) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    facts = read_metadata(file)
    check_cells(facts.num_rows, facts.num_columns)
    table = pd.read_parquet(file).rename(columns=lambda name: str(name).strip())
    if table.columns.has_duplicates:
        raise DataError("two columns have the same name. Rename one.")
    return table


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
