/* The autocorrelation of speech, at a few lags. */
#include "../harness.h"

MEASURED void correlate(const int16_t *restrict x, int64_t *restrict out, int n, int lags) {
  for (int lag = 0; lag < lags; lag++) {
    int64_t sum = 0;
    for (int i = lag; i < n; i++) sum += x[i] * x[i - lag];
    out[lag] = sum;
  }
}

int main(void) {
  static int16_t x[480];
  static int64_t out[17];
  RANDOMIZE(x, 16384, 1);
  for (int i = 0; i < 4; i++) correlate(x, out, opaque(480), opaque(17));
  return PRINT(out);
}
