// Two independent rates and their difference.
// version: 1
data {
  int<lower=0> n1;
  int<lower=0> n2;
  int<lower=0, upper=n1> k1;
  int<lower=0, upper=n2> k2;
  real<lower=0> prior_a;
  real<lower=0> prior_b;
}
parameters {
  real<lower=0, upper=1> theta1;
  real<lower=0, upper=1> theta2;
}
model {
  target += beta_lpdf(theta1 | prior_a, prior_b);
  target += beta_lpdf(theta2 | prior_a, prior_b);
  k1 ~ binomial(n1, theta1);
  k2 ~ binomial(n2, theta2);
}
generated quantities {
  real delta = theta1 - theta2;
}
