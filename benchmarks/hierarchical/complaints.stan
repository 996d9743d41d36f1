// Overdispersed counts with a group-level regression, non-centred by offset and multiplier.
data {
  int<lower=1> N;
  int<lower=1> B;
  int<lower=1> K;
  array[N] int<lower=1, upper=B> building;
  matrix[B, K] features;
  vector[N] traps;
  array[N] int<lower=0> calls;
}
parameters {
  real alpha;
  real beta;
  vector[K] zeta;
  real<lower=0> tau;
  vector<multiplier=tau>[B] u;
  real<lower=0> inv_phi;
}
model {
  vector[B] level = alpha + features * zeta + u;
  alpha ~ normal(0, 3);
  beta ~ normal(0, 1);
  zeta ~ normal(0, 1);
  tau ~ normal(0, 1);
  u ~ normal(0, tau);
  inv_phi ~ normal(0, 1);
  calls ~ neg_binomial_2_log(level[building] + beta * traps, 1 / inv_phi);
}
