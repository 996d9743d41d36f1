// A healthy logistic regression with M rows of generated quantities, beside J spare parameters.
// The first of those has two modes, `gap` apart: 0 is healthy, 5 mixes slowly, 12 not at all.
data {
  int N, K, M, J;
  matrix[N, K] X;
  array[N] int y;
  matrix[M, K] rows;
  real gap;
}
parameters {
  real a;
  vector[K] b;
  vector[J] z;
}
model {
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  y ~ bernoulli_logit_glm(X, a, b);
  target += log_sum_exp(normal_lpdf(z[1] | -gap / 2, 1), normal_lpdf(z[1] | gap / 2, 1));
  tail(z, J - 1) ~ std_normal();
}
generated quantities {
  vector[M] p = inv_logit(a + rows * b);
  array[M] int rare = bernoulli_rng(p / 500);
  array[M] int likely;
  for (m in 1 : M) likely[m] = p[m] > 0.5;
  p[M] = z[1];
  matrix[3, 3] correlations = lkj_corr_rng(3, 2);
  real nothing = sum(b - mean(b));
}
