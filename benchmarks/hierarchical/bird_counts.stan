// Counts with crossed, centred effects of site and year.
data {
  int<lower=1> S;
  int<lower=1> Y;
  array[S, Y] int<lower=0> count;
  vector[Y] year;
}
parameters {
  real mu;
  real trend;
  vector[S] site;
  vector[Y] season;
  real<lower=0, upper=5> sd_site;
  real<lower=0, upper=5> sd_season;
}
model {
  mu ~ normal(0, 10);
  trend ~ normal(0, 10);
  site ~ normal(mu, sd_site);
  season ~ normal(0, sd_season);
  for (s in 1:S) {
    for (y in 1:Y) {
      count[s, y] ~ poisson(exp(site[s] + trend * year[y] + season[y]));
    }
  }
}
