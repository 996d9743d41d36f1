// The likelihood of each bundled model that has its scores by hand, as a textbook writes it.
// Each name ends in its model's number in the test. It is only evaluated, so it has no priors.
data {
  int n_1, n_2, J_3, n_4, N_5, N_6, K_6, N_7, J_7, J_8, N_9, T_9;
  vector[n_1] y_1;
  vector[n_2] y_2;
  array[J_3] int n_3, k_3;
  vector[n_4] y_4, sigma_4;
  vector[N_5] x_5, y_5;
  real sigma_5, xbar_9;
  matrix[N_6, K_6] X_6;
  vector[N_6] y_6;
  vector[N_7] y_7;
  array[N_7] int group_7;
  array[J_8] int n_8, k_8;
  vector[T_9] x_9;
  matrix[N_9, T_9] y_9;
}
parameters {
  real rate_1, mean_time_2, theta_3, a_5, b_5, intercept_6, sigma_6, sigma_7;
  real shape1_8, shape2_8, sigma_y_9;
  vector[n_4] theta_4;
  vector[K_6] b_6;
  vector[J_7] theta_7;
  vector[N_9] alpha_9, beta_9;
}
model {
  y_1 ~ exponential(rate_1);
  y_2 ~ exponential(1 / mean_time_2);
  k_3 ~ binomial(n_3, theta_3);
  y_4 ~ normal(theta_4, sigma_4);
  y_5 ~ normal(a_5 * x_5 + b_5, sigma_5);
  y_6 ~ normal(intercept_6 + X_6 * b_6, sigma_6);
  y_7 ~ normal(theta_7[group_7], sigma_7);
  k_8 ~ beta_binomial(n_8, shape1_8, shape2_8);
  for (i in 1 : N_9) {
    for (t in 1 : T_9) {
      y_9[i, t] ~ normal(alpha_9[i] + beta_9[i] * (x_9[t] - xbar_9), sigma_y_9);
    }
  }
}
