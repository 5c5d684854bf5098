// Loops over vectors, unrolled by the compiler or by a pragma.
#include "format.h"

#define UNROLLED _Pragma("clang loop unroll_count(ORDER / 2)")

wide dot(in a, in b, int n) { wide s = 0; UNROLLED EACH(i, n) s += PRODUCT(a[i], b[i]); return s; }
wide dot_reversed(in a, in b, int n) { wide s = 0; UNROLLED EACH(i, n) s += DOWN(PRODUCT(a[i], b[n - i]), 6); return s; }
wide energy(in a, int n) { wide s = 0; UNROLLED EACH(i, n) s += DOWN(PRODUCT(a[i], a[i]), 3); return s; }
wide distance(in a, in b, in w, int n) { wide s = 0; UNROLLED EACH(i, n) s += PRODUCT(MUL(a[i] - b[i], w[i]), a[i] - b[i]); return s; }
wide deviation(in a, in b, int n) { wide s = 0; UNROLLED EACH(i, n) s += ABS(a[i] - b[i]); return s; }
sample peak(in a, int n) { sample m = 0; UNROLLED EACH(i, n) m = MAX(m, ABS(a[i])); return m; }
void gain(in a, sample g, out y, int n) { UNROLLED EACH(i, n) y[i] = SATURATE(2 * MUL(a[i], g)); }
void window(in a, in w, out y, int n) { UNROLLED EACH(i, n) y[i] = MUL(a[i], w[i]); }
void accumulate(in a, sample g, out y, int n) { UNROLLED EACH(i, n) y[i] = ADD(y[i], MUL(a[i], g)); }
void blend(in a, in b, in w, out y, int n) { UNROLLED EACH(i, n) y[i] = NARROW(PRODUCT(a[i], w[i]) + PRODUCT(b[i], K(0.99) - w[i])); }
void gather(in a, const short *index, int stride, out y, int n) { UNROLLED EACH(i, n) y[i * stride] = DOWN(a[index[i]] + a[index[i] + 1], 1); }
void difference(in a, sample k, out y, int n) { UNROLLED EACH(i, n) y[i] = SUB(a[i], MUL(k, a[i - 1])); }
void leak(in a, sample k, out y, int n) { wide m = 0; UNROLLED EACH(i, n) y[i] = SATURATE(m = a[i] + SCALE(m, k)); }
void taper(out a, sample r, int n) { sample g = r; UNROLLED EACH(i, n) { a[i] = MUL(a[i], g); g = MUL(g, r); } }
void to_float(in a, float g, float *RESTRICT y, int n) { UNROLLED EACH(i, n) y[i] = a[i] * g + 0.5f; }
void from_float(const float *a, out y, int n) { UNROLLED EACH(i, n) y[i] = clamp(floorf(a[i] * 1000 + 0.5f), -2047, 2047); }
void divide(in a, in b, out y, int n) { UNROLLED EACH(i, n) y[i] = SATURATE(RATIO(a[i], b[i] + 1)); }
void spectrum_power(const pair *z, wide *RESTRICT p, sample k, int n) { UNROLLED EACH(i, n) p[i] += SCALE(power(z[i]) - p[i], k); }

void cross_spectrum(const pair *a, const pair *b, pair *RESTRICT y, int n) {
  UNROLLED EACH(i, n) y[i] = plus(y[i], times(a[i], conjugate(b[i])));
}

void sum_and_difference(out a, out b, int n) {
  UNROLLED EACH(i, n) { sample l = MUL(a[i], K(0.7071)), r = MUL(b[i], K(0.7071)); a[i] = l + r; b[i] = l - r; }
}

void givens(out a, out b, sample c, sample s, int stride, int n) {
  UNROLLED EACH(i, n) { pair z = times((pair){a[i * stride], b[i]}, (pair){c, s}); a[i * stride] = z.re; b[i] = z.im; }
}

void moments(in a, in b, wide *RESTRICT m, int n) {
  wide aa = 0, ab = 0, bb = 0, sa = 0;
  UNROLLED EACH(i, n) { aa += PRODUCT(a[i], a[i]); ab += PRODUCT(a[i], b[i]); bb += PRODUCT(b[i], b[i]); sa += a[i]; }
  m[0] = aa - sa * sa / n; m[1] = ab; m[2] = bb;
}

int best_ratio(in top, in bottom, int n) {
  int best = 0;
  sample t = 0, b = 1;
  UNROLLED EACH(i, n) {
    sample square = MUL(top[i], top[i]);
    int better = PRODUCT(square, b) > PRODUCT(t, bottom[i]);
    best = better ? i : best; t = better ? square : t; b = better ? bottom[i] : b;
  }
  return best;
}

void calibrate(in raw, in c, out y, int n) {
  EACH(i, n) { sample v = c[0]; EACH(k, ORDER / 2) v = c[k + 1] + MUL(v, raw[i]); y[i] = v; }
}

void look_up(const uint16_t *code, in table, out y, int n) {
  UNROLLED EACH(i, n) { int k = code[i] >> 8; y[i] = table[k] + DOWN((wide)(table[k + 1] - table[k]) * (code[i] & 255), 8); }
}

void chebyshev(in x, in c, out y, int n) {
  EACH(i, n) {
    wide b1 = 0, b2 = 0;
    EACH(k, ORDER) { wide b0 = 2 * SCALE(b1, x[i]) - b2 + c[k]; b2 = b1; b1 = b0; }
    y[i] = SCALE(b1, x[i]) - b2;
  }
}

void soft_limit(out x, sample knee, int n) {
  UNROLLED EACH(i, n) { sample v = clamp(x[i], -knee, knee); x[i] = v - MUL(MUL(v, v), MUL(v, K(0.333))); }
}
