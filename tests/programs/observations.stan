// Many ways to write a likelihood. Each outcome has a size of its own, so none is joined to another.
functions {
  real wedge_lpdf(real y, real rate) {
    return log(rate) - rate * y;
  }
  real wedge_rng(real rate) {
    return exponential_rng(rate);
  }
  real bare_lpdf(real y, real rate) {
    return log(rate) - rate * y;
  }
  real part_lpmf(array[] int slice, int start, int end, vector x, real b) {
    return bernoulli_logit_lupmf(slice | b * x[start : end]);
  }
}
data {
  int A, B, C, D, E, F, G, H, I, K, L, M, O, P, Q, R, S, V, W, lost;
  vector[A] cut;
  vector[B] time;
  array[B] int is_censored;
  vector[C] mixed;
  array[D] int inflated;
  array[E] int hurdled;
  vector[F] income;
  matrix[G, 2] X;
  array[G] int counted;
  array[H] vector[2] paired;
  vector[I] joint;
  vector[K] series;
  vector[L] own;
  vector[M] undrawn;
  array[O] int sliced;
  vector[O] dose;
  array[P] int tallied, times;
  vector[Q] seen;
  vector[R] far;
  vector[S] residual;
  vector[V] shaken;
  array[W] int weighed;
  vector[W] weight;
}
transformed data {
  real jitter = normal_rng(0, 1);
  vector[F] scaled = (log(income) - mean(log(income))) / 2;
  matrix[I, I] covariance = add_diag(rep_matrix(0.6, I, I), 0.4);
}
parameters {
  real m, b, gap;
  real<lower=0> rate;
  real<lower=0, upper=1> p;
}
model {
  vector[Q + 1] completed = append_row(seen, [gap]');
  m ~ normal(0, 0.1);
  b ~ normal(0.5, 0.1);
  rate ~ normal(1.5, 0.1) T[0, ];
  p ~ beta(30, 70);
  cut ~ normal(m, 1) T[0.5, ];
  for (n in 1 : B) {
    if (is_censored[n]) {
      target += gumbel_lccdf(time[n] | m, rate);
    } else {
      time[n] ~ gumbel(m, rate);
    }
  }
  for (value in mixed) {
    target += log_mix(p, normal_lpdf(value | m - 3, 1), normal_lpdf(value | 3, rate));
  }
  for (n in 1 : D) {
    if (inflated[n] == 0) {
      target += log_sum_exp(log(p), log1m(p) + poisson_lpmf(0 | rate));
    } else {
      target += log1m(p) + poisson_lpmf(inflated[n] | rate);
    }
  }
  for (n in 1 : E) {
    (hurdled[n] == 0) ~ bernoulli(p);
    if (hurdled[n] > 0) {
      hurdled[n] ~ poisson(rate) T[1, ];
    }
  }
  scaled ~ student_t(5, m, 1);
  counted ~ poisson_log_glm(X, m, [b, -b]');
  paired ~ multi_normal([m, b]', [[1, 0.5], [0.5, 1]]);
  joint ~ multi_normal(rep_vector(m, I), covariance);
  series[2 : K] ~ normal(b * series[1 : K - 1], 1);
  for (n in 1 : L) {
    own[n] ~ wedge(rate);
  }
  for (n in 1 : M) {
    target += bare_lpdf(undrawn[n] | rate);
  }
  target += reduce_sum(part_lupmf, sliced, 1, dose, b);
  for (n in 1 : P) {
    target += times[n] * poisson_lpmf(tallied[n] | rate);
  }
  completed ~ logistic(m, 1);
  target += lost * logistic_lccdf(2 | m, 1);
  target += lognormal_lccdf(far | m, 1);
  residual - m ~ double_exponential(0, 1);
  shaken ~ normal(m + jitter, 1);
  for (n in 1 : W) {
    target += weight[n] * bernoulli_lpmf(weighed[n] | p);
  }
}
generated quantities {
  real shown = jitter;
}
