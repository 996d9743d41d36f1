// Linear regression on any number of predictors:
//   y ~ normal(intercept + X * b, sigma)
// version: 2
data {
  int<lower=1> N;
  int<lower=0> K;
  vector[N] y;
  matrix[N, K] X;  // with no column of ones
  vector<lower=0>[K] b_sd;
  real intercept_mean;
  real<lower=0> intercept_sd;
  real<lower=0> sigma_max;
  real<lower=0> sigma_sd;  // infinity makes the prior uniform up to sigma_max
  int<lower=0> N_new;
  matrix[N_new, K] X_new;
  int<lower=0, upper=1> prior_only;   // 1 leaves the likelihood out
  int<lower=0, upper=1> with_checks;  // 1 adds log_lik and replicated data
}
transformed data {
  // The means and the triangular factor R hold all that the rows say, so a step of the sampler
  // costs the same for a million rows as for ten.
  matrix[N, K + 1] columns = append_col(X, y);
  row_vector[K + 1] means;
  for (k in 1 : K + 1) {
    means[k] = mean(columns[ : , k]);
    columns[ : , k] -= means[k];
  }
  matrix[min(N, K + 1), K + 1] R = qr_thin_R(columns);
  // The sampler measures b from about its posterior mean, in about its posterior sds, so that it
  // starts well whatever the data's units, origin and correlations. The posterior is unaffected.
  real y_unit = norm2(R[ : , K + 1]) > 0 ? norm2(R[ : , K + 1]) / sqrt(N) : 1;
  if (N > K + 2 && R[K + 1, K + 1] > 0) {
    y_unit = R[K + 1, K + 1] / sqrt(N);  // the residuals' sd
  }
  vector[K] b_centre = zeros_vector(K);
  vector[K] b_unit = b_sd;
  if (K > 0 && !prior_only) {
    // Least squares, with a row for each prior.
    matrix[K + 1, K + 1] priors = diag_matrix(append_row(inv(b_sd), 0));
    matrix[K + 1, K + 1] both = qr_thin_R(append_row(R / y_unit, priors));
    matrix[K, K] root = mdivide_left_tri_low(both[1 : K, 1 : K]', identity_matrix(K))';
    b_centre = root * both[1 : K, K + 1];
    b_unit = sqrt(rows_dot_self(root));
  }
  real intercept_centre = prior_only ? intercept_mean : means[K + 1];
  row_vector[K] x_centre = prior_only ? zeros_row_vector(K) : means[1 : K];
  real intercept_unit = prior_only ? intercept_sd : y_unit / sqrt(N);
  if (prior_only && is_inf(sigma_sd) && is_inf(sigma_max)) {
    reject("A flat prior cannot be sampled. Give sigma_sd or sigma_max.");
  }
}
parameters {
  vector<offset=b_centre, multiplier=b_unit>[K] b;
  real<offset=intercept_centre - x_centre * b, multiplier=intercept_unit> intercept;
  real<lower=0, upper=sigma_max> sigma;
}
transformed parameters {
  real lprior = normal_lpdf(intercept | intercept_mean, intercept_sd) + normal_lpdf(b | 0, b_sd)
                + (is_inf(sigma_sd) ? 0 : normal_lpdf(sigma | 0, sigma_sd));
}
model {
  target += lprior;
  if (!prior_only) {
    // The likelihood at the top of this file, summed over all rows.
    vector[K + 1] to_residual = append_row(b, -1);
    real squares = dot_self(R * to_residual) + N * square(intercept + means * to_residual);
    target += -N * log(sigma) - squares / (2 * square(sigma));
  }
}
generated quantities {
  vector[N_new] expected = intercept + X_new * b;
  vector[N_new] new_measurement;
  for (i in 1 : N_new) {
    new_measurement[i] = normal_rng(expected[i], sigma);
  }
  vector[with_checks * N] log_lik;
  vector[with_checks * N] y_rep;
  for (i in 1 : with_checks * N) {
    real line = intercept + X[i] * b;
    log_lik[i] = normal_lpdf(y[i] | line, sigma);
    y_rep[i] = normal_rng(line, sigma);
  }
}
