// An argument of a vectorised density, as n single values.
int bkc_count(real x) {
  return 1;
}
int bkc_count(vector x) {
  return rows(x);
}
int bkc_count(row_vector x) {
  return cols(x);
}
int bkc_count(array[] real x) {
  return size(x);
}
vector bkc_reals(real x, int n) {
  return rep_vector(x, n);
}
vector bkc_reals(vector x, int n) {
  return x;
}
vector bkc_reals(row_vector x, int n) {
  return x';
}
vector bkc_reals(array[] real x, int n) {
  return to_vector(x);
}
array[] int bkc_ints(int x, int n) {
  return rep_array(x, n);
}
array[] int bkc_ints(array[] int x, int n) {
  return x;
}
// A number that changes with each entry.
real bkc_digest(real x) {
  return asinh(x);
}
real bkc_digest(vector x) {
  return sum(asinh(x));
}
real bkc_digest(row_vector x) {
  return sum(asinh(x));
}
real bkc_digest(array[] real x) {
  return sum(asinh(x));
}
// The shadow of entries that hold no outcome.
real bkc_no_cells(real x) {
  return not_a_number();
}
vector bkc_no_cells(vector x) {
  return rep_vector(not_a_number(), rows(x));
}
row_vector bkc_no_cells(row_vector x) {
  return rep_row_vector(not_a_number(), cols(x));
}
matrix bkc_no_cells(matrix x) {
  return rep_matrix(not_a_number(), rows(x), cols(x));
}
array[] real bkc_no_cells(array[] real x) {
  return rep_array(not_a_number(), size(x));
}
array[,] real bkc_no_cells(array[,] real x) {
  return rep_array(not_a_number(), dims(x)[1], dims(x)[2]);
}
array[] vector bkc_no_cells(array[] vector x) {
  return rep_array(rep_vector(not_a_number(), dims(x)[2]), size(x));
}
real bkc_poisson_rng(real rate) {
  if (rate > 1e9) {
    return is_inf(rate) ? rate : round(rate + sqrt(rate) * std_normal_rng());
  }
  return rate > 0 ? poisson_rng(rate) : 0;
}
// The log probability that a standard normal lies between a and b.
real bkc_log_between(real a, real b) {
  real low = a > 0 ? -b : a;
  real high = a > 0 ? -a : b;
  real below = is_inf(high) ? 0 : std_normal_lcdf(high);
  return is_inf(low) ? below : log_diff_exp(below, std_normal_lcdf(low));
}
real bkc_normal_mean(real low, real high, real mu, real sigma) {
  real a = (low - mu) / sigma;
  real b = (high - mu) / sigma;
  real log_mass = bkc_log_between(a, b) + log(2 * pi()) / 2;
  return mu + sigma * (exp(-square(a) / 2 - log_mass) - exp(-square(b) / 2 - log_mass));
}
real bkc_lognormal_mean(real low, real high, real mu, real sigma) {
  real a = (log(fmax(low, 0)) - mu) / sigma;
  real b = (log(high) - mu) / sigma;
  return exp(mu + square(sigma) / 2 + bkc_log_between(a - sigma, b - sigma) - bkc_log_between(a, b));
}
// The m lowest values, in order. A first look at some of them spares sorting most of the rest.
vector bkc_lowest(vector values, int m) {
  int n = rows(values);
  int stride = n %/% 200;
  if (stride > 1 && 4 * m < n) {
    vector[200] some;
    for (i in 1 : 200) {
      some[i] = values[i * stride];
    }
    real cut = sort_asc(some)[(300 * m) %/% n + 6];
    vector[n] below;
    int found = 0;
    for (value in values) {
      if (value <= cut) {
        found += 1;
        below[found] = value;
      }
    }
    if (found >= m) {
      return head(sort_asc(head(below, found)), m);
    }
  }
  return head(sort_asc(values), m);
}
// For LOO: log sum exp(v), log sum exp(-v) with the m lowest raised to the m-th, and those m.
// For an interval: the mean, the sd, and the values m - 1 and m from each end.
vector bkc_figures(vector v, int kind, int m, int count) {
  if (kind == 0) {
    return v;
  }
  if (is_nan(sum(v))) {
    return rep_vector(not_a_number(), count);
  }
  vector[m] low = bkc_lowest(v, m);
  if (kind == 1) {
    return append_row([log_sum_exp(v), log_sum_exp(-fmax(v, low[m]))]', low);
  }
  vector[m] high = -bkc_lowest(-v, m);
  return [mean(v), sd(v), low[m - 1], low[m], high[m - 1], high[m]]';
}
