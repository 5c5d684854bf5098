/* A dictionary compressor with variable-length codes, there and back. */
#include "../harness.h"

struct bits { uint8_t *at; uint32_t buffer; int count; };

static inline void put(struct bits *b, uint32_t value, int n) {
  b->buffer |= value << b->count;
  for (b->count += n; b->count >= 8; b->count -= 8, b->buffer >>= 8) *b->at++ = b->buffer;
}

static inline uint32_t get(struct bits *b, int n) {
  for (; b->count < n; b->count += 8) b->buffer |= (uint32_t)*b->at++ << b->count;
  uint32_t value = b->buffer & ((1u << n) - 1);
  b->buffer >>= n, b->count -= n;
  return value;
}

MEASURED void squeeze(const uint8_t *in, int n, struct bits *out) {
  static uint16_t latest[1024], earlier[4096];
  for (int i = 0; i < n;) {
    int best = 0, distance = 0;
    if (i + 3 <= n) {
      uint32_t hash = (in[i] | in[i + 1] << 8 | in[i + 2] << 16) * 2654435761u >> 22;
      for (int at = latest[hash], tries = 6; at && tries--; at = earlier[at - 1]) {
        int length = 0;
        while (length < 18 && i + length < n && in[at - 1 + length] == in[i + length]) length++;
        if (length > best) best = length, distance = i - at + 1;
      }
      earlier[i] = latest[hash], latest[hash] = i + 1;
    }
    if (best >= 3) put(out, 1 | (best - 3) << 1 | distance << 5, 17), i += best;
    else put(out, in[i++] << 1, 9);
  }
  put(out, 0, 7);
}

MEASURED void expand(struct bits *in, uint8_t *out, int n) {
  for (uint8_t *end = out + n; out < end;) {
    if (!get(in, 1)) {
      *out++ = get(in, 8);
      continue;
    }
    int length = get(in, 4) + 3, distance = get(in, 12);
    for (; length--; out++) *out = out[-distance];
  }
}

int main(void) {
  static uint8_t text[4096], packed[8192], again[4096];
  for (int i = 0; i < 4096; i++) text[i] = i > 40 && next() & 7 ? text[i - 37] : next() & 15;
  squeeze(text, opaque(4096), &(struct bits){packed});
  expand(&(struct bits){packed}, again, opaque(4096));
  return PRINT(again);
}
