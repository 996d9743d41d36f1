// Densities that are hard for an optimiser. `shape` picks one, and sizes the parameters to suit.
data {
  int shape, N, K;
  matrix[N, K] X;
  vector[N] y;
}
transformed data {
  int normal_noise = 1, logistic = 2, mixture = 3, shares = 4, centred_effects = 5, wall = 6;
  int median = 7, covariance = 8, counts = 9, many_means = 10, direction = 11;
  int scales = shape == normal_noise || shape == centred_effects || shape == counts;
  array[N] int whole = to_int(to_array_1d(shape == logistic || shape == counts ? y : 0 * y));
}
parameters {
  vector[shape == centred_effects || shape == many_means ? N : K] b;
  vector<lower=0>[scales] sigma;
  array[shape == shares] simplex[N] p;
  array[shape == covariance] cov_matrix[K] Sigma;
  array[shape == direction] unit_vector[N] heading;
}
model {
  if (shape == normal_noise) {
    y ~ normal(X * b, sigma[1]);
  } else if (shape == logistic) {
    whole ~ bernoulli_logit(X * b);
  } else if (shape == mixture) {
    for (i in 1 : N) {
      target += log_mix(X[1, 1], normal_lpdf(y[i] | b[1], 1), normal_lpdf(y[i] | b[2], 1));
    }
  } else if (shape == shares) {
    target += dot_product(y, log(p[1]));
  } else if (shape == centred_effects) {
    b ~ normal(0, sigma[1]);
    y ~ normal(b, 1);
  } else if (shape == wall) {
    b ~ uniform(-3, 3);
    y ~ normal(X * b, 1);
  } else if (shape == median) {
    y ~ double_exponential(X * b, 1);
  } else if (shape == covariance) {
    for (i in 1 : N) {
      X[i] ~ multi_normal(b, Sigma[1]);
    }
  } else if (shape == counts) {
    whole ~ neg_binomial_2_log(X * b, sigma[1]);
  } else if (shape == many_means) {
    b ~ student_t(4, y, X[ : , 1]);
  } else {
    target += dot_product(y, heading[1]);
  }
}
generated quantities {
  real total = sum(b);
  real noisy = normal_rng(total, 1);
  real doubled = 2 * noisy;
  int rare = bernoulli_rng(1e-9);
}
