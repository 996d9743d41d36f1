// Arrays of tuples in every form, and names that a saved fit's own could collide with.
data {
  int chain, sample;
  array[2, 3] tuple(real, array[2] int) grid;
  array[2] tuple(array[2, 2] tuple(complex, vector[0]), complex_matrix[2, 3]) deep;
  array[0] tuple(real, vector[2]) none;
  array[1] tuple(real, real) one;
  complex_vector[2] turns;
  matrix[2, 2] x, x__0;
  vector[0] empty;
}
parameters {
  array[2, 3] tuple(real<lower=0>, vector[0], vector[2]) p;
  tuple(real, array[2] tuple(complex, complex_vector[2])) q;
}
model {
  for (i in 1 : 2) {
    // Each entry has a mode at its own place, and another at every other whole number.
    for (j in 1 : 3) {
      row_vector[3] distance = [p[i, j].1, p[i, j].3[1], p[i, j].3[2]];
      target += -50 * (1 - cos(2 * pi() * distance));
    }
    complex_row_vector[3] z = [q.2[i].1, q.2[i].2[1], q.2[i].2[2]];
    target += -50 * (2 - cos(2 * pi() * get_real(z)) - cos(2 * pi() * get_imag(z)));
  }
  q.1 ~ std_normal();
}
generated quantities {
  array[2, 3] tuple(real, array[2] int) grid_copy = grid;
  array[2] tuple(array[2, 2] tuple(complex, vector[0]), complex_matrix[2, 3]) deep_copy = deep;
  complex_vector[2] turns_copy = turns;
  matrix[2, 2] x_copy = x;
  real log_lik = p[2, 1].3[2] + get_imag(q.2[2].2[1]);
  real draw = 1, draw_ = 2, chain_ = 3, x_copy_dim_0 = 4;
  vector[chain] by_chain = rep_vector(5, chain);
  matrix[sample, sample] by_sample = rep_matrix(6, sample, sample);
}
