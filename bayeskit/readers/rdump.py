"""Read the literal values that R's dump() and RStan's stan_rdump() write. Nothing is run."""

import math
import re
from typing import Any

import numpy as np

from bayeskit.errors import DataError

_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?|(?i:inf(?:inity)?|nan)\b)")
_TOKEN = re.compile(rf"""#.*|<-|{_NUMBER.pattern}(?![\w.])|[\w.]+|"[^"\\]*"|'[^'\\]*'|`[^`]*`|\S""")
_WORDS: dict[str, Any] = {"TRUE": True, "T": True, "FALSE": False, "F": False, "NULL": None}
_WORDS |= dict.fromkeys(["NA", "NA_integer_", "NA_real_"], math.nan)
_ZEROS = {"integer": 0, "double": 0.0, "numeric": 0.0}


def read_rdump(text: str) -> dict[str, Any]:
    """Read assignments, or one BUGS-style list(...), into values by name."""
    reader = _Reader(text)
    pairs = []
    while reader.token:
        name = reader.name()
        if name is None and reader.token != "list":
            raise reader.error(f"expected name <- value, but found {reader.token!r}")
        pairs.append((name, reader.value()))
        reader.accept(";")
    data: dict[str, Any] = {}
    for name, value in pairs:
        whole_file = isinstance(value, tuple) and (name is None or len(pairs) == 1)
        for key, item in value if whole_file else [(name, value)]:
            if key is None or isinstance(item, tuple):
                raise DataError(f"{name or 'it'} is a list. Write each value as name <- value.")
            if key in data:
                raise DataError(f"{key!r} is given more than once. Keep one.")
            if whole_file and isinstance(item, np.ndarray) and item.squeeze().ndim > 1:
                raise DataError(
                    f"{key} is an array in list(...), which BUGS fills by row and R by column. "
                    f"Write it as {key} <- structure(...) in R's order, or use JSON."
                )
            data[key] = item
    if not data:
        raise DataError("the file is empty.")
    return data


class _Reader:
    """A recursive-descent parser. An R list is held as a tuple of (name, value) pairs."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.matches = (match for match in _TOKEN.finditer(text) if match[0][0] != "#")
        self.token = self.following = ""
        self.position = self.next_position = 0
        self.take()
        self.take()

    def take(self) -> str:
        taken, self.token, self.position = self.token, self.following, self.next_position
        match = next(self.matches, None)
        self.following = match[0] if match else ""
        self.next_position = match.start() if match else self.position
        return taken

    def accept(self, token: str) -> bool:
        return self.token == token and bool(self.take())

    def error(self, problem: str) -> DataError:
        line = self.text.count("\n", 0, self.position) + 1
        return DataError(f"line {line}: {problem}. Only literal values, as from dump(), are read.")

    def name(self) -> str | None:
        if self.following not in ("<-", "="):
            return None
        name = self.take().strip("\"'`")
        self.take()
        return name

    def value(self) -> Any:
        if self.following == "(":
            return self.call()
        first = self.scalar()
        if not self.accept(":"):
            return first
        last = self.scalar()
        if not (isinstance(first, int) and isinstance(last, int)):
            raise self.error(f"{first}:{last} is not a range of whole numbers")
        step = 1 if last >= first else -1
        return list(range(first, last + step, step))

    def scalar(self) -> Any:
        token = self.token
        if _NUMBER.fullmatch(token):
            digits = self.take().removesuffix("L")
            return int(digits) if digits.lstrip("+-").isdigit() else float(digits)
        if token in _WORDS:
            return _WORDS[self.take()]
        if len(token) > 1 and token[0] in "\"'":
            return self.take()[1:-1]
        raise self.error(f"expected a value, but found {repr(token) if token else 'the end'}")

    def call(self) -> Any:
        if self.token not in ("c", "list", "structure", *_ZEROS):
            raise self.error(f"{self.token}() is R code")
        function, _ = self.take(), self.take()
        pairs: list[tuple[str | None, Any]] = []
        while not self.accept(")"):
            if pairs and not self.accept(","):
                raise self.error(f"expected ',' or ')', but found {self.token or 'the end'}")
            pairs.append((self.name(), self.value()))
        if function == "list":
            return tuple(pairs)
        if function == "structure" and pairs:
            return self.structure(pairs)
        items = [x for _, value in pairs for x in (value if isinstance(value, list) else [value])]
        if function == "c" and not {tuple, np.ndarray} & set(map(type, items)):
            return items
        if function in _ZEROS and len(items) < 2 and all(type(n) is int and n >= 0 for n in items):
            return [_ZEROS[function]] * sum(items)
        raise self.error(f"these arguments of {function}() are not understood")

    def structure(self, pairs: list[tuple[str | None, Any]]) -> Any:
        parts = {(name or "data").lstrip(".").lower(): value for name, value in pairs}
        if others := sorted(parts.keys() - {"data", "dim", "dimnames", "names"}):
            raise self.error(f"{others[0]} marks an R object; save factors and data frames as CSV")
        data = parts.get("data")
        if data is None or isinstance(data, tuple):
            raise self.error("structure() must hold a vector")
        if "dim" not in parts:
            return data
        shape = parts["dim"] if isinstance(parts["dim"], list) else [parts["dim"]]
        try:
            if min(shape) >= 0:  # NumPy would work out a negative size
                return np.reshape(data, shape, order="F")
        except (TypeError, ValueError):
            pass
        raise self.error(f"{np.size(data)} values do not fill dimensions {shape}")
