// Log odds ratios of a few small trials, centred.
data {
  int<lower=0> K;
  array[K] real estimate;
  array[K] real<lower=0> se;
}
parameters {
  real mu;
  real<lower=0> tau;
  array[K] real theta;
}
model {
  mu ~ normal(0, 2);
  tau ~ cauchy(0, 1);
  for (k in 1:K) {
    theta[k] ~ normal(mu, tau);
    estimate[k] ~ normal(theta[k], se[k]);
  }
}
