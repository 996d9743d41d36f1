// Each value of `fault` keeps sampling from starting, in another way.
functions {
  void add_lp(real v, real ceiling) {
    v ~ uniform(0, ceiling);
  }
}
data {
  int fault;
  vector[3] y;
}
parameters {
  real typical;
  real<lower=0> sigma;
}
model {
  sigma ~ exponential(1);
  typical ~ normal(0, 200);
  if (fault == 1) typical ~ uniform(120, 220);
  if (fault == 2) y ~ lognormal(typical, sigma);
  for (i in 1 : 3) {
    if (fault == 3) y[i] ~ lognormal(typical, sigma);
  }
  if (fault == 4) target += log(-sigma);
  if (fault == 5) y ~ normal(hypot(0 * typical, 0), sigma);
  if (fault == 6) y ~ normal(0, typical - 5);
  if (fault == 7) add_lp(y[3], inv_logit(typical));
}
