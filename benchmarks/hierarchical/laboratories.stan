// Repeated assays, with centred Student-t biases of the laboratories.
data {
  int<lower=1> N;
  int<lower=1> L;
  array[N] int<lower=1, upper=L> lab;
  vector[N] reading;
}
parameters {
  real truth;
  vector[L] bias;
  real<lower=0> tau;
  real<lower=0> sigma;
}
model {
  truth ~ normal(10, 10);
  tau ~ normal(0, 2);
  sigma ~ normal(0, 2);
  bias ~ student_t(4, 0, tau);
  reading ~ normal(truth + bias[lab], sigma);
}
