/* An adaptive differential codec for speech, there and back. */
#include "../harness.h"

struct codec { int predicted, index; };

static int16_t steps[89];
static const int8_t changes[8] = {-1, -1, -1, -1, 2, 4, 6, 8};

static inline void update(struct codec *c, int code) {
  int step = steps[c->index], change = step >> 3;
  if (code & 4) change += step;
  if (code & 2) change += step >> 1;
  if (code & 1) change += step >> 2;
  c->predicted += code & 8 ? -change : change;
  if (c->predicted > 32767) c->predicted = 32767;
  if (c->predicted < -32768) c->predicted = -32768;
  c->index += changes[code & 7];
  c->index = c->index < 0 ? 0 : c->index > 88 ? 88 : c->index;
}

MEASURED void encode(struct codec *c, const int16_t *in, uint8_t *out, int n) {
  for (int i = 0; i < n; i++) {
    int error = in[i] - c->predicted, step = steps[c->index], code = 0;
    if (error < 0) code = 8, error = -error;
    for (int bit = 4; bit; bit >>= 1, step >>= 1)
      if (error >= step) code |= bit, error -= step;
    update(c, code);
    if (i & 1) out[i / 2] |= code; else out[i / 2] = code << 4;
  }
}

MEASURED void decode(struct codec *c, const uint8_t *in, int16_t *out, int n) {
  for (int i = 0; i < n; i++) {
    update(c, i & 1 ? in[i / 2] & 15 : in[i / 2] >> 4);
    out[i] = c->predicted;
  }
}

int main(void) {
  static int16_t sound[1024];
  static uint8_t packed[512];
  struct codec encoder = {0}, decoder = {0};
  steps[0] = 7;
  for (int i = 1; i < 89; i++) steps[i] = steps[i - 1] + (steps[i - 1] * 93 >> 10) + 1;
  RANDOMIZE(sound, 2048, 1);
  for (int i = 0; i < 2; i++) {
    encode(&encoder, sound, packed, opaque(1024));
    decode(&decoder, packed, sound, opaque(1024));
  }
  return PRINT(sound);
}
