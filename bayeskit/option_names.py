"""Our name for an option that was given as RStan, R2jags, cmdstanpy or PyMC names it."""

from collections.abc import Callable, Collection, Iterable
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, TypeVar

from bayeskit.errors import OptionError, listing, suggestion

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Our name, the names that others have for it, and what to mind. R's dots are written as _.
_OURS = [
    ("draws", "iter n_iter niter iterations", "It counts what each chain keeps, with no warm-up."),
    ("draws", "iter_sampling num_samples samples sample n_samples n_draws num_draws", ""),
    ("draws", "output_samples", ""),
    (
        "warmup",
        "tune iter_warmup num_warmup n_burnin burnin burn n_adapt adapt",
        "Best leave it out.",
    ),
    ("chains", "n_chains nchains num_chains", ""),
    ("thin", "n_thin thinning", ""),
    ("parameters", "pars params var_names variables vars variable_names monitor", ""),
    ("parameters", "parameters_to_save", ""),
    ("inits", "init initvals initial_values start", ""),
    ("seed", "random_seed jags_seed random_state rng_seed", ""),
    ("parallel_chains", "cores n_cores mc_cores n_jobs njobs n_cluster", ""),
    ("threads_per_chain", "threads num_threads", ""),
    ("adapt_delta", "target_accept target_accept_prob delta", ""),
    ("adapt_delta", "control nuts nuts_sampler_kwargs", "It and max_treedepth are plain options."),
    ("max_treedepth", "max_depth max_tree_depth treedepth", ""),
    ("progress", "refresh show_progress progressbar progress_bar verbose quiet", "True or False."),
    ("model", "stan_file model_file", ""),
    ("model", "model_code", "For a program in a string, pass bayeskit.Model(code=...)."),
    ("file", "output_dir sample_file", "It saves the whole fit in one file."),
    ("method", "algorithm", ""),
    ("probs", "percentiles quantiles", "They are probabilities, such as 0.025."),
    ("prob", "hdi_prob ci_prob", ""),
    ("new_data", "newdata", ""),
]


class UnknownOptionError(OptionError, TypeError):
    """Python raises a TypeError for an unknown keyword, so this is one too."""


def advice(name: str, known: Collection[str]) -> str:
    """One sentence or two on an option that is not among those `known`."""
    for ours, others, remark in _OURS:
        if ours in known and name.replace(".", "_").lower() in others.split():
            return f"There is no option {name!r}: here it is called {ours}. {remark}".strip()
    hint = suggestion(name, known) or f" The options are {listing(known, 30)}."
    return f"There is no option {name!r}.{hint}"


def check_options(given: Iterable[str], known: Collection[str], also: Iterable[str] = ()) -> None:
    """`also` are options that may be suggested, though they are passed in another way."""
    if unknown := [name for name in given if name not in known]:
        raise UnknownOptionError("\n".join(advice(name, [*known, *also]) for name in unknown))


def naming_options(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Have a public function answer an unknown keyword with our name for it."""
    known = [name for name in signature(function).parameters if name != "self"]

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> _Result:
        check_options(options, known)
        return function(*arguments, **options)

    return checked
