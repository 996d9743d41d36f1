// These functions take the sampler's raw values to standard effects r, and those to the effects.
// They work on single numbers, as each kind of vector operation adds seconds to the compile.

// The free parameters, then r for each effect that has a stage, then the log Jacobian.
// `given` holds the likelihood's weight, the bounded shared parameters and each effect's unit.
// Groups of one kind have the same precision, and `tallies` counts them.
vector bk_standardised(vector raw, vector given, data array[] int counts, data array[,] int stages,
                       data array[] int followed, data matrix mixing, data matrix widening,
                       data array[] int few, data matrix dense,
                       data array[] int starts, data array[] int columns, data vector coefficients,
                       data array[] int kinds, data vector tallies, data vector precisions,
                       data vector levers, data vector levels) {
  int last = rows(raw) + 1;
  vector[last] r;
  vector[counts[3]] known;
  for (i in 1 : last - 1) {
    r[i] = raw[i];
  }
  r[last] = 0;
  // The mean of a few groups is the less certain, the wider their spread.
  vector[rows(mixing)] widened;
  for (a in 1 : rows(mixing)) {
    int i = followed[a + 1] - 1;
    real variance = widening[a, 3];
    for (f in 1 : size(few)) {
      variance = fma(widening[a, 3 + f], square(given[few[f]]), variance);
    }
    real factor = inv_sqrt(widening[a, 2] + inv(variance));
    r[last] += log(factor);
    widened[a] = factor * raw[i];
    r[i] = widening[a, 1];
    for (b in 1 : a) {
      r[i] = fma(mixing[a, b], widened[b], r[i]);
    }
  }
  known[1] = 1;
  for (i in 1 : counts[1] + counts[2]) {
    known[1 + i] = i <= counts[1] ? r[i] : given[1 + i - counts[1]];
  }
  vector[size(followed)] shared;
  for (a in 1 : size(followed)) {
    shared[a] = known[followed[a]];
  }
  vector[last - 1] pull = dense * shared;
  for (s in 1 : size(stages)) {
    int at = stages[s, 1];
    int n = stages[s, 2];
    int width = stages[s, 3];
    int unit_at = stages[s, 4];
    int units = stages[s, 5];
    int kind_at = stages[s, 6];
    int kind_count = stages[s, 7];
    int precision_at = stages[s, 8];
    int place = stages[s, 9];
    for (i in at + 1 : at + n) {
      for (term in starts[i] : starts[i + 1] - 1) {
        pull[i] = fma(coefficients[term], known[columns[term]], pull[i]);
      }
    }
    if (width == 1) {
      vector[kind_count] sds;
      vector[kind_count] gains;
      vector[kind_count] linear;
      for (k in 1 : kind_count) {
        real unit = given[unit_at + min(k, units)];
        linear[k] = k > units ? linear[1] : unit * given[1];
        real variance = inv(fma(unit * linear[k], precisions[precision_at + k], 1));
        sds[k] = sqrt(variance);
        gains[k] = linear[k] * variance;
        r[last] = fma(tallies[kind_at + k], log(sds[k]), r[last]);
      }
      // Along the levers, later effects can stand in for these, so the likelihood is weaker there.
      if (stages[s, 10]) {
        vector[kind_count] along;
        vector[kind_count] both;
        for (k in 1 : kind_count) {
          along[k] = linear[k] * sds[k];
          both[k] = linear[k] * gains[k];
        }
        real squares = 0;
        real by_raw = 0;
        real by_pull = 0;
        for (i in at + 1 : at + n) {
          squares = fma(square(levers[i]), both[kinds[i]], squares);
          by_raw = fma(levers[i] * along[kinds[i]], raw[i], by_raw);
          by_pull = fma(levers[i] * both[kinds[i]], pull[i], by_pull);
        }
        real rest = sqrt(1 - squares / given[1]);
        real stretch = (by_raw / (1 + rest) + by_pull / rest) / (rest * given[1]);
        for (i in at + 1 : at + n) {
          pull[i] = fma(levers[i], stretch, pull[i]);
        }
        r[last] -= log(rest);
      }
      for (i in at + 1 : at + n) {
        r[i] = fma(sds[kinds[i]], raw[i], gains[kinds[i]] * pull[i]);
      }
    }
    // CORRELATED
    // What later stages may follow: the deviations, and then their levels.
    for (k in 1 : (place ? width : 0)) {
      real level = 0;
      for (group in 1 : n %/% width) {
        int i = (group - 1) * width;
        int first = unit_at + (width == 1 ? min(group, units) : k);
        real deviation = given[first] * r[at + i + 1];
        for (l in 2 : width) {
          deviation = fma(given[first + (l - 1) * width], r[at + i + l], deviation);
        }
        known[place + i + k] = deviation;
        level = fma(levels[at + i + k], deviation, level);
      }
      known[place + n + k] = level;
    }
  }
  return r;
}
// location + scale * r, for the n entries after `at`. The scale has `units` entries, or none for 1.
vector bk_scaled(vector r, int at, int n, vector location, vector given, int unit_at, int units) {
  int locations = rows(location);
  vector[n] effects;
  for (i in 1 : n) {
    effects[i] = r[at + i];
    if (units) {
      effects[i] = fma(given[unit_at + min(i, units)], effects[i], location[min(i, locations)]);
    } else {
      effects[i] += location[min(i, locations)];
    }
  }
  return effects;
}
// Its inverse, in place, for an effect that is sampled as written.
vector bk_unscaled(vector r, int at, int n, vector location, vector given, int unit_at, int units) {
  int locations = rows(location);
  vector[rows(r)] standard = r;
  for (i in 1 : n) {
    standard[at + i] -= location[min(i, locations)];
    if (units) {
      standard[at + i] /= given[unit_at + min(i, units)];
    }
  }
  return standard;
}
// The sum of the logs of `count` scales, each `step` after the last. The prior as written rejects
// a scale that is not positive, and so keeps the draws away from it.
real bk_log_scales(vector given, int unit_at, int count, int step) {
  real total = 0;
  for (i in 1 : count) {
    real scale = given[unit_at + 1 + (i - 1) * step];
    if (!(scale > 0)) {
      reject("The scale of a group effect is ", scale, ", but must be positive.");
    }
    total += log(scale);
  }
  return total;
}
real bk_sum_of_squares(vector r, int at, int n) {
  vector[n] part;
  for (i in 1 : n) {
    part[i] = r[at + i];
  }
  return dot_self(part);
}
