"""Spare CmdStan the printing of a transformed parameter that has an entry for each row.

Printing `y_hat` can take longer than sampling it. Where one plain formula gives it, it becomes a
local variable of the model block, and is worked out again from the draws.
"""

from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import SCALAR
from bayeskit.language.unparse import code
from bayeskit.rewrites.description import Formula
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import is_constrained, leaves, names_in, written

# They mean the same in posterior/formulas.py.
_FUNCTIONS = frozenset("exp log sqrt square inv inv_logit Phi abs fmin fmax pow".split())
_OPERATORS = frozenset("+ - * / .* ./ ^ .^".split())


def unprint(draft: Draft) -> list[Formula]:
    """In the order in which they can be worked out."""
    statements, found = draft.blocks["transformed parameters"], list[Formula]()
    counted = names_in(*(own.parts[0] for own in draft.blocks["parameters"]))
    for declaration in reversed([own for own in statements if own.kind == "declaration"]):
        [name] = written(declaration)
        sizes = draft.types.sizes(name)
        is_of_rows = len(sizes) == 1 and sizes[0].text in draft.declared("data") - counted
        using = [own for own in statements if name in names_in(own)]
        is_shown = name in names_in(*draft.blocks["generated quantities"])
        if not is_of_rows or is_shown or is_constrained(declaration):
            continue
        formula = _formula(name, using, draft)
        later = statements[statements.index(using[-1]) + 1 :]
        if formula and not written(*later) & names_in(formula.value):
            statements[:] = [own for own in statements if own not in using]
            draft.blocks["model"][:0] = using
            found.insert(0, formula)
    return found


def _formula(name: str, using: list[Node], draft: Draft) -> Formula | None:
    declaration, *others = using
    value, counter, size = declaration.parts[1].parts[2], "", code(draft.types.sizes(name)[0])
    settings = [found for own in others for found in leaves(own)]
    if len(settings) != (0 if value else 1):
        return None
    if not value:
        [(setting, around)] = settings
        loop = around[0] if around else EMPTY
        if len(around) > 1 or (loop and (loop.kind, code(loop.parts[1])) != ("for", f"1 : {size}")):
            return None
        counter = loop.parts[0].text if loop else ""
        place = f"{name}[{counter}]" if loop else name
        if (setting.kind, setting.text) != ("assignment", "=") or code(setting.parts[0]) != place:
            return None
        value = setting.parts[1]
    known = (draft.declared(own) for own in ("data", "parameters", "transformed parameters"))
    formulas = draft.declared("model")  # those that were taken before this one come after it
    is_known = names_in(value) <= set().union(*known, [counter]) - {name, *formulas}
    return (
        Formula(name, size, counter, value)
        if is_known and _is_plain(value, counter, draft)
        else None
    )


def _is_plain(node: Node, counter: str, draft: Draft) -> bool:
    """Whether it goes entry by entry, on reals."""
    kind = draft.types.of(node)
    if not kind or kind.rank > (0 if counter else 1):
        return False
    if node.kind == "index":
        container, *indices = node.parts
        are_many = [counter in names_in(own) or draft.types.of(own) != SCALAR for own in indices]
        is_picked = all(
            draft.is_fixed(own, [counter]) and _is_plain(own, counter, draft) for own in indices
        )
        return container.kind == "name" and is_picked and sum(are_many) <= 1
    if node.kind == "operation":
        signs = node.text.split()
        kinds = [draft.types.of(own) for own in node.parts]
        is_whole = "/" in signs and all(map(draft.types.bases.is_integer, node.parts[:2]))
        is_product = "*" in signs and kind == SCALAR and set(kinds) != {SCALAR}
        if is_whole or is_product or not _OPERATORS.issuperset(signs):
            return False
    elif node.kind not in ("name", "int", "real", "unary") and node.text not in _FUNCTIONS:
        return False
    return all(_is_plain(part, counter, draft) for part in node.parts)
