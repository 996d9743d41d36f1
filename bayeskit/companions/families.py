"""How to draw from each of Stan's distributions, and its mean. {0} is its first argument."""

from collections.abc import Sequence

from bayeskit.language import functions

# The arguments that are integers.
INTEGERS = {
    **dict.fromkeys(["binomial", "binomial_logit", "beta_binomial"], (0,)),
    "hypergeometric": (0, 1, 2),
    "discrete_range": (0, 1),
}
# The argument that is a vector even for one observation.
WHOLE = {"categorical": 0, "categorical_logit": 0, "ordered_logistic": 1, "ordered_probit": 1}

# Those that are another family on another scale.
_NATURAL = {
    "std_normal": ("normal", "0.0", "1.0"),
    "bernoulli_logit": ("bernoulli", "inv_logit({0})"),
    "binomial_logit": ("binomial", "{0}", "inv_logit({1})"),
    "poisson_log": ("poisson", "exp({0})"),
    "neg_binomial_2_log": ("neg_binomial_2", "exp({0})", "{1}"),
    "neg_binomial": ("neg_binomial_2", "({0} / {1})", "{0}"),
}
# Empty where there is none. A Student-t or a Cauchy gives its centre.
_MEANS = {
    **dict.fromkeys("normal cauchy logistic double_exponential von_mises".split(), "{0}"),
    **dict.fromkeys("bernoulli poisson neg_binomial_2 chi_square beta_proportion".split(), "{0}"),
    **dict.fromkeys("categorical categorical_logit skew_double_exponential frechet".split(), ""),
    **dict.fromkeys("inv_chi_square scaled_inv_chi_square pareto_type_2 loglogistic".split(), ""),
    "student_t": "{1}",
    "lognormal": "exp({0} + square({1}) / 2)",
    "exponential": "inv({0})",
    "gamma": "{0} / {1}",
    "inv_gamma": "({0} > 1 ? {1} / ({0} - 1) : positive_infinity())",
    "pareto": "({1} > 1 ? {0} * {1} / ({1} - 1) : positive_infinity())",
    "weibull": "{1} * tgamma(1 + inv({0}))",
    "beta": "{0} / ({0} + {1})",
    "uniform": "({0} + {1}) / 2",
    "gumbel": "{0} - digamma(1) * {1}",
    "rayleigh": "{0} * sqrt(pi() / 2)",
    "exp_mod_normal": "{0} + inv({2})",
    "skew_normal": "{0} + {1} * {2} * sqrt(2 / pi() / (1 + square({2})))",
    "binomial": "{0} * {1}",
    "beta_binomial": "{0} * {1} / ({1} + {2})",
    "hypergeometric": "1.0 * {0} * {1} / ({1} + {2})",
    "discrete_range": "({0} + {1}) / 2.0",
    "ordered_logistic": "1 + sum(inv_logit({0} - {1}))",
    "ordered_probit": "1 + sum(Phi({0} - {1}))",
}
# Stan's own generators give up at a mean of a billion, which a vague prior soon reaches.
_DRAWS = {
    "poisson": "bkc_poisson_rng({0})",
    "neg_binomial_2": "bkc_poisson_rng({0} * gamma_rng({1}, {1}))",
}
_POSITIVE = """lognormal exponential gamma inv_gamma weibull frechet rayleigh chi_square
    inv_chi_square scaled_inv_chi_square loglogistic beta""".split()
_WITHOUT_CDF = {*WHOLE, "hypergeometric", "beta_proportion"}

_COUNTS_BETWEEN = """
real bkc_{family}_between_rng(int is_mean, real low, real high, {declared}) {{
  for (attempt in 1 : (is_mean ? 0 : 20)) {{
    real drawn = {draw};
    if (drawn >= low && drawn <= high) return drawn;
  }}
  real mass = 0;
  real total = 0;
  real chosen = not_a_number();
  int k = 0;
  while (k <= high && k < 10000000) {{
    if (k >= low) {{
      real chance = exp({mass});
      mass += chance;
      total += k * chance;
      if (uniform_rng(0, 1) * mass <= chance) chosen = k;
      if (k > {mean} && chance <= 1e-16 * mass) break;
    }}
    k += 1;
  }}
  return is_mean ? total / mass : chosen;
}}"""
# By rejection or, far out in a tail, by bisection on the log of that tail's probability.
_REALS_BETWEEN = """
real bkc_{family}_between_rng(int is_mean, real low, real high, {declared}) {{
  real drawn;
  for (attempt in 1 : 20) {{
    drawn = {draw};
    if (drawn >= low && drawn <= high) return drawn;
  }}
  real left = fmax(low, {least});
  real right = fmin(high, {most});
  int is_above = drawn < low;
  real near = is_above ? {above_left} : {below_right};
  real far = negative_infinity();
  if (!is_inf(is_above ? right : left)) far = is_above ? {above_right} : {below_left};
  real goal = log_mix(uniform_rng(0, 1), near, far);
  real reach = abs(drawn - (is_above ? left : right));
  for (halving in 1 : 90) {{
    real x = is_inf(right) ? left + reach : is_inf(left) ? right - reach : (left + right) / 2;
    reach *= 2;
    if (is_above ? {above_x} > goal : {below_x} < goal) left = x;
    else right = x;
  }}
  return (left + right) / 2;
}}"""


def call(family: str, suffix: str, value: str, arguments: Sequence[str]) -> str:
    bar = " | " if arguments else ""
    return f"{family}_{suffix}({value}{bar}{', '.join(arguments)})"


class Generator:
    """Stan expressions for a draw and for the mean, between limits if any. Empty if not known.

    `function` is the definition that they need.
    """

    def __init__(self, family: str, arguments: Sequence[str], limits: Sequence[str]) -> None:
        if family in _NATURAL:
            family, *forms = _NATURAL[family]
            arguments = [form.format(*arguments) for form in forms]
        self.draw = self.mean = self.function = ""
        if family not in _MEANS or (any(limits) and family in _WITHOUT_CDF):
            return
        self.draw, self.mean = _draw(family, arguments), _MEANS[family].format(*arguments)
        if not any(limits):
            return
        ends = f"{limits[0] or 'negative_infinity()'}, {limits[1] or 'positive_infinity()'}"
        listed = f"{ends}, {', '.join(arguments)}"
        self.function = _between(family, len(arguments))
        self.draw, self.mean = f"bkc_{family}_between_rng(0, {listed})", ""
        if family in functions.DISCRETE:
            self.mean = f"bkc_{family}_between_rng(1, {listed})"
        elif family in ("normal", "lognormal"):
            self.mean = f"bkc_{family}_mean({listed})"


def _draw(family: str, arguments: Sequence[str]) -> str:
    if family in _DRAWS:
        return _DRAWS[family].format(*arguments)
    return f"{family}_rng({', '.join(arguments)})"


def _between(family: str, count: int) -> str:
    names = [f"a{place}" for place in range(count)]
    integers = INTEGERS.get(family, ())
    declared = (f"{'int' if n in integers else 'real'} {own}" for n, own in enumerate(names))
    parts = {"family": family, "declared": ", ".join(declared), "draw": _draw(family, names)}
    if family in functions.DISCRETE:
        mass = call(family, "lpmf", "k", names)
        if family in ("binomial", "bernoulli"):  # which refuse a count past their range
            mass = f"k > {'a0' if family == 'binomial' else 1} ? negative_infinity() : {mass}"
        return _COUNTS_BETWEEN.format(**parts, mass=mass, mean=_MEANS[family].format(*names))
    for place in ("left", "right", "x"):
        parts[f"below_{place}"] = call(family, "lcdf", place, names)
        parts[f"above_{place}"] = call(family, "lccdf", place, names)
        if family == "normal":  # Stan's upper tail is 0 past 8 sds, but its lower tail is exact
            parts[f"above_{place}"] = f"normal_lcdf(-{place} | -a0, a1)"
    least = "0" if family in _POSITIVE else "negative_infinity()"
    most = "1" if family == "beta" else "positive_infinity()"
    return _REALS_BETWEEN.format(**parts, least=least, most=most)
