// Each input enters in another way. Only `dist` and `spread` keep the rows apart.
functions {
  vector ranks(vector v) {
    vector[rows(v)] found;
    for (i in 1 : rows(v)) found[i] = rank(v, i);
    return found;
  }
}
data {
  int N, A, B, C, D, E, G, M_new;
  vector[N] dist, spread;
  vector[A] year;
  vector[B] summed;
  vector[C] ranked;
  matrix[D, 2] X;
  vector[E] hidden;
  array[G] real site;
  vector[M_new] centred_new;
}
transformed data {
  real jitter = normal_rng(0, 1);
  vector[N] d = dist / 100;
  real total = 0;
  for (i in 1 : B) total += summed[i];
  matrix[D, 2] Q = qr_thin_Q(X);
  vector[E] scaled = (hidden - min(hidden)) / (max(hidden) - min(hidden));
}
parameters {
  real a, b;
  vector[G] eta;
}
transformed parameters {
  vector[G] f = cholesky_decompose(add_diag(gp_exp_quad_cov(site, 1, 1), 1e-6)) * eta;
}
model {
  a ~ normal(100, sd(spread));
  b ~ normal(2, 0.1);
  eta ~ std_normal();
  target += 0 * (sum(d) + sum(year) + total + sum(ranked) + sum(Q) + sum(scaled));
}
generated quantities {
  vector[N] level = a + b * d + jitter;
  array[N] int count = poisson_rng(exp(b * d));
  array[N] real noise = normal_rng(rep_vector(0, N), 1);
  vector[A] since_first = a + b * (year - year[1]);
  vector[B] about_mean = a + b * (summed - total / B);
  vector[C] by_rank = b * ranks(ranked);
  vector[D] by_factor = Q * [a, b]';
  array[E] int only_random = bernoulli_logit_rng(0.01 * b * scaled);
  vector[G] rate = exp(f);
  vector[M_new] recentred = b * (centred_new - mean(centred_new));
}
