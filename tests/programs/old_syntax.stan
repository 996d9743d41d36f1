# Written for Stan before 2.33, with each form whose upgrade could change the meaning.
functions {
  real unit_normal_log(real y, real mu) {
    return normal_log(y, mu, 1);
  }
  real quantile(real[] v, real p) {
    return p * v[1];
  }
}
data {
  int<lower=0> N;
  real y[N];
  vector[N] offset;
  int count;
  real fault;
}
transformed data {
  int counts[1];
  counts[1] <- count;
  if (fault) reject("as asked");
}
parameters {
  real lower;
}
model {
  y[1] ~ unit_normal(lower + offset[1]);
  for (i in 2:N)
    increment_log_prob(unit_normal_log(y[i], lower + offset[i]) + 0 * quantile(y, 0.5));
}
generated quantities {
  vector[3] halves;
  vector[N] level;
  real score;
  real tail;
  halves[1] <- if_else(count < 0, 1, 2) / 2;
  halves[2] <- fabs(count) / 2;
  halves[3] <- sum(fabs(counts)) / 2;
  score <- poisson_log(2, 3);
  tail <- normal_ccdf_log(1, 0, 1);
  level <- lower + offset;
}
