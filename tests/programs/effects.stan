// Group effects in many of the ways that people write them, each with an outcome of its own.
data {
  int N, A, B;
  array[N] int<lower=1, upper=A> a;
  array[N] int<lower=1, upper=B> b;
  array[B] int<lower=1, upper=A> parent;
  vector[N] x;
  vector[B] u;
  matrix[N, 4] y;
}
parameters {
  vector[4] m;
  real<lower=-5, upper=5> slope;
  vector<lower=0>[6] s;
  vector[A] upper_level;
  vector[B] nested;
  vector<multiplier=s[3]>[A] crossed;
  vector[B] heavy;
  array[B] vector[2] pairs;
  cholesky_factor_corr[2] L;
  vector<lower=0>[A] positive;
  matrix[A, 2] cells;
}
model {
  vector[B] expected = upper_level[parent] + slope * u;
  m ~ std_normal();
  s ~ lognormal(0, 0.3);
  L ~ lkj_corr_cholesky(4);
  target += normal_lpdf(upper_level | m[1], s[1]);
  nested ~ normal(expected, s[2]);
  y[ : , 1] ~ normal(nested[b], 1);
  crossed ~ normal(0, s[3]);
  heavy ~ student_t(8, 0, s[4]);
  y[ : , 2] ~ normal(m[2] + crossed[a] + heavy[b], 1);
  for (j in 1 : B) {
    pairs[j] ~ multi_normal_cholesky(m[3 : 4], s[5] * L);
  }
  positive ~ lognormal(0, s[6]);
  for (i in 1 : A) {
    for (k in 1 : 2) {
      cells[i, k] ~ normal(k * m[1], s[6] / k);
    }
  }
  for (n in 1 : N) {
    y[n, 3] ~ normal(pairs[b[n], 1] + pairs[b[n], 2] * x[n], 1);
    y[n, 4] ~ normal(log(positive[a[n]]) + cells[a[n], 1 + n % 2], 1);
  }
}
