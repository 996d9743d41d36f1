// Pupils in classes in schools, centred at both levels.
data {
  int<lower=1> N;
  int<lower=1> C;
  int<lower=1> S;
  array[N] int<lower=1, upper=C> classroom;
  array[C] int<lower=1, upper=S> school;
  vector[N] age;
  vector[N] score;
}
parameters {
  real mu;
  real slope;
  vector[C] class_mean;
  vector[S] school_mean;
  real<lower=0> sd_class;
  real<lower=0> sd_school;
  real<lower=0> sigma;
}
model {
  target += normal_lpdf(mu | 0, 50) + normal_lpdf(slope | 0, 10);
  target += exponential_lpdf([sd_class, sd_school, sigma] | 0.1);
  target += normal_lpdf(school_mean | mu, sd_school);
  target += normal_lpdf(class_mean | school_mean[school], sd_class);
  for (n in 1:N) {
    target += normal_lpdf(score[n] | class_mean[classroom[n]] + slope * age[n], sigma);
  }
}
