"""From a Stan program and a table to a trustworthy posterior."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each module is imported when one of its names is first used, so `import bayeskit` is instant.
_NAMES = {
    "errors": "BayeskitError DataError ModelError OptionError SamplingError SamplingWarning "
    "ToolchainError",
    "readers.formats": "read_data",
    "data.inputs": "Data",
    "closed_forms.conjugate": "beta_binomial gamma_exponential normal_normal",
    "closed_forms.empirical_bayes": "empirical_bayes_means empirical_bayes_rates",
    "closed_forms.probability": "JointTable",
    "display.curves": "plot_curves",
    "model": "Model example_data models",
    "signatures": "lookup",
    "fitted": "Fit",
    "fitting": "approximate compare fit load optimize sample_prior",
    "batches.many": "fit_many",
    "batches.calibration": "calibrate",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from bayeskit.batches.calibration import calibrate as calibrate
    from bayeskit.batches.many import fit_many as fit_many
    from bayeskit.closed_forms.conjugate import beta_binomial as beta_binomial
    from bayeskit.closed_forms.conjugate import gamma_exponential as gamma_exponential
    from bayeskit.closed_forms.conjugate import normal_normal as normal_normal
    from bayeskit.closed_forms.empirical_bayes import empirical_bayes_means as empirical_bayes_means
    from bayeskit.closed_forms.empirical_bayes import empirical_bayes_rates as empirical_bayes_rates
    from bayeskit.closed_forms.probability import JointTable as JointTable
    from bayeskit.data.inputs import Data as Data
    from bayeskit.display.curves import plot_curves as plot_curves
    from bayeskit.errors import BayeskitError as BayeskitError
    from bayeskit.errors import DataError as DataError
    from bayeskit.errors import ModelError as ModelError
    from bayeskit.errors import OptionError as OptionError
    from bayeskit.errors import SamplingError as SamplingError
    from bayeskit.errors import SamplingWarning as SamplingWarning
    from bayeskit.errors import ToolchainError as ToolchainError
    from bayeskit.fitted import Fit as Fit
    from bayeskit.fitting import approximate as approximate
    from bayeskit.fitting import compare as compare
    from bayeskit.fitting import fit as fit
    from bayeskit.fitting import load as load
    from bayeskit.fitting import optimize as optimize
    from bayeskit.fitting import sample_prior as sample_prior
    from bayeskit.model import Model as Model
    from bayeskit.model import example_data as example_data
    from bayeskit.model import models as models
    from bayeskit.readers.formats import read_data as read_data
    from bayeskit.signatures import lookup as lookup


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("bayeskit")
    if name not in _MODULES:
        raise AttributeError(f"module 'bayeskit' has no attribute {name!r}")
    return getattr(import_module(f"bayeskit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
