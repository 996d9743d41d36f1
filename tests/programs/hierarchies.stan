// Hierarchies whose scales have exact answers, beside statements that a rewrite could get wrong.
data {
  int J;
  vector[J] y, se;
  array[J] int k, n;
  int is_squared;  // 1 gives `root` two modes
}
parameters {
  real mu;
  real<lower=0> tau;
  array[J] real theta;
  real<lower=0> omega;
  vector[J] z;
  real<lower=0> tiny;
  vector[3] unseen;
  real signed;
  vector[2] scaled;
  real a;
  vector[1] root;
  real<lower=0> spread;
}
transformed parameters {
  real<lower=0> kept = a;
  vector[J] residual = y - to_vector(theta);
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 2);
  for (j in 1 : J) {
    theta[j] ~ normal(mu, tau);
    y[j] ~ normal(theta[j], se[j]);
  }
  omega ~ exponential(1);
  z ~ std_normal();
  k ~ binomial_logit(n, omega * z);
  tiny ~ gamma(0.1, 0.1);
  unseen ~ normal(100, tiny);
  signed ~ normal(3, 1);  // only the next line keeps it positive
  scaled ~ normal(0, signed);
  a ~ normal(3, 1);
  spread ~ lognormal(0, 0.2);
  root ~ normal(0, spread);
  target += normal_lpdf(2 | is_squared ? square(root[1]) : root[1], 0.2);
}
generated quantities {
  real first = theta[1] - mu;
}
