#include "checksum.h"

unsigned checksum(const char *text) {
  unsigned low = 1, high = 0;
  for (; *text; text++) {
    low += *text;
    if (low >= MODULUS) low -= MODULUS;
    high += low * 3;
  }
  return high << 8 ^ low;
}
