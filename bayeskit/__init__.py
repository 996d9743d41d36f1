"""From a Stan program and a table to a trustworthy posterior.

Begin with `help(bayeskit.fit)`. All examples assume `import bayeskit as bk`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each module is imported when one of its names is first used, so `import bayeskit` is instant.
_NAMES = {
    "errors": "BayeskitError DataError ModelError OptionError SamplingError SamplingWarning "
    "ToolchainError",
    "readers.formats": "read_data",
    "settings": "Settings",
    "data.check": "StanData",
    "data.inputs": "Data",
    "closed_forms.conjugate": "ConjugateUpdate WaitingTimeUpdate beta_binomial gamma_exponential "
    "normal_normal",
    "closed_forms.empirical_bayes": "empirical_bayes_means empirical_bayes_rates",
    "closed_forms.probability": "JointTable UnitSquare",
    "closed_forms.shrinkage": "MeanShrinkage RateShrinkage Shrinkage",
    "display.curves": "plot_curves",
    "posterior.deviance": "Dic",
    "posterior.diagnostics": "Diagnosis",
    "posterior.result": "Record",
    "workflow.approximations": "Mode",
    "workflow.bayes_factor": "BayesFactor",
    "workflow.effect": "Effect",
    "workflow.prediction": "Prediction",
    "model": "Model example_data models",
    "signatures": "Signatures lookup",
    "fitted": "Fit",
    "fitting": "approximate compare fit load optimize sample_prior",
    "batches.many": "Batch fit_many",
    "batches.calibration": "Calibration calibrate",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from bayeskit.batches.calibration import Calibration as Calibration
    from bayeskit.batches.calibration import calibrate as calibrate
    from bayeskit.batches.many import Batch as Batch
    from bayeskit.batches.many import fit_many as fit_many
    from bayeskit.closed_forms.conjugate import ConjugateUpdate as ConjugateUpdate
    from bayeskit.closed_forms.conjugate import WaitingTimeUpdate as WaitingTimeUpdate
    from bayeskit.closed_forms.conjugate import beta_binomial as beta_binomial
    from bayeskit.closed_forms.conjugate import gamma_exponential as gamma_exponential
    from bayeskit.closed_forms.conjugate import normal_normal as normal_normal
    from bayeskit.closed_forms.empirical_bayes import empirical_bayes_means as empirical_bayes_means
    from bayeskit.closed_forms.empirical_bayes import empirical_bayes_rates as empirical_bayes_rates
    from bayeskit.closed_forms.probability import JointTable as JointTable
    from bayeskit.closed_forms.probability import UnitSquare as UnitSquare
    from bayeskit.closed_forms.shrinkage import MeanShrinkage as MeanShrinkage
    from bayeskit.closed_forms.shrinkage import RateShrinkage as RateShrinkage
    from bayeskit.closed_forms.shrinkage import Shrinkage as Shrinkage
    from bayeskit.data.check import StanData as StanData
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
    from bayeskit.posterior.deviance import Dic as Dic
    from bayeskit.posterior.diagnostics import Diagnosis as Diagnosis
    from bayeskit.posterior.result import Record as Record
    from bayeskit.readers.formats import read_data as read_data
    from bayeskit.settings import Settings as Settings
    from bayeskit.signatures import Signatures as Signatures
    from bayeskit.signatures import lookup as lookup
    from bayeskit.workflow.approximations import Mode as Mode
    from bayeskit.workflow.bayes_factor import BayesFactor as BayesFactor
    from bayeskit.workflow.effect import Effect as Effect
    from bayeskit.workflow.prediction import Prediction as Prediction


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("bayeskit")
    if name not in _MODULES:
        raise AttributeError(f"module 'bayeskit' has no attribute {name!r}")
    return getattr(import_module(f"bayeskit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
