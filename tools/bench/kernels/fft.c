/* The passes of a radix-2 FFT. */
#include "../harness.h"

MEASURED void pass(float *restrict low, float *restrict high, const float *restrict twiddles, int n, int stride) {
  for (int i = 0; i < n; i++) {
    float c = twiddles[2 * i * stride], s = twiddles[2 * i * stride + 1];
    float re = high[2 * i] * c - high[2 * i + 1] * s, im = high[2 * i] * s + high[2 * i + 1] * c;
    high[2 * i] = low[2 * i] - re, high[2 * i + 1] = low[2 * i + 1] - im;
    low[2 * i] += re, low[2 * i + 1] += im;
  }
}

int main(void) {
  static float data[1024], twiddles[512];
  RANDOMIZE(data, 256, 0.01f);
  RANDOMIZE(twiddles, 128, 0.01f);
  for (int round = 0; round < 6; round++)
    for (int half = 256; half >= 32; half /= 2)
      for (int at = 0; at < 512; at += 2 * half) pass(data + 2 * at, data + 2 * (at + half), twiddles, half, 256 / half);
  return PRINT(data);
}
