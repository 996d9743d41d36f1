// Never run. It is precompiled with Stan's headers, so that the C++ templates behind the
// commonest declarations and statements are instantiated once and not for every model.
data {
  int<lower=0> N;
  int<lower=1> K;
  real<lower=0> scale;
  vector[N] y;
  vector<lower=0>[N] weight;
  matrix[N, K] X;
  array[N] real x;
  array[N] int<lower=1, upper=K> group;
}
parameters {
  real a;
  real<lower=0> sigma;
  real<lower=0, upper=1> p;
  vector[K] vectorised;
  vector[K] looped;
  vector<lower=0>[K] tau;
  array[K] real listed;
}
transformed parameters {
  vector[N] mu;
  for (n in 1 : N) {
    mu[n] = a + looped[group[n]] * x[n] + listed[group[n]];
  }
}
model {
  a ~ normal(0, 1);
  sigma ~ normal(0, 2.5);
  sigma ~ cauchy(0, 2.5);
  sigma ~ exponential(1);
  p ~ beta(1, 1);
  vectorised ~ std_normal();
  vectorised ~ normal(0, 1);
  vectorised ~ normal(a, sigma);
  looped ~ normal(0, 1);
  looped ~ normal(a, sigma);
  tau ~ normal(0, 1);
  y ~ normal(mu, sigma);
  y ~ normal(a + X * vectorised, sigma);
  y ~ normal(a + vectorised[group] * sigma, sigma);
  for (n in 1 : N) {
    y[n] ~ normal(mu[n], sigma);
  }
  // What the rewrites use.
  target += fma(a, sigma, p) + fma(scale, a, p) + fma(a, scale, 1) + inv_sqrt(sigma) + inv(sigma);
  target += dot_self(vectorised) + inv_square(sigma);
  y ~ normal(vectorised[group] + looped[group] .* weight, sigma);
  y ~ normal_id_glm(X, vectorised[group], looped, sigma);
}
generated quantities {
  vector[N] log_lik, y_rep;
  for (n in 1 : N) {
    log_lik[n] = normal_lpdf(y[n] | mu[n], sigma);
    y_rep[n] = normal_rng(mu[n], sigma);
  }
}
