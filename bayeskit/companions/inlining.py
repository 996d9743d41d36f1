"""Bring each term of the log density into the open, as a `target +=` or a `~` of its own.

The user's functions that hide terms or summaries of the data are written out where they are called,
as is `reduce_sum`. A variable that only collects terms hands each to `target`. Every local variable
gets a name of its own. The result is checked by numbers against the program as written.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

from bayeskit.companions.editing import (
    assignment_in,
    increment,
    name_of,
    replaced,
    substituted,
    sum_of,
    summands,
)
from bayeskit.language import functions
from bayeskit.language.flow import assigned
from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import ROW, SCALAR, VECTOR
from bayeskit.language.unparse import code, operand
from bayeskit.rewrites.draft import Draft, one_each
from bayeskit.rewrites.statements import block, bodies, leaves, mapped, names_in

BLOCKS = ("transformed data", "transformed parameters", "model")
_MAX_DEPTH = 6
_SIMPLE = ("name", "int", "real", "index")

Ending = Callable[[Node], list[Node]]  # the statements that take a function's result


class Inliner:
    """`observing` are the positions of the statements that came from a density of data."""

    def __init__(self, draft: Draft, tokens: Iterable[str]) -> None:
        self._draft, self._tokens = draft, set(tokens)
        self._seen = {name for own in draft.blocks if own != "model" for name in self._top(own)}
        self._functions: dict[str, list[Node]] = {}
        for function in draft.blocks["functions"]:
            if function.parts[-1].kind == "block":
                self._functions.setdefault(function.parts[1].text, []).append(function)
        self.observing: set[int] = set()

    def run(self) -> None:
        blocks = self._draft.blocks
        for name in BLOCKS:
            own = {name: Node("name", name) for name in self._top(name)} if name != "model" else {}
            blocks[name] = self._inlined(self._renamed(blocks[name], own, keeping=set(own)), 0)
        for outermost in blocks["model"]:
            for statement, around in leaves(outermost):
                if statement.kind == "increment" and statement.text == "target":
                    self._hand_over(statement, around)

    def own_density(self, family: str) -> str:
        names = (f"{family}_{suffix}" for suffix in ("lpdf", "lpmf"))
        return next((name for name in names if name in self._functions), "")

    def has_generator(self, family: str, arguments: int) -> bool:
        return self._function(f"{family}_rng", arguments) is not None

    def _top(self, name: str) -> list[str]:
        return [name_of(own) for own in self._draft.blocks[name] if own.kind == "declaration"]

    def _function(self, name: str, arguments: int) -> Node | None:
        found = [own for own in self._functions.get(name, []) if len(own.parts) - 3 == arguments]
        return found[0] if len(found) == 1 else None

    # Names

    def _fresh(self, name: str) -> Node:
        if name in self._seen:
            numbered = (f"{name}_{number}" for number in count(2))
            name = next(own for own in numbered if own not in self._tokens)
        self._seen.add(name)
        self._tokens.add(name)
        return Node("name", name)

    def _renamed(
        self, statements: Sequence[Node], names: dict[str, Node], keeping: Iterable[str] = ()
    ) -> list[Node]:
        names, result = dict(names), []
        for statement in statements:
            if statement.kind == "declaration" and name_of(statement) not in keeping:
                names[name_of(statement)] = self._fresh(name_of(statement))
            if statement.kind == "block":
                inner = self._renamed(statement.parts, names)
                result.append(statement._replace(parts=tuple(inner)))
            elif statement.kind == "for":
                result.append(self._renamed_loop(statement, names))
            else:
                parts = [
                    block(self._renamed([part], names))
                    if position in bodies(statement)
                    else replaced(substituted(part, names), _normalised)
                    for position, part in enumerate(statement.parts)
                ]
                result.append(statement._replace(parts=tuple(parts)))
                self._draft.types.declare(result[-1])
        return result

    def _renamed_loop(self, loop: Node, names: dict[str, Node]) -> Node:
        variable, values, body = loop.parts
        values, counter = substituted(values, names), self._fresh(variable.text)
        item, kind = counter, self._draft.types.of(values)
        if values.kind != "range" and kind and (kind.dims or kind.rank == 1):
            item = Node("index", "", (values, counter))
            values = Node("range", "", (Node("int", "1"), Node("call", "size", (values,))))
        self._draft.types.declare(loop._replace(parts=(counter, values, EMPTY)))
        body = block(self._renamed([body], names | {variable.text: item}))
        return loop._replace(parts=(counter, values, body))

    # Functions

    def _inlined(self, statements: Sequence[Node], depth: int) -> list[Node]:
        def inline(statement: Node) -> list[Node]:
            new = self._opened(statement) if depth < _MAX_DEPTH else None
            return [statement] if new is None else self._inlined(new, depth + 1)

        return mapped(statements, inline)

    def _opened(self, statement: Node) -> list[Node] | None:
        match statement:
            case Node("tilde", _, (variate, call, truncation)) if not truncation:
                name = self.own_density(call.text)
                return self._added(call._replace(text=name, parts=(variate, *call.parts)))
            case Node("increment", "target", (value,)):
                terms = summands(value)
                for position, (is_negative, term) in enumerate(terms):
                    if not is_negative and term.kind == "call" and (new := self._added(term)):
                        rest = terms[:position] + terms[position + 1 :]
                        return [*new, increment(sum_of(rest), statement)] if rest else new
            case Node("call_statement", _, (call,)) if call.text.endswith("_lp"):
                return self._call(call, lambda _: [])
        return self._with_value_opened(statement)

    def _added(self, call: Node) -> list[Node] | None:
        """The statements that add a call's terms, if it has several or they are Stan's own."""
        if call.text in ("reduce_sum", "reduce_sum_static"):
            function, sliced, _, *shared = call.parts
            whole = sliced, Node("int", "1"), Node("call", "size", (sliced,))
            call = call._replace(text=function.text, parts=(*whole, *shared))
        elif not self._hides_terms(call):
            return None
        new = self._call(call, lambda ending: [increment(ending.parts[0], ending)])
        if new and functions.is_density(call.text) and self._draft.is_fixed(call.parts[0]):
            self.observing |= {own.start for outer in new for own, _ in leaves(outer)}
        return new

    def _hides_terms(self, call: Node) -> bool:
        function = self._function(call.text, len(call.parts))
        if not function:
            return False
        calls_density = any(functions.is_density(own.text) for own in function.find("call"))
        family, suffix = functions.family(call.text)
        if suffix not in ("lpdf", "lpmf"):
            return not suffix and (calls_density or call.text.endswith("_lp"))
        variate = call.parts[0]
        if names_in(variate) & self._draft.declared("parameters") - _indices_in(variate):
            return False
        if self._draft.types.of(variate) == SCALAR:
            return calls_density and not self.has_generator(family, len(call.parts) - 1)
        return True

    def _with_value_opened(self, statement: Node) -> list[Node] | None:
        """For `z = standardise(x)`, whose mean must be found, and `a = effects_lp(...)`."""
        target, operator, value = assignment_in(statement) or (EMPTY, "", EMPTY)
        function = self._function(value.text, len(value.parts)) if value.kind == "call" else None
        if not function:
            return None
        summarises = any(own.text in functions.SUMMARIES for own in function.find("call"))
        if not value.text.endswith(("_lp", "_jacobian")) and not (
            summarises and self._draft.is_fixed(value)
        ):
            return None

        def assign(ending: Node) -> list[Node]:
            return [Node("assignment", operator, (target, ending.parts[0]), ending.start)]

        new = self._call(value, assign)
        if new is None or statement.kind != "declaration":
            return new
        bare = statement.parts[1]._replace(parts=(target, EMPTY, EMPTY))
        return [statement._replace(parts=(statement.parts[0], bare)), *new]

    def _call(self, call: Node, ending: Ending) -> list[Node] | None:
        function = self._function(call.text, len(call.parts))
        if not function:
            return None
        names, opening = {}, []
        for formal, argument in zip(function.parts[2:-1], call.parts, strict=True):
            name, kind = formal.parts[1].text, self._local_type(formal.parts[0], argument)
            names[name] = self._fresh(name) if kind else argument
            if kind:  # so that it is worked out once
                text = f"{kind} {code(names[name])} = {code(argument)};"
                opening += self._draft.parsed(text, call.start)
        body = self._renamed(mapped(function.parts[-1].parts, one_each), names)
        body_with_ending = _ending_in(body, ending)
        return None if body_with_ending is None else [block([*opening, *body_with_ending])]

    def _local_type(self, formal: Node, argument: Node) -> str:
        if formal.text == "real" and self._draft.types.bases.is_integer(argument):
            return "real"
        kind = self._draft.types.of(argument)
        if argument.kind in _SIMPLE or formal.text == "int":
            return ""
        if kind in (VECTOR, ROW):
            return f"{formal.text}[num_elements({operand(argument)})]"
        return "real" if kind == SCALAR else ""

    # Variables that collect terms

    def _hand_over(self, adding: Node, around: tuple[Node, ...]) -> None:
        terms = summands(adding.parts[0])
        kept = [own for own in terms if own[0] or not self._collects(own[1], around)]
        if len(kept) < len(terms):
            rest = [increment(sum_of(kept), adding)] if kept else []
            model = self._draft.blocks["model"]
            model[:] = mapped(model, lambda own: rest if own == adding else [own])

    def _collects(self, term: Node, around: tuple[Node, ...]) -> bool:
        """If this is `lp` or `sum(lp)`, add each of its parts where it is set."""
        variable = term.parts[0] if term.kind == "call" and term.text == "sum" else term
        name, blocks = variable.text, self._draft.blocks
        owner = "transformed parameters" if name in self._top(BLOCKS[1]) else "model"
        settings = [
            (statement, outside)
            for outermost in blocks[owner]
            for statement, outside in leaves(outermost)
            if name in assigned((assignment_in(statement) or (EMPTY,))[0])
        ]
        parts = {statement: _part_added_by(statement) for statement, _ in settings}
        values = [own for own in parts.values() if own]
        if variable.kind != "name" or not values or len(values) < len(parts):
            return False
        heads = [own.parts[0] for own in around]
        if any(
            [own.parts[0] for own in outside[: len(around)]] != heads for _, outside in settings
        ):
            return False
        calls = [own for value in values for own in value.find("call")]
        variates = [own.parts[0] for own in calls if functions.is_density(own.text)]
        data = self._draft.fixed
        if owner != "model" and not any(
            names_in(own) - _indices_in(own) & data for own in variates
        ):
            return False

        def added(statement: Node) -> list[Node]:
            part = parts.get(statement)
            if not part or not names_in(part):
                return [statement]
            return [statement, *self._inlined([increment(part, statement)], 1)]

        blocks[owner][:] = mapped(blocks[owner], added)
        return True


def _part_added_by(statement: Node) -> Node:
    """EMPTY unless it sets its variable afresh, or adds to it."""
    target, operator, value = assignment_in(statement) or (EMPTY, "", EMPTY)
    terms = summands(value)
    if operator == "=" and len(terms) > 1 and (terms[0][0], code(terms[0][1])) == (0, code(target)):
        value = sum_of(terms[1:])
    if operator not in ("=", "+=", "-=") or names_in(value) & {*assigned(target)}:
        return EMPTY
    return Node("unary", "-", (value,)) if operator == "-=" else value


def _ending_in(statements: Sequence[Node], ending: Ending) -> list[Node] | None:
    """A function's body with no `return`. None if one leaves a loop early."""
    for position, statement in enumerate(statements):
        if not any(statement.find("return")):
            continue
        before, rest = list(statements[:position]), statements[position + 1 :]
        if statement.kind == "return":
            return before + ending(statement)
        if statement.kind == "block":
            inner = _ending_in([*statement.parts, *rest], ending)
            return None if inner is None else [*before, block(inner)]
        if statement.kind != "if":
            return None
        parts = [*statement.parts, *([] if len(statement.parts) % 2 else [block([])])]
        for place in bodies(statement._replace(parts=tuple(parts))):
            inner = _ending_in([parts[place], *rest], ending)
            if inner is None:
                return None
            parts[place] = block(inner)
        return [*before, statement._replace(parts=tuple(parts))]
    return list(statements)


def _indices_in(node: Node) -> set[str]:
    return names_in(*(index for own in node.find("index") for index in own.parts[1:]))


def _normalised(node: Node) -> Node | None:
    """A score keeps the constants that `_lupdf` drops."""
    if node.kind not in ("call", "name") or not node.text.endswith(("_lupdf", "_lupmf")):
        return None
    parts = tuple(replaced(part, _normalised) for part in node.parts)
    return node._replace(text=node.text.replace("_lup", "_lp"), parts=parts)
