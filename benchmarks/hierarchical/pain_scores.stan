// Ordered scores with non-centred effects of patients in centres.
data {
  int<lower=1> N;
  int<lower=1> P;
  int<lower=1> C;
  array[N] int<lower=1, upper=P> patient;
  array[P] int<lower=1, upper=C> centre;
  vector[N] week;
  array[N] int<lower=1, upper=4> pain;
}
parameters {
  ordered[3] cuts;
  real beta;
  vector[P] z_patient;
  vector[C] z_centre;
  real<lower=0> sd_patient;
  real<lower=0> sd_centre;
}
model {
  vector[P] level = sd_centre * z_centre[centre] + sd_patient * z_patient;
  cuts ~ normal(0, 5);
  beta ~ normal(0, 1);
  sd_patient ~ exponential(1);
  sd_centre ~ exponential(1);
  z_patient ~ std_normal();
  z_centre ~ std_normal();
  pain ~ ordered_logistic(level[patient] + beta * week, cuts);
}
