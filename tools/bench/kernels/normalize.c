/* Reciprocal square roots, by two steps of Newton's method. */
#include "../harness.h"

MEASURED void normalize(const float *restrict in, float *restrict out, int n) {
  for (int i = 0; i < n; i++) {
    union { float real; int32_t bits; } y = {in[i] * in[i] + 1};
    float half = 0.5f * y.real;
    y.bits = 0x5f3759df - (y.bits >> 1);
    y.real *= 1.5f - half * y.real * y.real;
    out[i] = in[i] * y.real * (1.5f - half * y.real * y.real);
  }
}

int main(void) {
  static float in[512], out[512];
  RANDOMIZE(in, 1024, 0.01f);
  for (int i = 0; i < 20; i++) normalize(in, out, opaque(512));
  return PRINT(out);
}
