/* Two channels of audio, mixed with gains in Q31. */
#include "../harness.h"

MEASURED void mix(const int32_t *restrict a, const int32_t *restrict b, int32_t *restrict out, int32_t gain_a,
                  int32_t gain_b, int n) {
  for (int i = 0; i < n; i++) out[i] = ((int64_t)a[i] * gain_a >> 32) + ((int64_t)b[i] * gain_b >> 32);
}

int main(void) {
  static int32_t a[512], b[512], out[512];
  RANDOMIZE(a, 65536, 999);
  RANDOMIZE(b, 65536, 999);
  for (int i = 0; i < 40; i++) mix(a, b, out, opaque(1500000000), opaque(700000000), opaque(512));
  return PRINT(out);
}
