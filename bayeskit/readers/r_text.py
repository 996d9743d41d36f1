"""Read the literal values that R's dump() and dput() write, and BUGS's lists. Nothing is run."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.errors import DataError
from bayeskit.readers.r_objects import RObject, convert_file
from bayeskit.readers.sizes import RangeCounter

_NUMBER = re.compile(
    r"[-+]?(?:0x[\da-f.]+p[-+]?\d+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?"
    r"|(?i:inf(?:inity)?|nan)\b)"
)
_TEXT = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"""
_TOKEN = re.compile(rf"#.*|<-|<pointer: [^>]*>|{_NUMBER.pattern}(?![\w.])|[\w.]+|{_TEXT}|\S")
_ESCAPE = re.compile(r"\\(?:[uU]\{(\w+)\}|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))")
_START = re.compile(
    r"""(?:\s|#.*\n)*+(?:(?:list|structure)\s*\(|["'`]?[\w.]+["'`]?\s*<-"""
    r"|(?:[\w.]+\s*=[-+.\w \t]+[;\n]\s*)*+[\w.]+\s*=\s*(?:c|list|structure)\s*\()"
)
_WORDS: dict[str, Any] = {"TRUE": True, "T": True, "FALSE": False, "F": False}
_WORDS |= dict.fromkeys(["NA", "NA_integer_", "NA_real_", "NA_character_"])
_TYPES = {"integer": int, "double": float, "numeric": float, "logical": bool, "character": object}
_CASTS = {f"as.{name}": own for name, own in _TYPES.items() if own is not object}
_OLD_NAMES = {".Dim": "dim", ".Dimnames": "dimnames", ".Names": "names", ".Label": "levels"}

Pairs = list[tuple[str | None, Any]]


def is_r_text(text: str) -> bool:
    """Whether a file whose suffix could mean a table starts as R's and BUGS's data do."""
    return bool(_START.match(text[:10_000]))


def read_r_text(text: str, fill: str | None) -> pd.DataFrame | dict[str, Any]:
    """Read assignments, or one bare value. `fill` is "row" where arrays are in BUGS's order."""
    parser = _Parser(text, fill)
    objects = []
    while parser.token:
        name = parser.name()
        if name is None and parser.following != "(":
            raise parser.error(f"expected name <- value, but found {parser.token!r}")
        objects.append((name, _as_object(parser.value())))
        parser.accept(";")
    found = convert_file(objects)
    if isinstance(found, dict):
        for name, value in found.items():
            if isinstance(value, np.ndarray) and value.ndim == 1:
                found[name] = value.tolist()
    return found


def _as_object(value: Any) -> RObject:
    return value if isinstance(value, RObject) else RObject(_vector([value]))


def _vector(items: list[Any]) -> NDArray[Any]:
    """Python scalars as one type, with None for NA."""
    types = set(map(type, items))
    if str in types:
        return np.array([item if item is None else str(item) for item in items], object)
    if type(None) not in types:
        return np.array(items)
    filled = np.array(
        [item or False for item in items], bool if types <= {bool, type(None)} else float
    )
    return np.ma.array(filled, mask=[item is None for item in items])


class _Parser:
    """A recursive-descent parser. A value is a Python scalar or an `RObject`."""

    def __init__(self, text: str, fill: str | None) -> None:
        self.text, self.fill = text, fill
        self.matches = (match for match in _TOKEN.finditer(text) if match[0][0] != "#")
        self.token = self.following = ""
        self.position = self.next_position = 0
        self.open_lists = 0
        self.ranges = RangeCounter()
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

    def error(
        self, problem: str, advice: str = "Only literal values, as from dump(), are read."
    ) -> DataError:
        line = self.text.count("\n", 0, self.position) + 1
        return DataError(f"line {line}: {problem}. {advice}")

    def name(self) -> str | None:
        if self.following not in ("<-", "="):
            return None
        name = self.string() if self.token[0] in "\"'`" else self.take()
        self.take()
        return name

    def string(self) -> str:
        def unescape(found: re.Match[str]) -> str:
            if found[4] is None:
                return chr(int(found[1] or found[2] or found[3], 16))
            if found[4] not in "ntr\\\"'`":
                raise self.error(f"the text has {found[0]}", "Write the file from R in UTF-8.")
            return {"n": "\n", "t": "\t", "r": "\r"}.get(found[4], found[4])

        return _ESCAPE.sub(unescape, self.take()[1:-1])

    def value(self) -> Any:
        if self.following == "(":
            return self.call()
        if self.token == "NULL" or self.token.startswith("<pointer"):  # data.table writes one
            self.take()
            return RObject(None)
        first = self.scalar()
        if not self.accept(":"):
            return first
        last = self.scalar()
        if not all(type(end) in (int, float) and end % 1 == 0 for end in (first, last)):
            raise self.error(f"{first}:{last} is not a range of whole numbers")
        self.ranges.add(int(abs(last - first)) + 1)
        step = 1 if last >= first else -1
        return RObject(np.arange(int(first), int(last) + step, step))

    def scalar(self) -> Any:
        token = self.token
        if _NUMBER.fullmatch(token):
            digits = self.take().removesuffix("L")
            if "x" in digits:
                return float.fromhex(digits)
            # -0 is how integer64 writes NA.
            is_integer = digits.lstrip("+-").isdigit() and len(digits) < 19 and digits != "-0"
            return int(digits) if is_integer else float(digits)
        if token in _WORDS:
            return _WORDS[self.take()]
        if len(token) > 1 and token[0] in "\"'":
            return self.string()
        raise self.error(f"expected a value, but found {repr(token) if token else 'the end'}")

    def call(self) -> RObject:
        if self.token not in ("c", "list", "structure", *_TYPES, *_CASTS):
            raise self.error(f"{self.token}() is R code")
        start = self.position
        function, _ = self.take(), self.take()
        self.open_lists += function == "list"
        pairs: Pairs = []
        while not self.accept(")"):
            if pairs and not self.accept(","):
                raise self.error(f"expected ',' or ')', but found {self.token or 'the end'}")
            pairs.append((self.name(), self.value()))
        self.open_lists -= function == "list"
        if function == "list":
            return RObject([_as_object(value) for _, value in pairs], _names(pairs))
        if function == "structure":
            return self.structure(pairs, start)
        values = self.joined(pairs, function)
        if function == "c":  # dimensions of 1 keep c(5) a vector, as CmdStan reads it
            shape = {"dim": _as_object(1)} if len(values) == 1 else {}
            return RObject(values, _names(pairs) | shape)
        if function in _CASTS and len(pairs) == 1 and values.dtype != object:
            return RObject(self.cast(values, function))
        if function in _TYPES and len(values) < 2 and values.dtype != object and all(values >= 0):
            self.ranges.add(int(values.sum()))
            return RObject(np.zeros(int(values.sum()), _TYPES[function]))
        raise self.error(f"these arguments of {function}() are not understood")

    def joined(self, pairs: Pairs, function: str) -> NDArray[Any]:
        items = []
        for _, value in pairs:
            if not isinstance(value, RObject):
                items.append(value)
            elif isinstance(value.values, np.ndarray) and "class" not in value.attributes:
                items += value.values.tolist()
            else:
                raise self.error(f"these arguments of {function}() are not understood")
        return _vector(items)

    def cast(self, values: NDArray[Any], function: str) -> NDArray[Any]:
        if function == "as.integer" and np.ma.filled(values % 1 != 0, False).any():
            raise self.error("as.integer() would cut off fractions", "Write whole numbers.")
        return values.astype(_CASTS[function])

    def structure(self, pairs: Pairs, start: int) -> RObject:
        parts = {_OLD_NAMES.get(name or "", name or ".Data"): value for name, value in pairs}
        if ".Data" not in parts:
            raise self.error("structure() must hold a value")
        inner = _as_object(parts.pop(".Data"))
        kept = {name: own for name, own in inner.attributes.items() if name != "dim"}
        found = RObject(inner.values, kept | {name: _as_object(own) for name, own in parts.items()})
        shape = found.get("dim")
        if not isinstance(found.values, np.ndarray) or sum(size != 1 for size in shape) < 2:
            return found
        if self.fill is None and self.open_lists and _may_be_bugs(self.text[start : self.position]):
            raise self.error(
                "this is an array in list(...), which BUGS fills by row and R by column",
                "Pass fill='row' for a file from BUGS, or else fill='column'.",
            )
        if self.fill == "row" and math.prod(shape) == found.values.size:
            found.values = found.values.reshape([int(size) for size in shape]).ravel("F")
        return found


def _may_be_bugs(structure: str) -> bool:
    """BUGS knows neither R's `dim =`, nor 2L, nor 2:3."""
    return bool(re.search(r"\.Dim\s*=\s*c\s*\([^L:)]*\)", structure))


def _names(pairs: Pairs) -> dict[str, RObject]:
    if not any(name for name, _ in pairs):
        return {}
    return {"names": RObject(_vector([name or "" for name, _ in pairs]))}
