// Failure rates of machines, positive and lognormal.
data {
  int<lower=1> M;
  vector<lower=0>[M] hours;
  array[M] int<lower=0> breakdowns;
}
parameters {
  real mu;
  real<lower=0> sigma;
  vector<lower=0>[M] rate;
}
model {
  mu ~ normal(0, 5);
  sigma ~ normal(0, 1);
  rate ~ lognormal(mu, sigma);
  breakdowns ~ poisson(rate .* hours);
}
