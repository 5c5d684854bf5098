/* An adaptive filter: a dot product, then an update of the weights. */
#include "../harness.h"

MEASURED void lms(const float *restrict x, const float *restrict wanted, float *restrict w, int n, int taps) {
  for (int i = 0; i < n; i++) {
    float y = 0;
    for (int k = 0; k < taps; k++) y += w[k] * x[i + k];
    float step = 0.001f * (wanted[i] - y);
    for (int k = 0; k < taps; k++) w[k] += step * x[i + k];
  }
}

int main(void) {
  static float x[300], wanted[200], w[64];
  RANDOMIZE(x, 256, 0.01f);
  RANDOMIZE(wanted, 256, 0.01f);
  lms(x, wanted, w, opaque(200), opaque(64));
  return PRINT(w);
}
