/* The compression function of SHA-256, with made-up round constants. */
#include "../harness.h"

static uint32_t constants[64];

static inline uint32_t rotate(uint32_t x, int n) { return x >> n | x << (32 - n); }

MEASURED void compress(uint32_t *hash, const uint8_t *block) {
  uint32_t w[64], v[8];
  for (int i = 0; i < 16; i++)
    w[i] = (uint32_t)block[4 * i] << 24 | block[4 * i + 1] << 16 | block[4 * i + 2] << 8 | block[4 * i + 3];
  for (int i = 16; i < 64; i++) {
    uint32_t a = w[i - 15], b = w[i - 2];
    w[i] = w[i - 16] + w[i - 7] + (rotate(a, 7) ^ rotate(a, 18) ^ a >> 3) + (rotate(b, 17) ^ rotate(b, 19) ^ b >> 10);
  }
  for (int i = 0; i < 8; i++) v[i] = hash[i];
  for (int i = 0; i < 64; i++) {
    uint32_t a = v[0], e = v[4];
    uint32_t first = v[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & v[5]) ^ (~e & v[6])) + constants[i] + w[i];
    uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & v[1]) ^ (a & v[2]) ^ (v[1] & v[2]));
    v[7] = v[6], v[6] = v[5], v[5] = e, v[4] = v[3] + first;
    v[3] = v[2], v[2] = v[1], v[1] = a, v[0] = first + second;
  }
  for (int i = 0; i < 8; i++) hash[i] += v[i];
}

int main(void) {
  static uint8_t message[512];
  static uint32_t hash[8];
  for (int i = 0; i < 64; i++) constants[i] = next();
  RANDOMIZE(message, 256, 1);
  for (int i = 0; i < 64; i++) compress(hash, message + 64 * (i & 7));
  return PRINT(hash);
}
