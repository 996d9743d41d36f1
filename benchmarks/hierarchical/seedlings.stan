// A growth line for each plant, centred, in the manner of BUGS.
data {
  int<lower=0> P;
  int<lower=0> T;
  array[T] real day;
  array[P, T] real height;
}
parameters {
  array[P] real start;
  array[P] real rate;
  real mu_start;
  real mu_rate;
  real<lower=0> precision_start;
  real<lower=0> precision_rate;
  real<lower=0> precision;
}
transformed parameters {
  real sigma = 1 / sqrt(precision);
}
model {
  mu_start ~ normal(0, 100);
  mu_rate ~ normal(0, 100);
  precision_start ~ gamma(0.01, 0.01);
  precision_rate ~ gamma(0.01, 0.01);
  precision ~ gamma(0.01, 0.01);
  for (p in 1:P) {
    start[p] ~ normal(mu_start, 1 / sqrt(precision_start));
    rate[p] ~ normal(mu_rate, 1 / sqrt(precision_rate));
    for (t in 1:T) {
      height[p, t] ~ normal(start[p] + rate[p] * day[t], sigma);
    }
  }
}
