// Thousands of small groups, non-centred.
data {
  int<lower=1> N;
  int<lower=1> H;
  array[N] int<lower=1, upper=H> household;
  vector[N] x;
  vector[N] y;
}
parameters {
  real alpha;
  real beta;
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[H] z;
}
model {
  alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  tau ~ exponential(1);
  sigma ~ exponential(1);
  z ~ std_normal();
  y ~ normal(alpha + beta * x + tau * z[household], sigma);
}
