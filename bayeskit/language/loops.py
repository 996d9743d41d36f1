"""Which variables carry a value from one pass of a loop to the next."""

from bayeskit.language.flow import Flow, Step, assigned, reads


def carried_over(flow: Flow) -> set[tuple[str, str]]:
    """Each (loop, variable) where one pass reads a value that the pass before it left.

    A sum that only grows is not such a variable, nor is one of which each pass sets its own entry.
    """
    overwritten = {pair for step in flow.steps for pair in _overwritten_by(flow, step)}
    carried: set[tuple[str, str]] = set()
    fresh: set[tuple[str, str]] = set()  # set anew in this pass
    for step in flow.steps:
        targets, names = assigned(step.target), _read_by(step)
        carried |= {(loop, name) for loop in step.loops for name in names} & overwritten - fresh
        if step.kind == "assign" and reads(step.value).isdisjoint(targets):
            fresh |= {(loop, name) for loop in step.loops for name in targets}
    return carried


def _overwritten_by(flow: Flow, step: Step) -> set[tuple[str, str]]:
    """Each (loop, variable) for which this step sets the same place in every pass."""
    if step.kind != "assign" or not step.value or not step.loops:
        return set()
    indices = [index for own in step.target.find("index") for index in own.parts[1:]]
    moving = flow.rests_on(*indices) if indices else set()
    return {
        (loop, name)
        for name in assigned(step.target)
        if name in flow.variables
        for loop in step.loops[len(flow.variables[name].loops) :]
        if loop not in moving
    }


def _read_by(step: Step) -> set[str]:
    value, indices = step.value, reads(step.target) - set(assigned(step.target))
    is_sum = value.kind == "operation" and value.text[0] in "+-"
    if is_sum and step.target and assigned(value.parts[0]) == assigned(step.target):
        return reads(*value.parts[1:]) | indices
    return reads(value) | indices
