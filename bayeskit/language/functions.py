"""What we need to know of Stan's own functions. A function that is not here gets no assumption."""

import re

DISCRETE = frozenset(
    """bernoulli bernoulli_logit bernoulli_logit_glm beta_binomial beta_neg_binomial binomial
    binomial_logit binomial_logit_glm categorical categorical_logit categorical_logit_glm
    dirichlet_multinomial discrete_range hypergeometric multinomial multinomial_logit neg_binomial
    neg_binomial_2 neg_binomial_2_log neg_binomial_2_log_glm ordered_logistic ordered_logistic_glm
    ordered_probit poisson poisson_log poisson_log_glm yule_simon""".split()
)
MULTIVARIATE = frozenset(
    """dirichlet dirichlet_multinomial gaussian_dlm_obs inv_wishart inv_wishart_cholesky lkj_corr
    lkj_corr_cholesky lkj_cov multi_gp multi_gp_cholesky multi_normal multi_normal_cholesky
    multi_normal_prec multi_student_t multi_student_t_cholesky multinomial multinomial_logit
    wishart wishart_cholesky""".split()
)
CONTINUOUS = (MULTIVARIATE - DISCRETE) | frozenset(
    """beta beta_proportion cauchy chi_square double_exponential exp_mod_normal exponential frechet
    gamma gumbel inv_chi_square inv_gamma logistic loglogistic lognormal normal normal_id_glm pareto
    pareto_type_2 rayleigh scaled_inv_chi_square skew_double_exponential skew_normal std_normal
    student_t uniform von_mises weibull wiener""".split()
)

# They take a container to another of its shape, entry by entry.
ELEMENTWISE = frozenset(
    """Phi Phi_approx abs acos acosh asin asinh atan atan2 atanh bessel_first_kind
    bessel_second_kind beta binary_log_loss cbrt ceil choose cos cosh digamma elt_divide
    elt_multiply erf erfc exp exp2 expm1 falling_factorial fdim floor fma fmax fmin fmod gamma_p
    gamma_q hypot inv inv_Phi inv_cloglog inv_erfc inv_logit inv_sqrt inv_square lambert_w0
    lambert_wm1 lbeta lchoose ldexp lgamma lmgamma lmultiply log log10 log1m log1m_exp
    log1m_inv_logit log1p log1p_exp log2 log_diff_exp log_inv_logit log_inv_logit_diff logit
    modified_bessel_first_kind modified_bessel_second_kind owens_t pow rising_factorial round sin
    sinh sqrt square std_normal_qf tan tanh tgamma to_int trigamma trunc""".split()
)
# They give the entries of their first argument in another type of container.
CONVERSIONS = frozenset("to_vector to_row_vector to_array_1d to_array_2d to_matrix".split())
# They give some entries of their first argument.
SELECTIONS = frozenset("head tail segment block col row sub_col sub_row reverse".split())
# They read the sizes of their argument, and none of its values.
SIZES = frozenset("size rows cols dims num_elements".split())
# They sum up all entries of their first argument.
SUMMARIES = frozenset("mean sd variance min max sum quantile norm1 norm2 qr_thin_R".split())
# They reject no argument, so a call of one cannot hold a parameter within limits.
TOTAL = (SIZES | CONVERSIONS) | frozenset(
    """Phi_approx abs append_row cumulative_sum diag_pre_multiply dot_product exp inv inv_logit
    inv_sqrt log mean pow rep_matrix rep_vector sqrt square sum tanh""".split()
)

# They return integers: always, or where their arguments are integers.
INTEGER_VALUED = SIZES | frozenset(
    """choose int_step is_inf is_nan rank to_int sort_indices_asc sort_indices_desc modulus
    csr_extract_u csr_extract_v hmm_latent_rng linspaced_int_array one_hot_int_array ones_int_array
    zeros_int_array logical_and logical_eq logical_gt logical_gte logical_lt logical_lte
    logical_negation logical_neq logical_or""".split()
)
INTEGER_KEEPING = frozenset(
    """abs add append_array cumulative_sum divide elt_divide elt_multiply max min minus multiply
    plus prod subtract sum falling_factorial rising_factorial""".split()
)
INTEGER_IF_FIRST = SELECTIONS | frozenset("rep_array sort_asc sort_desc to_array_1d".split())

_SUFFIX = re.compile(r"(\w+?)_(lu?p[dm]f|lc?cdf|cdf|rng)")


def family(function: str) -> tuple[str, str]:
    """("normal", "lpdf") for normal_lpdf and normal_lupdf; ("", "") for other functions."""
    found = _SUFFIX.fullmatch(function)
    return (found[1], found[2].replace("lup", "lp")) if found else ("", "")


def is_density(function: str) -> bool:
    """Whether it gives the probability of its first argument, or of a tail beyond it."""
    return family(function)[1] not in ("", "rng")
