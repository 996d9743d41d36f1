"""How a run of NUTS warms up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bayeskit.cmdstan.session import Start, method_arguments


@dataclass(frozen=True)
class Plan:
    """How the final run warms up: for `iterations`, after `piloted` iterations of the pilot."""

    starts: Sequence[Start]
    iterations: int
    metric: str | None
    adapt_delta: float
    max_treedepth: int
    description: str
    piloted: int = 0
    metric_file: str | None = None
    step_size: float | None = None

    def method(self, chains: int, **options: Any) -> list[str]:
        options["num_chains"] = chains
        if self.metric is None:
            return method_arguments("Sampler", iter_warmup=0, fixed_param=True, **options)
        if self.metric_file:  # with no window for the metric, only the step size adapts
            options |= {"adapt_init_phase": 0, "adapt_metric_window": 0}
            options |= {"adapt_step_size": self.iterations}
        return method_arguments(
            "Sampler",
            iter_warmup=self.iterations,
            adapt_engaged=self.iterations > 0,
            adapt_delta=self.adapt_delta,
            max_treedepth=self.max_treedepth,
            metric_type=self.metric,
            metric_file=self.metric_file and ",".join([self.metric_file] * chains),
            step_size=self.step_size,
            **options,
        )
