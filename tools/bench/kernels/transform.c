/* Points in space, times a matrix. */
#include "../harness.h"

MEASURED void transform(const float *restrict m, const float *restrict in, float *restrict out, int n) {
  for (int i = 0; i < n; i++, in += 3, out += 3)
    for (int row = 0; row < 3; row++)
      out[row] = m[4 * row] * in[0] + m[4 * row + 1] * in[1] + m[4 * row + 2] * in[2] + m[4 * row + 3];
}

int main(void) {
  static float m[12], in[768], out[768];
  RANDOMIZE(m, 256, 0.01f);
  RANDOMIZE(in, 256, 0.1f);
  for (int i = 0; i < 30; i++) transform(m, in, out, opaque(256));
  return PRINT(out);
}
