// Scales each feature of a data set to mean 0 and variance 1, as is done before
// training a model. Samples are rows, so each feature takes three column walks.
#include "../support.h"

#include <math.h>

#ifdef SMALL
static const size_t n_samples = 64, n_features = 24, n_epochs = 90000;
#else
static const size_t n_samples = 20000, n_features = 200, n_epochs = 12;
#endif

void standardize(size_t n, size_t d, double X[restrict n][d],
                 double mean[restrict d], double scale[restrict d]) {
  // Hot nest
  for (size_t f = 0; f < d; f++) {
    mean[f] = 0;
    for (size_t s = 0; s < n; s++)
      mean[f] += X[s][f];
    mean[f] /= (double)n;

    scale[f] = 0;
    for (size_t s = 0; s < n; s++)
      scale[f] += (X[s][f] - mean[f]) * (X[s][f] - mean[f]);
    scale[f] = 1 / sqrt(scale[f] / (double)n);

    for (size_t s = 0; s < n; s++)
      X[s][f] = (X[s][f] - mean[f]) * scale[f];
  }
}

int main(int argc, char **argv) {
  double (*X)[n_features] = malloc(n_samples * sizeof *X);
  if (!X)
    abort();
  for (size_t s = 0; s < n_samples; s++)
    for (size_t f = 0; f < n_features; f++)
      X[s][f] = noise(s, f);

  double mean[n_features], scale[n_features];
  size_t epochs = rounds_to_run(argc, argv, (long)n_epochs);
  for (size_t epoch = 0; epoch < epochs; epoch++) {
    X[epoch % n_samples][epoch % n_features] += 1;
    standardize(n_samples, n_features, X, mean, scale);
  }

  uint64_t sum = checksum(0, X, n_samples * sizeof *X);
  sum = checksum(sum, mean, sizeof mean);
  print_checksum(checksum(sum, scale, sizeof scale));
  free(X);
}
