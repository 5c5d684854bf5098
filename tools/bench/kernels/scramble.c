/* A 64-bit mixing function, applied to each word. */
#include "../harness.h"

MEASURED void scramble(const uint32_t *restrict in, uint32_t *restrict out, uint32_t key, int n) {
  for (int i = 0; i < n; i++) {
    uint64_t wide = (uint64_t)in[i] * key;
    uint32_t x = (wide >> 32) ^ wide;
    wide = (uint64_t)x * 0x9e3779b1u;
    out[i] = in[i] + (wide >> 32) * key;
  }
}

int main(void) {
  static uint32_t in[512], out[512];
  RANDOMIZE(in, 65536, 30011);
  for (int i = 0; i < 30; i++) scramble(in, out, opaque(1234567891), opaque(512));
  return PRINT(out);
}
