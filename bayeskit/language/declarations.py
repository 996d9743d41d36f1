"""The blocks of a program and the variables that they declare."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bayeskit.language.expressions import Expression, evaluate
from bayeskit.language.source import NESTING

_SCALARS = {"int", "real", "complex"}
_SQUARE = {"corr_matrix", "cov_matrix", "cholesky_factor_corr", "cholesky_factor_cov"}
_SIZED = re.compile(r"(\w+_)?(vector|matrix|ordered)|simplex|cholesky_factor_\w+")


@dataclass(frozen=True)
class Declaration:
    """One variable. `base` is int, real, complex or tuple; `sizes` go from the outside in."""

    name: str
    type_text: str
    base: str
    sizes: tuple[Expression, ...] = ()
    lower: Expression | None = None
    upper: Expression | None = None
    members: tuple["Declaration", ...] = ()

    def __str__(self) -> str:
        return f"{self.type_text} {self.name}"

    def shape(self, values: Mapping[str, Any]) -> tuple[int | None, ...]:
        """The sizes as numbers, with None for those that only Stan can work out."""
        sizes = (evaluate(size, values) for size in self.sizes)
        return tuple(size if isinstance(size, int) else None for size in sizes)

    @property
    def dims(self) -> tuple[str, ...]:
        """The sizes as text. Variables that share one share its labels."""
        return tuple("".join(size) for size in self.sizes)

    @property
    def indexes(self) -> str | None:
        """The size that this variable points into: J for `int<lower=1, upper=J>`."""
        if self.base == "int" and self.lower == ("1",) and self.upper:
            return "".join(self.upper)
        return None


@dataclass(frozen=True)
class Block:
    """A block's tokens and top-level variables, and the statements that are something else."""

    tokens: Expression = ()
    variables: dict[str, Declaration] = field(default_factory=dict)
    unread: tuple[Expression, ...] = ()


def read_blocks(tokens: Sequence[str]) -> dict[str, Block]:
    """Read what can be read. Whether the program is valid is for Stan to say."""
    blocks = {}
    for part in statements(tokens):
        if len(part) > 2 and part[1] == "{":
            variables, unread = {}, []
            for statement in (own for own in statements(part[2:-1]) if own != (";",)):
                try:
                    variables.update({found.name: found for found in _declare(statement)})
                except (ValueError, IndexError, RecursionError):
                    unread.append(statement)
            blocks[part[0]] = Block(part[2:-1], variables, tuple(unread))
    return blocks


def statements(tokens: Sequence[str]) -> Iterator[Expression]:
    start = depth = 0
    assigns = False  # after "=", a brace closes an array and not a block
    for end, token in enumerate(tokens, 1):
        depth += NESTING.get(token, 0)
        assigns |= depth == 0 and token == "="
        if depth == 0 and (token == ";" or (token == "}" and not assigns)):
            yield tuple(tokens[start:end])
            start, assigns = end, False
    if tokens[start:]:
        yield tuple(tokens[start:])


def _declare(statement: Expression) -> list[Declaration]:
    kind, rest = _type(statement)
    names = split_at_commas(rest[:-1])
    if rest[-1] != ";" or any(n[1:2] not in ((), ("=",)) or not n[0].isidentifier() for n in names):
        raise ValueError(statement)
    return [replace(kind, name=name[0]) for name in names]


def _type(tokens: Expression) -> tuple[Declaration, Expression]:
    """Read the type at the start of `tokens`; return it, nameless, with what follows."""
    word, rest = tokens[0], tokens[1:]
    if word == "array":
        sizes, rest = _enclosed(rest, "[", "]")
        element, rest = _type(rest)
        kind = replace(element, sizes=(*sizes, *element.sizes))
    elif word == "tuple":
        members = []
        while rest[0] in ("(", ",") and rest[1] != ")":
            member, rest = _type(rest[1:])
            members.append(member)
        rest = rest[rest.index(")") + 1 :]
        kind = Declaration("", "", "tuple", members=tuple(members))
    elif word in _SCALARS or _SIZED.fullmatch(word):
        limits, rest = _enclosed(rest, "<", ">") if rest[:1] == ("<",) else ([], rest)
        bounds = {limit[0]: limit[2:] for limit in limits}
        sizes, rest = ([], rest) if word in _SCALARS else _enclosed(rest, "[", "]")
        if word in _SQUARE and len(sizes) == 1:
            sizes *= 2
        base = "complex" if word.startswith("complex") else "int" if word == "int" else "real"
        kind = Declaration("", "", base, tuple(sizes), bounds.get("lower"), bounds.get("upper"))
    else:
        raise ValueError(word)
    return replace(kind, type_text=_spell(tokens[: len(tokens) - len(rest)])), rest


def _enclosed(tokens: Expression, opener: str, closer: str) -> tuple[list[Expression], Expression]:
    if tokens[0] != opener:
        raise ValueError(opener)
    depth = 0
    for end, token in enumerate(tokens[1:], 1):
        if depth == 0 and token == closer:
            return split_at_commas(tokens[1:end]), tokens[end + 1 :]
        depth += NESTING.get(token, 0)
    raise ValueError(closer)


def split_at_commas(tokens: Sequence[str]) -> list[Expression]:
    """Only at those that are in no bracket."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += NESTING.get(token, 0)
        if depth == 0 and token == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return [tuple(part) for part in parts]


def _spell(tokens: Expression) -> str:
    text = "".join(tokens).replace(",", ", ")
    return re.sub(r"\](?=[a-z])", "] ", text)
