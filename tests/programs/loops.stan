// Loops that can be vectorised, and their traps.
data {
  int N, K, M;
  vector[N] y;
  array[N] int count, seen;
  matrix[N, K] X;
  array[M] real never;
}
parameters {
  vector[8] b;
  vector[K] beta;
}
transformed parameters {
  vector[N] fitted;
  vector[N] walk;
  vector[N] rate;
  for (n in 1 : N) {
    rate[n] = exp(b[seen[n] + 1] * y[n] / 2);
  }
  for (n in 1 : N) {
    fitted[n] = b[1] * (count[n] / 2);
  }
  walk[1] = b[2];
  for (n in 2 : N) {
    walk[n] = 0.5 * walk[n - 1] + b[2];
  }
}
model {
  b ~ std_normal();
  beta ~ std_normal();
  y ~ normal(fitted, 1);
  for (n in 2 : N) {
    real half = count[n];
    if (seen[n]) {
      y[n] ~ normal(b[3] * y[n - 1] + b[4] * (half / 2), 1);
    } else {
      target += normal_lccdf(y[n] | b[5], 3);
    }
  }
  for (m in 1 : M) {
    never[m] ~ normal(b[6] * m, 1);
  }
  for (n in 1 : N) {
    if (b[7] > 5) {
      y[n] ~ normal(b[7], 1);
    }
  }
  count ~ binomial(rep_array(9, N), inv_logit(b[8] + X * beta));
}
