"""How values flow through a program's statements, as far as their text shows."""

import re
from collections.abc import Collection, Iterator

from bayeskit.language.declarations import Block, split_at_commas, statements
from bayeskit.language.expressions import Expression

_ASSIGNED = r"(\w+) (?:\[[^=;]*\] )?(?:\.?[-+*/])?= "
_CENTRES_AND_SCALES = {"mean", "sd", "variance", "min", "max", "quantile", "norm2"}
_TOTALS = {"sum", "dot_self"}


def reach(names: Collection[str], blocks: list[Block], sizes: set[str]) -> set[str]:
    """`names`, and the blocks' variables whose values may rest on them."""
    reached = set(names)
    text = "\n".join(" ".join(own) for block in blocks for own in statements(block.tokens))
    for whole in re.split(r"\n(?!else)", text):
        for statement in re.split(r"[;{}]", whole):
            *left, value = re.split(r" (?:\.?[-+*/])?= ", statement)
            # A condition or an index may steer any assignment of the enclosing statement.
            steering = set(" ".join(left).split()[:-1] if left else value.split())
            if steering & {"if", "while", "for", "["} and steering & (reached - sizes):
                reached.update(re.findall(_ASSIGNED, whole))
            if reached.intersection(value.split()):
                reached.update(re.findall(_ASSIGNED, statement))
    return reached


def assignments(block: Block) -> Iterator[tuple[str, str]]:
    """Each variable that is assigned to, with the expression."""
    for statement in re.split(r"[;{}]", " ".join(block.tokens)):
        for part in split_at_commas(statement.split()):
            if found := re.search(rf"{_ASSIGNED}(.*)", " ".join(part)):
                yield found[1], found[2]


def summarised(block: Block, functions: Block, sampled: set[str]) -> set[str]:
    """The names that the block reduces to a summary, itself or through the user's functions.

    A total of `sampled` values, such as a sum of squared residuals, is part of the density.
    """
    own: set[str] = set()
    for definition in statements(functions.tokens):
        names = [name for name, _ in _calls(definition) if name != "tuple"]
        if own.intersection(names) or any(_summaries(definition, _CENTRES_AND_SCALES)):
            own |= {names[0], re.sub(r"_lp[dm]f$", "", names[0])}
    found = list(_summaries(block.tokens, _CENTRES_AND_SCALES))
    found += filter(sampled.isdisjoint, _summaries(block.tokens, _TOTALS))
    found += [arguments for name, arguments in _calls(block.tokens) if name in own]
    return {word for arguments in found for word in arguments}


def _summaries(tokens: Expression, functions: set[str]) -> Iterator[Expression]:
    """The arguments of these functions, but for a few scalars as in max([x, 0])."""
    calls = (arguments for name, arguments in _calls(tokens) if name in functions)
    return (arguments for arguments in calls if arguments[:1] not in ((), ("[",), ("{",)))


def _calls(tokens: Expression) -> Iterator[tuple[str, Expression]]:
    """Each name that a parenthesis follows, in order, with what the parentheses hold."""
    opened, spans = [], []
    for position, token in enumerate(tokens):
        if token == "(":
            opened.append(position)
        elif token == ")" and opened:
            spans.append((opened.pop(), position))
    for start, end in sorted(spans):
        if start and tokens[start - 1].isidentifier():
            yield tokens[start - 1], tokens[start + 1 : end]
