"""Every rule for discarding a run of NUTS and doing it again.

Draws of different runs are never pooled. A new run starts where the last one ended, so chains in
separate modes stay apart and the fit is still flagged.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bayeskit.nuts.plan import Plan
from bayeskit.posterior.diagnostics import GRAVE_RHAT, Diagnosis, energy_fraction, format_rhat
from bayeskit.posterior.limits import MAX_RHAT, MIN_ESS_PER_CHAIN
from bayeskit.posterior.result import NUTS, Result
from bayeskit.settings import STANDARD_DELTA, STANDARD_WARMUP, Settings

MAX_RERUNS = 3

# A few divergences are reported and never rerun, because a rerun could hide them.
_MANY_DIVERGENCES = 0.01  # as a share of the draws
_DRAWS_TO_JUDGE = 500  # a shorter chain can miss the limits on R-hat and ESS after any warm-up
_FUNNEL_BFMI = 0.7  # a mean E-BFMI below this marks a funnel
_NARROW_PASS = 1.75  # an ESS of less than this many times the limit

# For min_ess.
_ADAPT_DELTAS = (0.95, 0.99, 0.999)
_MAX_TREEDEPTH = 14  # each level doubles the time
_MAX_GROWTH = 20  # times the draws that were asked for
_ESS_HEADROOM = 1.3  # the ESS of the next run is only an estimate
_HOPELESS_RHAT = 1.5  # chains this far apart do not meet by running longer

# A prior is cheap to sample, so where it mixes slowly it is run this much longer.
_PRIOR_THINNING = 10

_SLOW_MIXING = {"rhat", "bulk_ess", "tail_ess"}


def lowered_adapt_delta(settings: Settings, plan: Plan) -> bool:
    """Whether the long steps are our own choice. Such a run is dropped at its first divergence."""
    return not settings.adapt_delta and plan.adapt_delta < STANDARD_DELTA


def after_divergence(plan: Plan) -> Plan:
    ending = f" until a divergence; then sampling began anew with {STANDARD_DELTA}"
    return replace(plan, adapt_delta=STANDARD_DELTA, description=plan.description + ending)


def changes_for_rerun(
    asked: Settings, plan: Plan, result: Result, verdict: Diagnosis
) -> dict[str, Any]:
    """The settings to change for another run, or nothing if this one stands."""
    changes = _toward_min_ess(asked, result.settings, verdict)
    was_short = asked.warmup is None and plan.iterations < STANDARD_WARMUP
    if result.record.algorithm == NUTS and was_short and _needs_full_warmup(result, verdict):
        return {"pilot": False} | changes
    return changes


def changes_for_prior(settings: Settings, verdict: Diagnosis) -> dict[str, Any]:
    if verdict.problems.keys() & _SLOW_MIXING:
        return {"thin": _PRIOR_THINNING * settings.thin}
    return {}


def _needs_full_warmup(result: Result, verdict: Diagnosis) -> bool:
    """Whether Stan's standard warm-up might mend a fault, or bring one to light."""
    chains, draws = result.draws.shape
    if verdict.divergences > _MANY_DIVERGENCES * chains * draws or verdict.max_rhat > GRAVE_RHAT:
        return True
    if verdict.problems.keys() & {"treedepth", "stuck"}:
        return True
    if draws < _DRAWS_TO_JUDGE:
        return False
    # In a funnel a low ESS is the model's own, and a second try could only hide it. A narrow pass
    # may mean that our longer steps never entered the neck.
    margin = verdict.judged_ess / (MIN_ESS_PER_CHAIN * chains)
    if margin < _NARROW_PASS and energy_fraction(result.sampler["energy__"]).mean() < _FUNNEL_BFMI:
        return margin >= 1
    # With fewer than four chains, R-hat is often past its limit by chance alone.
    chains_disagree = verdict.judged_rhat - 1 > (MAX_RHAT - 1) * max(4 / chains, 1)
    return chains_disagree or bool(verdict.problems.keys() & {"bulk_ess", "tail_ess"})


def _toward_min_ess(asked: Settings, used: Settings, verdict: Diagnosis) -> dict[str, Any]:
    """The stronger settings that `min_ess` calls for. What the user set stays as it is."""
    changes: dict[str, Any] = {}
    if not asked.min_ess:
        return changes
    stronger = [delta for delta in _ADAPT_DELTAS if delta > (used.adapt_delta or 0)]
    if verdict.divergences and not asked.adapt_delta and stronger:
        changes["adapt_delta"] = stronger[0]
    if "treedepth" in verdict.problems and not asked.max_treedepth:
        changes["max_treedepth"] = min(used.treedepth_limit + 2, _MAX_TREEDEPTH)
    is_short = bool(verdict.problems.keys() & {*_SLOW_MIXING, "min_ess", "short"})
    if is_short and not verdict.max_rhat > _HOPELESS_RHAT:
        shortfall = asked.min_ess / verdict.min_ess if verdict.min_ess > 0 else 0
        growth = max(_ESS_HEADROOM * shortfall, 2)
        changes["draws"] = min(math.ceil(used.draws * growth), _MAX_GROWTH * asked.draws)
    return {name: value for name, value in changes.items() if value != getattr(used, name)}


def explain(number: int, verdict: Diagnosis, changes: Mapping[str, Any]) -> str:
    faults = f"failed: {', '.join(verdict.problems)}" if verdict.problems else "a narrow pass"
    now = (f"{k}={v}" if k != "pilot" else "the standard warm-up" for k, v in changes.items())
    return (
        f"Run {number} was discarded ({faults}; {verdict.divergences} divergences, ESS "
        f"{verdict.min_ess:.0f}, R-hat {format_rhat(verdict.judged_rhat)}) and redone with "
        f"{', '.join(now)}."
    )
