// One rate, from k successes in n trials.
// version: 1
data {
  int<lower=0> n;
  int<lower=0, upper=n> k;
  real<lower=0> prior_a;
  real<lower=0> prior_b;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  target += beta_lpdf(theta | prior_a, prior_b);
  k ~ binomial(n, theta);
}
