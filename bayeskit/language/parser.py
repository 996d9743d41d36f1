"""Tokens to a syntax tree, by lark. Only a program that is new to the cache comes here."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedToken
from lark.lexer import Lexer

from bayeskit.errors import ModelError
from bayeskit.language import foreign
from bayeskit.language.keywords import NEWER_KEYWORDS, as_written
from bayeskit.language.source import Source
from bayeskit.language.tree import EMPTY, Node

_TERMINALS = re.compile(
    r"""(?P<SCALAR>int|real|complex)
    | (?P<CONTAINER>(complex_)?(row_)?vector|(complex_|corr_|cov_)?matrix|(positive_)?ordered
        |simplex|unit_vector|sum_to_zero_(vector|matrix)|cholesky_factor_(corr|cov)
        |(column|row)_stochastic_matrix)
    | (?P<NAME>[A-Za-z]\w*)
    | (?P<INTEGER>\d[\d_]*) | (?P<FRACTION>\.\d[\d_]*)
    | (?P<IMAGINARY>\.?\d.*i) | (?P<REAL>\.?\d.*)
    | (?P<STRING>".*")
    | (?P<UPDATE>([-+]|\.?[*/])=)""",
    re.VERBOSE | re.ASCII,
)
_OPERATIONS = {"either", "both", "equality", "comparison", "sum", "product", "quotient", "power"}
_IN_WORDS = {"SCALAR": "a type", "INTEGER": "a value", "$END": "the end of the program"}
_BLOCKS = (
    "functions, data, transformed data, parameters, transformed parameters, model, "
    "generated quantities"
)


def parse(source: Source) -> Node:
    """Raises a ModelError that names the line, if the text is not Stan."""
    names: set[str] = set()  # keywords of today that this program declares as variables
    while True:
        parser = _grammar().parse_interactive()
        try:
            for position, (text, following) in enumerate(pairwise([*source.tokens, ""])):
                # As in x<-1, which is a comparison anywhere but at the start of a statement.
                is_comparison = text == "<-" and not _is_assignment(source.tokens, position)
                for piece in text if is_comparison else [text]:
                    kind = "NAME" if piece in names else _terminal(piece)
                    if piece in ("target", "jacobian") and following == "+=":
                        kind = "ACCUMULATOR"
                    elif piece == "T" and "TRUNCATE" in parser.choices():  # type: ignore[no-untyped-call]
                        kind = "TRUNCATE"
                    parser.feed_token(Token(kind, as_written(piece), position))
            tree: Node = parser.feed_token(Token("$END", "", len(source.tokens)))
            return tree
        except UnexpectedToken as error:
            token, expected = error.token, parser.accepts()  # type: ignore[no-untyped-call]
            if token not in NEWER_KEYWORDS - names or "NAME" not in expected:
                raise _syntax_error(source, token, expected) from None
            names.add(str(token))


def _is_assignment(tokens: tuple[str, ...], arrow: int) -> bool:
    """Whether only a variable and its indices stand between the last statement and `<-`."""
    position, depth = arrow - 1, 0
    while position > 0 and (depth or tokens[position] == "]"):
        depth += {"]": 1, "[": -1}.get(tokens[position], 0)
        position -= 1
    if position < 1 or tokens[position - 1] not in (";", "{", "}", ")", "else"):
        return False
    # It may yet be the left side of ~, or the first item of an array.
    for position in range(arrow, len(tokens)):
        if tokens[position] in (";", "~") or (tokens[position] == "}" and not depth):
            return tokens[position] == ";"
        depth += {"{": 1, "}": -1}.get(tokens[position], 0)
    return True


class _NoLexer(Lexer):
    def __init__(self, _configuration: Any) -> None:
        pass

    def lex(self, *_arguments: Any) -> Any:
        return iter(())


class _Builder:
    """lark calls this as it finishes each rule."""

    def __default__(self, rule: str, children: list[Any], _meta: None) -> Node | Tree[Token]:
        if rule.startswith("_"):  # lark merges it into its parent
            return Tree(rule, children)
        present = [child for child in children if child]
        if not present:
            return Node("program") if rule == "program" else EMPTY
        first, last = present[0], present[-1]
        start = first.start if isinstance(first, Node) else first.start_pos
        stop = last.stop if isinstance(last, Node) else last.start_pos + 1
        tokens = [str(child) for child in children if isinstance(child, Token)]
        parts = [_ungrouped(child) for child in children if not isinstance(child, Token)]
        kind, text = str(rule), tokens[0] if tokens else ""
        # Long sums and chains of else if stay flat, so that no walk of the tree goes deep.
        if rule in _OPERATIONS:
            kind, text = "operation", " ".join(tokens)
        elif rule == "if" and len(parts) == 3 and parts[2].kind == "if":
            parts[2:] = parts[2].parts
        return Node(kind, text, tuple(parts), start, stop)


def _ungrouped(child: Node | None) -> Node:
    if child is None:
        return EMPTY
    return child.parts[0] if child.kind == "group" else child


@cache
def _grammar() -> Lark:
    return Lark(
        Path(__file__).with_name("grammar.lark").read_text(),
        start="program",
        parser="lalr",
        lexer=_NoLexer,
        keep_all_tokens=True,
        transformer=_Builder(),
    )


@cache
def _literals() -> dict[str, str]:
    return {terminal.pattern.value: terminal.name for terminal in _grammar().terminals}


def _terminal(text: str) -> str:
    if text in _literals():
        return _literals()[text]
    found = _TERMINALS.fullmatch(text)
    return str(found.lastgroup) if found else "UNKNOWN"


def _syntax_error(source: Source, token: Token, expected: set[str]) -> ModelError:
    position = token.start_pos or 0
    place, before = source.place(position), source.place(position - 1)
    marks = {text for text, name in _literals().items() if name in expected}
    found = repr(str(token)) if token else "the end of the program"
    if ";" in marks and "INTEGER" not in expected and (place != before or token == "}"):
        place, reason = before, "a semicolon is missing at the end of this statement."
    elif token.type == "UNKNOWN" and not token.isascii():
        reason = f"{found} is not part of Stan. Text copied from a page often has such marks."
    elif "$END" in expected:
        reason = f"found {found} outside the blocks. They come once each, in this order: {_BLOCKS}."
    elif not token:
        reason = "the program ends here, with a bracket or a statement still open."
    else:
        reason = f"found {found}, where Stan expects {_in_words(expected, marks)}."
    lines = [f"Syntax error in {place}:", source.excerpt(place), reason[0].upper() + reason[1:]]
    return ModelError("\n".join([*lines, *foreign.advice(source, place)]))


def _in_words(expected: set[str], marks: set[str]) -> str:
    if "if" in marks:
        return "a statement or a declaration"
    choices = [words for name, words in _IN_WORDS.items() if name in expected]
    if "NAME" in expected and "INTEGER" not in expected:
        choices.append("a name")
    if "*" in marks:
        choices.append("an operator")
    closers = set(";,)]}=~{" if "<" in marks else ";,)]}=~{>")  # or > is just an operator
    shown = marks & closers if choices else marks
    return " or ".join([*choices, *map(repr, sorted(shown))])
