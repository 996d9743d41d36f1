"""Read what R's saveRDS() and save() write. rdata parses them, and nothing in them is run."""

import bz2
import gzip
import lzma
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.errors import DataError
from bayeskit.readers.r_objects import RObject, convert_file
from bayeskit.readers.sizes import MOST_BYTES, RangeCounter

_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}
_CHUNK_BYTES = 1 << 24
_LATIN1, _UTF8 = 1 << 2, 1 << 3  # R's marks on a string
# rdata has no error of its own.
_PARSING_ERRORS = (AssertionError, IndexError, KeyError, NotImplementedError, TypeError, ValueError)


def read_r_binary(file: Path, encoding: str | None) -> pd.DataFrame | dict[str, Any]:
    """`encoding` is that of unmarked text, which only older files do not state."""
    from bayeskit.readers.r_parser import parse

    content = _unpacked(file)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a suffix that does not suit the content
            parsed = parse(content)
    except _PARSING_ERRORS as error:
        raise DataError(
            f"damaged, not a {file.suffix} file, or it holds more than data ({error!r:.60}). In R, "
            "save the data alone with saveRDS()."
        ) from None
    walker = _Walker(encoding or parsed.extra.encoding or "utf-8")
    if not content.startswith(b"RD"):
        return convert_file([(None, walker.read(parsed.object))])
    # A name that starts with a dot is R's own, such as .Random.seed.
    named = ((name, node) for name, node in walker.pairs(parsed.object) if name[:1] != ".")
    return convert_file([(name, walker.read(node)) for name, node in named])


def _unpacked(file: Path) -> bytes:
    """rdata would unpack a file of any size."""
    with file.open("rb") as stream:
        opener = _OPENERS.get(stream.read(2), open)
    content = bytearray()
    try:
        with opener(file, "rb") as stream:
            while len(content) <= MOST_BYTES and (chunk := stream.read(_CHUNK_BYTES)):
                content += chunk
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(f"damaged ({error}).") from None
    if len(content) > MOST_BYTES:
        raise DataError(
            f"it unpacks to over {MOST_BYTES:,} bytes, which is the most that is read. Save only "
            "the part that the model needs, or use Parquet."
        )
    if bytes(content[:2]) in _OPENERS:
        raise DataError("it is compressed twice. Unpack it once.")
    return bytes(content)


class _Walker:
    """From rdata's tree to ours. Its own conversion fails a whole file for one odd object."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self.ranges = RangeCounter()

    def read(self, node: Any) -> RObject:
        kind, attributes = node.info.type.name, node.attributes
        values: Any
        if kind == "ALTREP":
            info, state, attributes = node.value
            values = self.expand(self.symbol(info.value[0]), state)
        elif kind in ("LGL", "INT", "REAL", "CPLX"):
            values = node.value.astype(np.int64) if kind == "INT" else node.value
        elif kind == "STR":
            values = np.array([self.text(item) for item in node.value], object)
        elif kind == "VEC":
            values = [self.read(item) for item in node.value]
        else:
            return RObject(None)
        return RObject(values, {name: self.read(own) for name, own in self.pairs(attributes)})

    def pairs(self, node: Any) -> Iterator[tuple[str, Any]]:
        while node is not None and node.info.type.name == "LIST":
            yield self.symbol(node.tag), node.value[0]
            node = node.value[1]

    def symbol(self, node: Any) -> str:
        return self.text((node.referenced_object or node).value) or ""

    def text(self, node: Any) -> str | None:
        if node.value is None:
            return None
        marks = node.info.gp
        encoding = "utf-8" if marks & _UTF8 else "cp1252" if marks & _LATIN1 else self.encoding
        return str(node.value, encoding)

    def expand(self, kind: str, state: Any) -> Any:
        """The values of a vector that R stores in a short form."""
        if kind in ("compact_intseq", "compact_realseq"):
            count, first, step = map(int, state.value)
            self.ranges.add(count)
            return first + step * np.arange(count)
        if kind.startswith("wrap_"):
            return self.read(state.value[0]).values
        if kind == "deferred_string":
            numbers: Any = self.read(state.value[0]).values
            return np.array([None if pd.isna(n) else f"{n:.15g}" for n in numbers.tolist()], object)
        raise DataError(f"it has a vector in the form {kind!r}. In R, save it with version = 2.")
