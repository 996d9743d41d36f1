// Posteriors that a short warm-up could get wrong, chosen by `kind`.
data {
  int kind;
}
parameters {
  vector[kind == 2 ? 9 : kind == 9 ? 40 : 3] x;
  real<lower=0> s;
}
model {
  if (kind == 1) {  // two modes, far apart
    target += log_mix(0.5, normal_lpdf(x[1] | -5, 0.5), normal_lpdf(x[1] | 5, 0.5));
    x[2 : ] ~ std_normal();
    s ~ lognormal(0, 1);
  } else if (kind == 2) {  // a centered funnel
    s ~ lognormal(0, 1.5);
    x ~ normal(0, s);
  } else if (kind == 3) {  // heavy tails
    x ~ student_t(3, 0, 1);
    s ~ cauchy(0, 1);
  } else if (kind == 4) {  // a mode on the boundary
    x ~ std_normal();
    s ~ exponential(1);
  } else if (kind == 5) {  // no mode: the density grows without limit at 0
    x ~ std_normal();
    s ~ gamma(0.5, 1);
  } else if (kind == 6) {  // extreme scales
    x ~ normal([1e-4, 5, 1e6], [1e-6, 1, 1e4]);
    s ~ lognormal(0, 1);
  } else if (kind == 7) {  // no proper posterior
    x[2 : ] ~ std_normal();
    s ~ lognormal(0, 1);
  } else if (kind == 8) {  // a narrow ridge
    x ~ multi_normal([50, -20, 0]', [[1, 0.9999, 0], [0.9999, 1, 0], [0, 0, 1]]);
    s ~ lognormal(0, 1);
  } else if (kind == 9) {  // many centered groups, whose weak data leave the funnel's neck open
    s ~ std_normal();
    x ~ normal(0, s);
    linspaced_vector(40, -2.3, 2.3) ~ normal(x, 1);
  } else if (kind == 10) {  // a chain that starts at x[1] = 1e7 fails on its first step
    if (x[1] > 1e6 && x[1] != 1e7) fatal_error("x is far out");
    x ~ std_normal();
    s ~ lognormal(0, 1);
  } else if (kind == 11) {  // a recursion that overflows, as an ARMA's does, if |x[1]| > 1.5
    real error = 1;
    for (t in 1 : 600) error *= x[1] / 1.5;
    x[1] ~ normal(0, 0.1);
    error ~ normal(0, s);
    x[2 : ] ~ std_normal();
    s ~ lognormal(0, 0.1);
  }
}
