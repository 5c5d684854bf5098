/* YCbCr to RGB, with clamping. */
#include "../harness.h"

static inline uint8_t clamp(int x) { return x < 0 ? 0 : x > 255 ? 255 : x; }

MEASURED void convert(const uint8_t *restrict y, const int8_t *restrict cb, const int8_t *restrict cr,
                      uint8_t *restrict rgb, int n) {
  for (int i = 0; i < n; i++) {
    rgb[3 * i] = clamp(y[i] + (359 * cr[i] >> 8));
    rgb[3 * i + 1] = clamp(y[i] - ((88 * cb[i] + 183 * cr[i]) >> 8));
    rgb[3 * i + 2] = clamp(y[i] + (454 * cb[i] >> 8));
  }
}

int main(void) {
  static uint8_t y[512], rgb[1536];
  static int8_t cb[512], cr[512];
  RANDOMIZE(y, 256, 1);
  RANDOMIZE(cb, 64, 1);
  RANDOMIZE(cr, 64, 1);
  for (int i = 0; i < 20; i++) convert(y, cb, cr, rgb, opaque(512));
  return PRINT(rgb);
}
