// Correlated intercepts and slopes under multi_normal, centred.
data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> subject;
  vector[N] nights;
  vector[N] time;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L;
  array[J] vector[2] b;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 5);
  tau ~ exponential(1);
  L ~ lkj_corr_cholesky(2);
  sigma ~ exponential(1);
  b ~ multi_normal_cholesky(mu, diag_pre_multiply(tau, L));
  for (n in 1:N) {
    time[n] ~ normal(b[subject[n], 1] + b[subject[n], 2] * nights[n], sigma);
  }
}
