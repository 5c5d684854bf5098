/* Resampling by linear interpolation. */
#include "../harness.h"

MEASURED void resample(const int16_t *restrict in, int16_t *restrict out, uint32_t step, int n) {
  uint32_t position = 0;
  for (int i = 0; i < n; i++, position += step) {
    int a = in[position >> 16], b = in[(position >> 16) + 1];
    out[i] = a + ((b - a) * (int)(position >> 4 & 4095) >> 12);
  }
}

int main(void) {
  static int16_t in[512], out[512];
  RANDOMIZE(in, 16384, 1);
  for (int i = 0; i < 25; i++) resample(in, out, opaque(60211), opaque(512));
  return PRINT(out);
}
