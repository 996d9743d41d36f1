// Marks of a few judges for a few wines, crossed and non-centred.
data {
  int<lower=1> N;
  int<lower=1> J;
  int<lower=1> W;
  array[N] int<lower=1, upper=J> judge;
  array[N] int<lower=1, upper=W> wine;
  vector[N] mark;
}
parameters {
  real mu;
  vector[J] z_judge;
  vector[W] z_wine;
  real<lower=0> sd_judge;
  real<lower=0> sd_wine;
  real<lower=0> sigma;
}
model {
  mu ~ normal(12, 5);
  z_judge ~ std_normal();
  z_wine ~ std_normal();
  sd_judge ~ student_t(3, 0, 2.5);
  sd_wine ~ student_t(3, 0, 2.5);
  sigma ~ student_t(3, 0, 2.5);
  mark ~ normal(mu + sd_judge * z_judge[judge] + sd_wine * z_wine[wine], sigma);
}
