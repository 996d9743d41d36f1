"""The program that is sampled in place of the user's."""

from bayeskit.language.program import Program
from bayeskit.rewrites.description import Rewrite
from bayeskit.rewrites.draft import Draft, can_rewrite
from bayeskit.rewrites.glm import use_glms
from bayeskit.rewrites.reported import move_reported
from bayeskit.rewrites.standardise import standardise
from bayeskit.rewrites.unprinted import unprint
from bayeskit.rewrites.vectorise import vectorise


def rewrite_for_sampling(program: Program) -> Rewrite | None:
    """None if there is nothing to gain."""
    if not can_rewrite(program):
        return None
    draft = Draft(program)
    formulas = unprint(draft)
    hierarchy = standardise(draft)
    vectorised = vectorise(draft)
    glms = use_glms(draft)
    moved = move_reported(draft)
    if not (hierarchy.effects or vectorised or glms or moved or formulas):
        return None
    return Rewrite(draft.finished(), hierarchy, vectorised, glms, tuple(moved), tuple(formulas))
