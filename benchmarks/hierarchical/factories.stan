// Many measurements in each of a few groups, non-centred all the same.
data {
  int<lower=1> N;
  int<lower=1> F;
  array[N] int<lower=1, upper=F> factory;
  vector[N] speed;
  vector[N] weight;
}
parameters {
  real mu;
  real beta;
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[F] z;
}
transformed parameters {
  vector[F] alpha = mu + tau * z;
}
model {
  mu ~ normal(0, 20);
  beta ~ normal(0, 5);
  tau ~ cauchy(0, 2.5);
  sigma ~ cauchy(0, 2.5);
  z ~ normal(0, 1);
  for (n in 1:N) {
    weight[n] ~ normal(alpha[factory[n]] + beta * speed[n], sigma);
  }
}
