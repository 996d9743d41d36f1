// A Rasch model, non-centred.
data {
  int<lower=1> P;
  int<lower=1> Q;
  array[P, Q] int<lower=0, upper=1> correct;
}
parameters {
  real mean_ability;
  vector[P] z_person;
  vector[Q] z_question;
  real<lower=0> sd_person;
  real<lower=0> sd_question;
}
transformed parameters {
  vector[Q] difficulty = sd_question * z_question;
}
model {
  mean_ability ~ normal(0, 3);
  sd_person ~ lognormal(0, 1);
  sd_question ~ lognormal(0, 1);
  z_person ~ std_normal();
  z_question ~ std_normal();
  for (p in 1:P) {
    for (q in 1:Q) {
      correct[p, q] ~ bernoulli_logit(mean_ability + sd_person * z_person[p] - difficulty[q]);
    }
  }
}
