// A poll with non-centred effects of age, income and district.
data {
  int<lower=0> N;
  int<lower=1> A;
  int<lower=1> I;
  int<lower=1> D;
  array[N] int<lower=1, upper=A> age;
  array[N] int<lower=1, upper=I> income;
  array[N] int<lower=1, upper=D> district;
  vector[N] female;
  vector[D] last_share;
  array[N] int<lower=0, upper=1> vote;
}
parameters {
  real b0;
  real b_female;
  real b_share;
  vector[A] z_age;
  vector[I] z_income;
  vector[D] z_district;
  vector<lower=0>[3] s;
}
transformed parameters {
  vector[A] a_age = s[1] * z_age;
  vector[I] a_income = s[2] * z_income;
  vector[D] a_district = b_share * last_share + s[3] * z_district;
}
model {
  vector[N] eta;
  for (n in 1:N) {
    eta[n] = b0 + b_female * female[n] + a_age[age[n]] + a_income[income[n]]
             + a_district[district[n]];
  }
  b0 ~ normal(0, 5);
  b_female ~ normal(0, 2);
  b_share ~ normal(0, 5);
  s ~ normal(0, 1);
  z_age ~ normal(0, 1);
  z_income ~ normal(0, 1);
  z_district ~ normal(0, 1);
  vote ~ bernoulli_logit(eta);
}
