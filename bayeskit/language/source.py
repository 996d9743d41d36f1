"""A program's text: includes inlined, cut into tokens, each traceable to the user's file."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from bayeskit.errors import ModelError
from bayeskit.language.keywords import as_written

MAX_CHARACTERS = 1_000_000
MAX_INCLUDE_DEPTH = 20
MAX_INCLUDES = 1000
MAX_NESTING = 100

# The same longest matches as stanc's lexer, so that spacing the tokens out changes nothing.
_LEXEME = re.compile(
    r"""\#include(?!\w)\s*(?P<include>"[^"\n]*"|<[^>\n]*>|'[^'\n]*'|\S+)
    | (?P<comment>(?://|\#)[^\n]*|/\*.*?(?:\*/|(?P<unclosed>\Z)))
    | "[^"\n]*"
    | transformed\s+(?:data|parameters)\b | generated\s+quantities\b
    | [A-Za-z]\w*
    | (?:\d+(?:_\d+)*(?:\.(?:\d+(?:_\d+)*)?)?|\.\d+(?:_\d+)*)(?:[eE][+-]?\d+(?:_\d+)*)?i?
    | %/% | \.[*/]=? | \.\^ | [-+*/<>=!]= | <- | && | \|\| | \S""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_LOCATION = re.compile(r"'model\.stan', line (\d+), column \d+(?: to (?:line \d+, )?column \d+)?")
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

Edits = Mapping[int, str]  # the new text of some tokens, by their position


class Place(NamedTuple):
    """A line in one of the user's files."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class Span(NamedTuple):
    """A stretch of a program's code, and the text that belongs there."""

    start: int
    stop: int
    text: str


@dataclass(frozen=True)
class Source:
    """A Stan program with its includes inlined.

    Each token has a place in the user's files and a span in `code`. `includes` holds the main
    file's directives, and `old_comments` the position in `code` of each `#` that opens a comment.
    """

    name: str
    code: str
    tokens: tuple[str, ...]
    places: tuple[Place, ...]
    spans: tuple[tuple[int, int], ...]
    files: dict[str, str]
    includes: tuple[Span, ...]
    old_comments: tuple[int, ...]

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

    def edited(self, edits: Edits) -> "Source":
        """The program with some tokens replaced. New tokens take the place of the old."""
        if not edits:
            return self
        new = [
            (token, position)
            for position, old in enumerate(self.tokens)
            for token in (_tokens_of(edits[position]) if position in edits else [old])
        ]
        return replace(
            self,
            tokens=tuple(token for token, _ in new),
            places=tuple(self.places[position] for _, position in new),
            spans=tuple(self.spans[position] for _, position in new),
        )

    def spell(self, start: int, stop: int) -> str:
        """Some tokens, with no spaces."""
        return as_written("".join(self.tokens[start:stop]))

    def place(self, position: int) -> Place:
        """The line of a token; past the last token, that one's."""
        if not self.places:
            return Place(self.name, 1)
        return self.places[max(min(position, len(self.places) - 1), 0)]

    def locate(self, message: str) -> Place | None:
        """Find the user's line that a message from Stan points at."""
        position = self.position_in(message)
        return None if position is None else self.place(position)

    def position_in(self, message: str) -> int | None:
        """Find the token that a message from Stan points at."""
        found = _LOCATION.search(message)
        return int(found[1]) - 1 if found else None

    def relocate(self, message: str) -> str:
        """Rewrite a message from Stan with the user's files, lines and names."""
        return as_written(_LOCATION.sub(lambda found: str(self.locate(found[0])), message))

    def excerpt(self, place: Place) -> str:
        """A line of the user's, indented for a message."""
        return "    " + self.files[place.file].split("\n")[place.line - 1].strip()[:300]


def read_source(path: Path, *, undecodable: str = "replace") -> Source:
    """Stan code is ASCII, so a byte that is not UTF-8 can only be in a comment or a message."""
    code = _read(path, undecodable)
    return _Scanner(str(path), path.parent, undecodable).source(code)


def parse_source(code: str, name: str, *, folder: Path | None) -> Source:
    """Tokenise `code`. Includes are looked up in `folder`, and refused if there is none."""
    code = code.removeprefix("\ufeff").replace("\r\n", "\n")
    return _Scanner(name, folder, "replace").source(code)


def _tokens_of(text: str) -> list[str]:
    return [found[0] for found in _LEXEME.finditer(text)]


class _Scanner:
    def __init__(self, name: str, folder: Path | None, undecodable: str) -> None:
        self._name, self._folder, self._undecodable = name, folder, undecodable
        self._files: dict[str, str] = {}
        self._pieces: list[str] = []
        self._length = self._include_count = 0
        self._tokens: list[str] = []
        self._places: list[Place] = []
        self._spans: list[tuple[int, int]] = []
        self._includes: list[Span] = []
        self._old_comments: list[int] = []

    def source(self, code: str) -> Source:
        self._scan(code, self._name, depth=0)
        depths = accumulate(_NESTING.get(token, 0) for token in self._tokens)
        for place, depth in zip(self._places, depths, strict=True):
            if depth > MAX_NESTING:
                raise ModelError(
                    f"{place}: brackets are nested more than {MAX_NESTING} deep, which is the "
                    "limit. Name the inner parts as variables."
                )
        return Source(
            self._name,
            "".join(self._pieces),
            tuple(self._tokens),
            tuple(self._places),
            tuple(self._spans),
            self._files,
            tuple(self._includes),
            tuple(self._old_comments),
        )

    def _scan(self, code: str, name: str, depth: int) -> None:
        if self._length + len(code) > MAX_CHARACTERS:
            raise _too_long(self._name)
        self._files[name] = code
        place = Place(name, 1)
        copied = counted = 0  # how much of the code is in the pieces, and in the count of lines
        for found in _LEXEME.finditer(code):
            text, (start, stop) = found[0], found.span()
            if breaks := code.count("\n", counted, start):
                place = Place(name, place.line + breaks)
            counted, shift = start, self._length - copied
            if found["unclosed"] is not None:
                raise ModelError(f"{place}: this comment is never closed. End it with */.")
            if found["include"]:
                self._write(code[copied:start])
                self._include(found, place, depth)
                copied = stop
            elif not found["comment"]:
                self._tokens.append(text if text[0] == '"' else " ".join(text.split()))
                self._places.append(place)
                self._spans.append((start + shift, stop + shift))
            elif text[0] == "#":
                self._old_comments.append(start + shift)
        self._write(code[copied:])

    def _include(self, directive: re.Match[str], place: Place, depth: int) -> None:
        self._include_count += 1
        if self._include_count > MAX_INCLUDES:
            raise ModelError(
                f"{self._name} makes more than {MAX_INCLUDES:,} includes, which is the limit."
            )
        path = _find_include(directive["include"].strip("\"'<>"), place, self._folder, depth)
        start = self._length
        self._write("\n")
        self._scan(_read(path, self._undecodable), str(path), depth + 1)
        self._write(f"\n// end of included file {directive['include']}\n")
        if not depth:
            self._includes.append(Span(start, self._length, directive[0]))

    def _write(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)
        if self._length > MAX_CHARACTERS:
            raise _too_long(self._name)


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


def _read(path: Path, undecodable: str) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors=undecodable) as file:
            return file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from None


def _too_long(name: str) -> ModelError:
    return ModelError(
        f"{name} is longer than {MAX_CHARACTERS:,} characters with its includes, which is the "
        "limit. Pass long lists of numbers as data."
    )
