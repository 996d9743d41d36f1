// A straight growth line for each animal, with intercepts and slopes partly pooled:
//   y[i, t] ~ normal(alpha[i] + beta[i] * (x[t] - xbar), sigma_y)
// version: 2
functions {
  // Inverse gamma if it has a shape; else half-normal on the standard deviation.
  real variance_prior(real variance, real shape, real scale, real sd_scale) {
    return shape > 0 ? inv_gamma_lpdf(variance | shape, scale)
           : normal_lpdf(sqrt(variance) | 0, sd_scale) - log(variance) / 2;
  }
  // Estimates shrunk to a centre that has 1 / odds times their weight.
  vector towards(vector estimates, real centre, real odds) {
    return odds / (1 + odds) * estimates + centre / (1 + odds);
  }
  // The precision of an animal's mean weight about the population's, given its slope.
  vector level_precision(vector count, real sigmasq_y, real sigmasq_alpha) {
    return count ./ (sigmasq_y + count * sigmasq_alpha);
  }
  // An animal's slope is told by its gains, by its mean weight away from xbar, and by the others.
  vector slope_precision(vector x_spread, vector count, vector x_mean,
                         real sigmasq_y, real sigmasq_alpha, real sigmasq_beta) {
    return x_spread / sigmasq_y + square(x_mean) .* level_precision(count, sigmasq_y, sigmasq_alpha)
           + 1 / sigmasq_beta;
  }
}
data {
  int<lower=1> N;  // animals
  int<lower=2> T;  // days of weighing
  vector[T] x;     // the days
  matrix[N, T] y;  // weights
  array[N, T] int<lower=0, upper=1> observed;  // 0 where an animal was not weighed
  real xbar;       // alpha is the weight on this day
  real mu_alpha_mean;
  real<lower=0> mu_alpha_sd;
  real<lower=0> mu_beta_sd;
  real<lower=0> variance_shape;
  real<lower=0> variance_scale;
  real<lower=0> weight_sd_scale;
  real<lower=0> slope_sd_scale;
  int<lower=0> N_new;
  array[N_new] int<lower=1, upper=N> rat_new;
  vector[N_new] x_new;
  int<lower=0, upper=1> prior_only;   // 1 leaves the likelihood out
  int<lower=0, upper=1> with_checks;  // 1 adds log_lik and replicated data
}
transformed data {
  // Each animal's least-squares line holds all that its weights say.
  vector[N] count, x_mean, y_mean, x_spread, slope;
  real residual_squares = 0;
  for (i in 1 : N) {
    vector[T] seen = to_vector(observed[i]);
    count[i] = sum(seen);
    x_mean[i] = dot_product(seen, x - xbar) / fmax(count[i], 1);
    y_mean[i] = y[i] * seen / fmax(count[i], 1);
    vector[T] dx = seen .* (x - xbar - x_mean[i]);
    vector[T] dy = seen .* (y[i]' - y_mean[i]);
    x_spread[i] = dot_self(dx);
    slope[i] = x_spread[i] > 0 ? dot_product(dx, dy) / x_spread[i] : 0;
    residual_squares += dot_self(dy - slope[i] * dx);
  }
  int weighings = to_int(sum(count));
  vector[N] level_weight = prior_only ? zeros_vector(N) : count;
  vector[N] slope_weight = prior_only ? zeros_vector(N) : x_spread;
  int is_balanced = weighings == N * T && x_mean[1] == 0;
  // The sampler measures the two means from the pooled line, as they are tied when xbar is far off.
  real x_centre = prior_only ? 0 : dot_product(count, x_mean) / weighings;
  real beta_centre = prior_only ? 0 : mean(slope);
  real alpha_centre = prior_only ? mu_alpha_mean
                      : dot_product(count, y_mean) / weighings - beta_centre * x_centre;
  real days_unit = sd(x) > 0 ? sd(x) : 1;
  real tie = x_centre / (x_centre ^ 2 + days_unit ^ 2);
  real beta_unit = mu_beta_sd / 100 * days_unit / hypot(x_centre, days_unit);
  if ((variance_shape > 0) != (variance_scale > 0)) {
    reject("An inverse gamma prior needs both variance_shape and variance_scale.");
  }
  if (prior_only && variance_shape > 0 && variance_shape < 0.1) {
    reject("This inverse gamma prior is as good as flat, and a flat prior cannot be sampled. ",
           "Leave out variance_shape and variance_scale to get half-normal priors.");
  }
}
parameters {
  real<offset=alpha_centre, multiplier=mu_alpha_sd / 100> mu_alpha;
  real<offset=beta_centre - tie * (mu_alpha - alpha_centre), multiplier=beta_unit> mu_beta;
  real<lower=0> sigmasq_y;
  real<lower=0> sigmasq_alpha;
  real<lower=0> sigmasq_beta;
  // Given the population, the effects are normal, with a precision that is the population's plus
  // their own data's. Sampling them on that scale avoids a funnel for weak and strong data alike.
  // Where all animals were weighed alike about xbar, those terms are the same for each, and cheap.
  vector<offset=(is_balanced
                 ? towards(slope, mu_beta, slope_weight[1] * sigmasq_beta / sigmasq_y)
                 : mu_beta
                   + (slope_weight .* (slope - mu_beta) / sigmasq_y
                      + level_precision(level_weight, sigmasq_y, sigmasq_alpha) .* x_mean
                        .* (y_mean - mu_alpha - mu_beta * x_mean))
                     ./ slope_precision(slope_weight, level_weight, x_mean,
                                        sigmasq_y, sigmasq_alpha, sigmasq_beta)),
         multiplier=(is_balanced
                     ? rep_vector(inv_sqrt(slope_weight[1] / sigmasq_y + 1 / sigmasq_beta), N)
                     : inv_sqrt(slope_precision(slope_weight, level_weight, x_mean,
                                                sigmasq_y, sigmasq_alpha, sigmasq_beta)))>[N] beta;
  vector<offset=(is_balanced
                 ? towards(y_mean, mu_alpha, level_weight[1] * sigmasq_alpha / sigmasq_y)
                 : mu_alpha + sigmasq_alpha * level_precision(level_weight, sigmasq_y, sigmasq_alpha)
                              .* (y_mean - mu_alpha - beta .* x_mean)),
         multiplier=(is_balanced
                     ? rep_vector(inv_sqrt(level_weight[1] / sigmasq_y + 1 / sigmasq_alpha), N)
                     : inv_sqrt(level_weight / sigmasq_y + 1 / sigmasq_alpha))>[N] alpha;
}
transformed parameters {
  real sigma_y = sqrt(sigmasq_y);
  real sigma_alpha = sqrt(sigmasq_alpha);
  real sigma_beta = sqrt(sigmasq_beta);
  real lprior = normal_lpdf(mu_alpha | mu_alpha_mean, mu_alpha_sd)
                + normal_lpdf(mu_beta | 0, mu_beta_sd)
                + variance_prior(sigmasq_y, variance_shape, variance_scale, weight_sd_scale)
                + variance_prior(sigmasq_alpha, variance_shape, variance_scale, weight_sd_scale)
                + variance_prior(sigmasq_beta, variance_shape, variance_scale, slope_sd_scale);
}
model {
  target += lprior;
  alpha ~ normal(mu_alpha, sigma_alpha);
  beta ~ normal(mu_beta, sigma_beta);
  if (!prior_only) {
    // The likelihood at the top of this file, summed over all weighings.
    real squares = residual_squares + dot_product(x_spread, square(beta - slope))
                   + dot_product(count, square(alpha + beta .* x_mean - y_mean));
    target += -weighings * log(sigma_y) - squares / (2 * sigmasq_y);
  }
}
generated quantities {
  real alpha0 = mu_alpha - xbar * mu_beta;  // the mean weight on day 0
  vector[N_new] expected = alpha[rat_new] + beta[rat_new] .* (x_new - xbar);
  vector[N_new] new_measurement;
  for (i in 1 : N_new) {
    new_measurement[i] = normal_rng(expected[i], sigma_y);
  }
  vector[with_checks * weighings] log_lik;
  vector[with_checks * weighings] y_rep;
  if (with_checks) {
    int next = 1;
    for (i in 1 : N) {
      for (t in 1 : T) {
        if (observed[i, t]) {
          real line = alpha[i] + beta[i] * (x[t] - xbar);
          log_lik[next] = normal_lpdf(y[i, t] | line, sigma_y);
          y_rep[next] = normal_rng(line, sigma_y);
          next += 1;
        }
      }
    }
  }
}
