// Estimates with known standard errors, partly pooled: the eight schools model.
// version: 2
data {
  int<lower=1> n;
  vector[n] y;               // estimated effects
  vector<lower=0>[n] sigma;  // their standard errors
  real<lower=0> mu_sd;       // infinity makes a prior flat
  real<lower=0> tau_sd;
  int<lower=0, upper=1> prior_only;   // 1 leaves the likelihood out
  int<lower=0, upper=1> with_checks;  // 1 adds log_lik and replicated data
}
transformed data {
  if (prior_only && (is_inf(mu_sd) || is_inf(tau_sd))) {
    reject("A flat prior cannot be sampled. Give mu_sd and tau_sd.");
  }
  if (is_inf(tau_sd) && n < 2 + is_inf(mu_sd)) {
    reject("With so few groups a flat prior on tau leaves no proper posterior. Give tau_sd.");
  }
  // The sampler measures mu from the data's centre and in their units.
  real scatter = norm2(y - mean(y)) / sqrt(n);
  real centre = prior_only ? 0 : mean(y) / (1 + square(mean(sigma) / mu_sd));
  real unit = prior_only ? mu_sd : fmin(hypot(scatter, min(sigma)) / sqrt(n), mu_sd);
  // Effects that lie far apart are pinned down by their own data, and eta is sampled given those.
  int are_distinct = !prior_only && norm2((y - mean(y)) ./ sigma) / sqrt(n) > 2;
  vector[n] variance = square(sigma);
  vector[n] zeros = zeros_vector(n);
  vector[n] ones = ones_vector(n);
}
parameters {
  real<offset=centre, multiplier=unit> mu;  // mean of the population of effects
  real<lower=0> tau;                        // its standard deviation
  // Standardised effects: sampling theta itself would meet a funnel.
  vector<offset=(are_distinct ? tau * (y - mu) ./ (variance + tau ^ 2) : zeros),
         multiplier=(are_distinct ? inv_sqrt(1 + tau ^ 2 ./ variance) : ones)>[n] eta;
}
transformed parameters {
  jacobian += -log(unit);  // keeps the constant unit out of lp__
  vector[n] theta = mu + tau * eta;
  real lprior = (is_inf(mu_sd) ? 0 : normal_lpdf(mu | 0, mu_sd))
                + (is_inf(tau_sd) ? 0 : normal_lpdf(tau | 0, tau_sd));
}
model {
  target += lprior;
  target += std_normal_lpdf(eta);
  if (!prior_only) {
    target += normal_lpdf(y | theta, sigma);
  }
}
generated quantities {
  vector[with_checks * n] log_lik;
  vector[with_checks * n] y_rep;
  for (j in 1 : with_checks * n) {
    log_lik[j] = normal_lpdf(y[j] | theta[j], sigma[j]);
    y_rep[j] = normal_rng(theta[j], sigma[j]);
  }
}
