// Group effects that are centred, non-centred, bounded and correlated, and one for each row.
data {
  int N, J, M;
  array[N] int<lower=1, upper=J> group;
  vector[J] u;
  vector[N] y;
  vector[M] estimate, se;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] centred, z;
  vector<lower=0>[J] positive;
  array[J] vector[2] pair;
  vector[M] theta;
}
transformed parameters {
  vector[J] scaled = tau * z;
}
model {
  mu ~ normal(0, 2);
  tau ~ lognormal(0, 0.2);
  centred ~ normal(mu + 2 * u, 1.5);
  z ~ std_normal();
  positive ~ normal(-1, 1);
  pair ~ multi_normal([0, 0]', [[1, 0.5], [0.5, 1]]);
  for (n in 1 : N) {
    int j = group[n];
    y[n] ~ normal(centred[j] + scaled[j] + positive[j] + sum(pair[j]), 2);
  }
  theta ~ normal(0, 3);
  estimate ~ normal(theta, se);
}
