// Correlated effects of subjects by a Cholesky factor, crossed with items.
data {
  int<lower=1> N;
  int<lower=1> S;
  int<lower=1> I;
  array[N] int<lower=1, upper=S> subject;
  array[N] int<lower=1, upper=I> item;
  array[N] real primed;
  array[N] real<lower=0> rt;
}
parameters {
  vector[2] beta;
  vector<lower=0>[2] sd_subject;
  cholesky_factor_corr[2] L;
  matrix[2, S] z_subject;
  real<lower=0> sd_item;
  vector[I] z_item;
  real<lower=0> sigma;
}
model {
  matrix[S, 2] u = (diag_pre_multiply(sd_subject, L) * z_subject)';
  vector[I] w = sd_item * z_item;
  beta ~ normal(0, 10);
  sd_subject ~ normal(0, 1);
  sd_item ~ normal(0, 1);
  sigma ~ normal(0, 1);
  L ~ lkj_corr_cholesky(2);
  to_vector(z_subject) ~ std_normal();
  z_item ~ std_normal();
  for (n in 1:N) {
    real mu = beta[1] + u[subject[n], 1] + w[item[n]] + (beta[2] + u[subject[n], 2]) * primed[n];
    rt[n] ~ lognormal(mu, sigma);
  }
}
