// Group effects that are rewritten, in posteriors that a rewrite could make look clean.
data {
  int kind, J;
  vector[J] y;
}
parameters {
  real<lower=0> s;
  vector[J] x;
}
model {
  x ~ normal(0, s);
  y ~ normal(kind == 1 ? square(x) : x, kind == 1 ? 0.2 : 1);
  if (kind == 1) {  // two modes
    s ~ lognormal(0, 0.2);
  } else if (kind == 2) {  // a funnel
    s ~ std_normal();
  } else if (kind == 3) {  // improper at 0; with no prior at all and one group, at infinity
    target += -log(s);
  }
}
