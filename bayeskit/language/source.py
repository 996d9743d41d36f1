"""A program's text: includes inlined, cut into tokens, each traceable to the user's file."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from bayeskit.errors import ModelError

MAX_CHARACTERS = 1_000_000
MAX_INCLUDE_DEPTH = 20
MAX_INCLUDES = 1000
MAX_NESTING = 100

# The same longest matches as stanc's lexer, so that spacing the tokens out changes nothing.
_LEXEME = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|(?P<unclosed>\Z)))
    | \#include\s*(?P<include>"[^"\n]*"|<[^>\n]*>|'[^'\n]*'|\S+)
    | "[^"\n]*"
    | transformed\s+(?:data|parameters)\b | generated\s+quantities\b
    | [A-Za-z]\w*
    | (?:\d+(?:_\d+)*(?:\.(?:\d+(?:_\d+)*)?)?|\.\d+(?:_\d+)*)(?:[eE][+-]?\d+(?:_\d+)*)?i?
    | %/% | \.[*/]=? | \.\^ | [-+*/<>=!]= | && | \|\| | \S""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_LOCATION = re.compile(
    r"'model\.stan', line (\d+), column \d+(?: to (?:line \d+, )?column \d+)?",
)
_END_OF_INCLUDE = "\n// end of included file "
NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Place(NamedTuple):
    """A line in one of the user's files."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass(frozen=True)
class Source:
    """A Stan program with its includes inlined."""

    code: str
    tokens: tuple[str, ...]
    places: tuple[Place, ...]
    files: dict[str, str]

    @cached_property
    def canonical(self) -> str:
        """What is compiled, as `model.stan`: one token a line.

        Comments and layout are gone, so they cannot cause a rebuild, and a line number from
        Stan is an index into `places`, which stays true when an old build is reused.
        """
        return "\n".join(self.tokens) + "\n"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.canonical.encode()).hexdigest()

    def locate(self, message: str) -> Place | None:
        """Find the user's line that a message from Stan points at."""
        found = _LOCATION.search(message)
        if not found or not self.places:
            return None
        return self.places[max(min(int(found[1]), len(self.places)), 1) - 1]

    def relocate(self, message: str) -> str:
        """Rewrite the locations in a message from Stan as the user's files and lines."""
        return _LOCATION.sub(lambda found: str(self.locate(found[0])), message)

    def line(self, place: Place) -> str:
        return self.files[place.file].split("\n")[place.line - 1]


def read_source(path: Path) -> Source:
    return parse_source(_read(path), str(path), folder=path.parent)


def parse_source(code: str, name: str, *, folder: Path | None) -> Source:
    """Tokenise `code`. Includes are looked up in `folder`, and refused if there is none."""
    files: dict[str, str] = {}
    pieces, tokens, places, length, includes = [], [], [], 0, 0
    code = code.removeprefix("\ufeff").replace("\r\n", "\n")
    for piece, token, place in _scan(code, name, folder, files, depth=0):
        length += len(piece)
        includes += piece.startswith(_END_OF_INCLUDE)
        if includes > MAX_INCLUDES:
            raise ModelError(
                f"{name} makes more than {MAX_INCLUDES:,} includes, which is the limit."
            )
        if length > MAX_CHARACTERS:
            raise _too_long(name)
        pieces.append(piece)
        if token:
            tokens.append(token)
            places.append(place)
    for place, depth in zip(places, accumulate(NESTING.get(t, 0) for t in tokens), strict=True):
        if depth > MAX_NESTING:
            raise ModelError(
                f"{place}: brackets are nested more than {MAX_NESTING} deep, which is the limit. "
                "Name the inner parts as variables."
            )
    return Source("".join(pieces), tuple(tokens), tuple(places), files)


def _scan(
    code: str, name: str, folder: Path | None, files: dict[str, str], depth: int
) -> Iterator[tuple[str, str, Place]]:
    """Yield each stretch of text with the token that ends it, if any."""
    files[name] = code
    position, line = 0, 1
    for found in _LEXEME.finditer(code):
        line += code.count("\n", position, found.start())
        place = Place(name, line)
        if found["unclosed"] is not None:
            raise ModelError(f"{place}: this comment is never closed. End it with */.")
        if found["include"]:
            path = _find_include(found["include"].strip("\"'<>"), place, folder, depth)
            yield code[position : found.start()] + "\n", "", place
            yield from _scan(_read(path), str(path), folder, files, depth + 1)
            yield f"{_END_OF_INCLUDE}{found['include']}\n", "", place
        else:
            token = "" if found["comment"] else found[0]
            one_line = token if token.startswith('"') else " ".join(token.split())
            yield code[position : found.end()], one_line, place
        line += found[0].count("\n")
        position = found.end()
    yield code[position:], "", Place(name, line)


def _find_include(target: str, place: Place, folder: Path | None, depth: int) -> Path:
    if folder is None:
        raise ModelError(f"{place}: a stored program cannot include other files.")
    if depth >= MAX_INCLUDE_DEPTH:
        raise ModelError(
            f"{place}: includes are nested more than {MAX_INCLUDE_DEPTH} deep, which is the "
            f"limit. Does {target} include itself?"
        )
    folders = list(dict.fromkeys([folder, Path(place.file).parent] if depth else [folder]))
    for candidate in folders:
        if (candidate / target).is_file():
            return candidate / target
    raise ModelError(
        f"{place}: cannot find the included file {target} in {' or '.join(map(str, folders))}."
    )


def _read(path: Path) -> str:
    try:
        # Stan code is ASCII, so a byte that is not UTF-8 can only be in a comment or a message.
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            code = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from None
    if len(code) > MAX_CHARACTERS:
        raise _too_long(str(path))
    return code


def _too_long(name: str) -> ModelError:
    return ModelError(
        f"{name} is longer than {MAX_CHARACTERS:,} characters with its includes, which is the "
        "limit. Pass long lists of numbers as data."
    )
