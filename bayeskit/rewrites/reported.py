"""Keep out of the gradient what no density needs.

Such a transformed parameter moves to generated quantities, and such a local variable goes. A bound,
or a call that can throw, rejects some draws: that is part of the posterior, and stays.
"""

from bayeskit.language import functions
from bayeskit.language.tree import Node
from bayeskit.language.types import SCALAR
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import is_constrained, leaves, names_in, written


def move_reported(draft: Draft) -> list[str]:
    """Return the transformed parameters that were moved."""
    statements = draft.sampled
    idle = {n for n, statement in enumerate(statements) if _only_assigns(statement)}
    # Moving a single number gains nothing.
    idle -= {
        n
        for n, statement in enumerate(draft.blocks["transformed parameters"])
        if statement.kind == "declaration" and draft.types.of(statement.parts[1].parts[0]) == SCALAR
    }
    outer = draft.declared("transformed parameters") | draft.declared("model")
    reads = [names_in(statement) & outer for statement in statements]
    writes = [written(statement) & outer for statement in statements]
    while True:
        active = [n for n in range(len(statements)) if n not in idle]
        needed = set().union(*(reads[n] for n in active))
        # A statement that is put off must still see the values that it saw.
        stuck = {n for n in idle if any(reads[n] & writes[m] for m in active if m > n)}
        stuck |= {n for n in idle if writes[n] & needed}
        if not stuck:
            break
        idle -= stuck
    count = len(draft.blocks["transformed parameters"])
    before = draft.declared("transformed parameters")
    draft.blocks["generated quantities"][:0] = [statements[n] for n in sorted(idle) if n < count]
    draft.blocks["transformed parameters"] = [statements[n] for n in active if n < count]
    draft.blocks["model"] = [statements[n] for n in active if n >= count]
    return sorted(before - draft.declared("transformed parameters"))


def _only_assigns(statement: Node) -> bool:
    for leaf, around in leaves(statement):
        if leaf.kind not in ("declaration", "assignment") or any(o.kind == "while" for o in around):
            return False
        if leaf.kind == "declaration" and is_constrained(leaf):
            return False
    return all(call.text in functions.TOTAL for call in statement.find("call"))
