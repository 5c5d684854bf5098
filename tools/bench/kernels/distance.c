/* Squared distances from a vector of bytes to each in a codebook. */
#include "../harness.h"

MEASURED void distances(const uint8_t *restrict x, const uint8_t *restrict book, uint32_t *restrict out, int n,
                        int length) {
  for (int i = 0; i < n; i++, book += length) {
    uint32_t sum = 0;
    for (int k = 0; k < length; k++) sum += (x[k] - book[k]) * (x[k] - book[k]);
    out[i] = sum;
  }
}

int main(void) {
  static uint8_t x[128], book[128 * 16];
  static uint32_t out[16];
  RANDOMIZE(x, 256, 1);
  RANDOMIZE(book, 256, 1);
  for (int i = 0; i < 25; i++) distances(x, book, out, opaque(16), opaque(128));
  return PRINT(out);
}
