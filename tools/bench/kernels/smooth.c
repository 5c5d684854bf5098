/* Three one-pole filters in a row, with a soft limiter. */
#include "../harness.h"

MEASURED void smooth(const float *restrict in, float *restrict out, float pole, int n) {
  float a = 0, b = 0, c = 0;
  for (int i = 0; i < n; i++) {
    a = in[i] + pole * a;
    b = a + pole * b;
    c = b + pole * c;
    out[i] = c * (1 - 0.001f * c * c) + in[i];
  }
}

int main(void) {
  static float in[512], out[512];
  RANDOMIZE(in, 256, 0.01f);
  for (int i = 0; i < 20; i++) smooth(in, out, opaque(3) * 0.1f, opaque(512));
  return PRINT(out);
}
