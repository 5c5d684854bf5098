/* A three-stage lattice filter in Q15. */
#include "../harness.h"

MEASURED void lattice(const int16_t *restrict in, int16_t *restrict out, const int16_t *restrict k, int n) {
  int32_t g0 = 0, g1 = 0, g2 = 0;
  for (int i = 0; i < n; i++) {
    int32_t f0 = in[i];
    int32_t f1 = f0 + (k[0] * g0 >> 15), next1 = g0 + (k[0] * f0 >> 15);
    int32_t f2 = f1 + (k[1] * g1 >> 15), next2 = g1 + (k[1] * f1 >> 15);
    out[i] = f2 + (k[2] * g2 >> 15);
    g0 = f0, g1 = next1, g2 = next2;
  }
}

int main(void) {
  static int16_t in[512], out[512], k[3] = {9000, -7000, 3000};
  RANDOMIZE(in, 4096, 1);
  for (int i = 0; i < 20; i++) lattice(in, out, k, opaque(512));
  return PRINT(out);
}
