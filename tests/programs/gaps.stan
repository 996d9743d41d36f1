// Binary answers on a grid, some missing and some pure guesses. `form` chooses a form of log_lik.
data {
  int form;
  int P, T;
  matrix[P, T] y;  // NaN where it is missing
  vector[T] x;     // at 0 the answer is a guess
}
transformed data {
  int rows = form == 0 ? P : 1;
  int columns = form == 0 ? T : form == 1 ? 1 : P * T;
}
parameters {
  real b;
}
transformed parameters {
  real lprior = normal_lpdf(b | 0, 1);
}
model {
  target += lprior;
  for (p in 1 : P) {
    for (t in 1 : T) {
      if (!is_nan(y[p, t])) target += bernoulli_logit_lpmf(y[p, t] > 0 | b * x[t]);
    }
  }
}
generated quantities {
  array[P, T] int y_rep;
  matrix[rows, columns] log_lik;
  {
    matrix[P, T] each;
    real joint = 0;
    for (p in 1 : P) {
      y_rep[p] = bernoulli_logit_rng(b * x);
      for (t in 1 : T) {
        if (!is_nan(y[p, t])) {
          each[p, t] = bernoulli_logit_lpmf(y[p, t] > 0 | b * x[t]);
          joint += each[p, t];
        }
      }
    }
    if (form == 0) log_lik = each;
    else if (form == 3) log_lik[1] = to_row_vector(each);
    else log_lik = rep_matrix(joint, rows, columns);
  }
}
