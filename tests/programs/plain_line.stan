// A line with known noise, as a textbook has it: its posterior has a closed form.
data {
  int N;
  vector[N] x, y;
}
transformed data {
  real spread = sd(x);
  vector[N] z = (x - mean(x)) / spread;
}
parameters {
  real a, b;
}
model {
  a ~ normal(1, 3);
  b ~ normal(0, 2);
  y ~ normal(a + b * z, 0.5);
}
generated quantities {
  vector[N] slope_part = b * z;
}
