/* The add-compare-select step of a Viterbi decoder. */
#include "../harness.h"

MEASURED void step(const int16_t *restrict old, int16_t *restrict fresh, const int16_t *restrict metric, int half) {
  for (int i = 0; i < half; i++) {
    int a = old[i] + metric[i], b = old[i + half] - metric[i];
    int c = old[i] - metric[i], d = old[i + half] + metric[i];
    fresh[2 * i] = a < b ? a : b;
    fresh[2 * i + 1] = c < d ? c : d;
  }
}

int main(void) {
  static int16_t even[256], odd[256], metric[128];
  RANDOMIZE(metric, 16, 1);
  for (int i = 0; i < 60; i++) {
    step(even, odd, metric, opaque(128));
    step(odd, even, metric, opaque(128));
  }
  return PRINT(even);
}
