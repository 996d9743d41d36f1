// The stage of groups that each have `width` correlated entries; it goes into standardise.stan.
// With the unit L, a group's r has the precision I + weight * L' * H * L = C * C', and is
// C' \ (raw + C \ (weight * L' * pull)).
if (width > 1) {
  matrix[width, width] linear;
  array[width * width] vector[width * width] pairs;
  for (a in 1 : width) {
    for (c in 1 : width) {
      linear[a, c] = given[1] * given[unit_at + (a - 1) * width + c];
      for (b in 1 : a) {
        for (d in 1 : width) {
          pairs[(b - 1) * width + a, (d - 1) * width + c]
              = linear[a, c] * given[unit_at + (b - 1) * width + d];
        }
      }
    }
  }
  array[kind_count] matrix[width, width] C;  // with the inverses on its diagonal
  for (k in 1 : kind_count) {
    for (a in 1 : width) {
      for (b in 1 : a) {
        real entry = a == b;
        for (pair in 1 : width * width) {
          entry = fma(pairs[(b - 1) * width + a, pair],
                      precisions[precision_at + (k - 1) * width * width + pair], entry);
        }
        for (c in 1 : b - 1) {
          entry -= C[k, a, c] * C[k, b, c];
        }
        C[k, a, b] = b < a ? entry * C[k, b, b] : inv_sqrt(entry);
      }
      r[last] = fma(tallies[kind_at + k], log(C[k, a, a]), r[last]);
    }
  }
  vector[width] inner;
  for (group in 1 : n %/% width) {
    int i = at + (group - 1) * width;
    int k = kinds[i + 1];
    for (a in 1 : width) {
      real solved = linear[a, 1] * pull[i + 1];
      for (c in 2 : width) {
        solved = fma(linear[a, c], pull[i + c], solved);
      }
      for (b in 1 : a - 1) {
        solved -= C[k, a, b] * inner[b];
      }
      inner[a] = solved * C[k, a, a];
    }
    for (back in 1 : width) {
      int a = width + 1 - back;
      real solved = raw[i + a] + inner[a];
      for (b in a + 1 : width) {
        solved -= C[k, b, a] * r[i + b];
      }
      r[i + a] = solved * C[k, a, a];
    }
  }
}
