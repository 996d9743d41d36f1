// Eggs hatched in each clutch, with a centred effect for each row.
data {
  int<lower=0> N;
  array[N] int<lower=0> eggs;
  array[N] int<lower=0> hatched;
  vector[N] temperature;
}
parameters {
  real a;
  real b;
  real<lower=0> sigma;
  vector[N] logit_p;
}
model {
  a ~ normal(0, 2.5);
  b ~ normal(0, 1);
  sigma ~ exponential(1);
  for (i in 1:N) {
    logit_p[i] ~ normal(a + b * temperature[i], sigma);
    hatched[i] ~ binomial(eggs[i], inv_logit(logit_p[i]));
  }
}
