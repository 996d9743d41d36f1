// What stanc's --O1, or a C++ compiler's -ffast-math, gets wrong.
functions {
  void add_lp(real y, real mu) {
    if (is_nan(y)) return;
    target += normal_lpdf(y | mu, 1);
  }
  int first_root_above(int limit) {
    int n = 0;
    while (n < 20) {
      n += 1;
      if (n * n > limit) return n;
    }
    return -1;
  }
  real censor(real x) {
    return x > 0 ? x : 0;
  }
}
data {
  array[6] real y;
}
transformed data {
  int unique = 12345;  // a test replaces it, to get a new build
}
parameters {
  real mu;
}
model {
  for (i in 1 : 6) add_lp(y[i], mu);
}
generated quantities {
  int root = first_root_above(50);
  real censored = censor(normal_rng(0, 1));
  matrix[2, 2] A = [[1, 2], [3, 4]], B = [[2, 3], [4, 5]];
  matrix[2, 2] product = A * log(B);
}
