// Modems, radar and beamforming.
#include "format.h"

void mix_down(in x, const pair *table, pair *RESTRICT y, uint32_t phase, uint32_t step, int n) {
  EACH(i, n) EACH(j, ORDER / 4) y[4 * i + j] = scaled(table[(phase += step) >> 22], x[4 * i + j]);
}

void derotate(pair *RESTRICT z, pair w, pair step, int n) {
  EACH(i, n) EACH(j, ORDER / 4) { z[4 * i + j] = times(z[4 * i + j], w); w = times(w, step); }
}

pair equalise(const pair *x, pair *RESTRICT w, pair wanted, sample rate) {
  pair y = {0, 0};
  EACH(k, ORDER / 2) y = plus(y, times(x[k], w[k]));
  pair error = scaled(minus(wanted, y), rate);
  EACH(k, ORDER / 2) w[k] = plus(w[k], times(error, conjugate(x[k])));
  return y;
}

void beams(const pair *x, const pair *w, wide *RESTRICT level, int n) {
  EACH(i, n) {
    pair sum = {0, 0};
    EACH(k, ORDER / 2) sum = plus(sum, times(x[k], w[i * ORDER + k]));
    level[i] = power(sum);
  }
}

void space_time(const pair *r, const pair *h, pair *RESTRICT s, int n) {
  EACH(i, n) {
    s[2 * i] = plus(times(conjugate(h[0]), r[2 * i]), times(h[1], conjugate(r[2 * i + 1])));
    s[2 * i + 1] = minus(times(conjugate(h[1]), r[2 * i]), times(h[0], conjugate(r[2 * i + 1])));
  }
}

void soft_bits(const pair *z, sample unit, sample confidence, out bits, int n) {
  EACH(i, n) {
    sample re = z[i].re, im = z[i].im, edge = unit;
    EACH(k, ORDER / 3) {
      *bits++ = SATURATE(MUL(re, confidence));
      *bits++ = SATURATE(MUL(im, confidence));
      re = edge - ABS(re); im = edge - ABS(im); edge = DOWN(edge, 1);
    }
  }
}

void discriminate(const pair *z, out angle, int n) {
  EACH(i, n) {
    pair d = times(z[i], conjugate(z[i - 1]));
    sample t = RATIO(d.im, ABS(d.re) + ABS(d.im) + 1), square = MUL(t, t);
    angle[i] = MUL(t, K(0.99) + MUL(square, K(-0.32) + MUL(square, K(0.14) + MUL(square, K(-0.04)))));
  }
}

void predistort(const pair *x, const pair *c, pair *RESTRICT y, int n) {
  EACH(i, n) {
    pair sum = {0, 0};
    EACH(k, ORDER / 4) {
      sample p = NARROW(power(x[i - k]));
      sum = plus(sum, times(x[i - k], plus(c[3 * k], scaled(plus(c[3 * k + 1], scaled(c[3 * k + 2], p)), p))));
    }
    y[i] = sum;
  }
}

void lags(in x, wide *RESTRICT r, int n) {
  wide sum[ORDER] = {0};
  EACH(i, n) EACH(k, ORDER) sum[k] += PRODUCT(x[i], x[i - k]);
  EACH(k, ORDER) r[k] = DOWN(sum[k], 2) + DOWN(sum[k], 9);
}

int find_preamble(in x, in code, int n) {
  wide best = 0;
  int where = 0;
  EACH(i, n) {
    wide sum = 0;
    EACH(k, 2 * ORDER) sum += PRODUCT(code[k], x[i + k]);
    if (sum > best) best = sum, where = i;
  }
  return where;
}

void false_alarm(in p, sample factor, unsigned char *RESTRICT hit, int n) {
  EACH(i, n) {
    wide before = 0, after = 0;
    EACH(k, ORDER / 2) before += p[i - 2 - k], after += p[i + 2 + k];
    hit[i] = p[i] > SCALE(MAX(before, after), factor);
  }
}

void forward_metrics(in branch, out alpha, int n) {
  enum { states = ORDER > 6 ? 8 : 4 };
  EACH(i, n) {
    sample next[states];
    EACH(s, states) next[s] = MAX(alpha[s / 2] + branch[s & 1], alpha[s / 2 + states / 2] - branch[s >> 1 & 1]);
    alpha += states; branch += 2;
    EACH(s, states) alpha[s] = next[s] - next[0];
  }
}

void check_node(in message, out reply, int n) {
  EACH(i, n) {
    sample least = K(0.99), second = least;
    int negative = 0;
    EACH(k, ORDER / 2) { sample m = ABS(message[k]); second = MIN(second, MAX(least, m)); least = MIN(least, m); negative ^= message[k] < 0; }
    EACH(k, ORDER / 2) { sample m = ABS(message[k]) == least ? second : least; reply[k] = negative ^ (message[k] < 0) ? -m : m; }
    message += ORDER; reply += ORDER;
  }
}

void tone_bank(in x, in c, wide *RESTRICT level, int n) {
  wide a[ORDER / 2] = {0}, b[ORDER / 2] = {0};
  EACH(i, n) EACH(k, ORDER / 2) { wide next = x[i] + 2 * SCALE(a[k], c[k]) - b[k]; b[k] = a[k]; a[k] = next; }
  EACH(k, ORDER / 2) level[k] = PRODUCT(a[k], a[k]) + PRODUCT(b[k], b[k]) - PRODUCT(MUL(a[k], c[k]), b[k]);
}

// One pass of a self-sorting transform, as in an OFDM receiver.
void carriers_by_two(const pair *x, const pair *w, pair *RESTRICT y, int n) {
  EACH(i, n) EACH(j, ORDER / 4) {
    pair a = x[4 * i + j], b = x[4 * i + j + n];
    y[8 * i + j] = half(plus(a, b));
    y[8 * i + j + 4] = times(minus(a, b), w[i]);
  }
}

void carriers_by_three(const pair *x, const pair *w, pair *RESTRICT y, int n) {
  EACH(i, n) {
    pair a = x[i], sum = plus(x[i + n], x[i + 2 * n]), turned = quarter_turn(scaled(minus(x[i + n], x[i + 2 * n]), K(0.866)));
    pair middle = minus(a, half(sum));
    y[3 * i] = plus(a, sum);
    y[3 * i + 1] = times(plus(middle, turned), w[i]);
    y[3 * i + 2] = times(minus(middle, turned), w[2 * i]);
  }
}

void carriers_by_four(const pair *x, const pair *w, pair *RESTRICT y, int n) {
  EACH(i, n) {
    pair a = plus(x[i], x[i + 2 * n]), b = minus(x[i], x[i + 2 * n]);
    pair c = plus(x[i + n], x[i + 3 * n]), d = quarter_turn(minus(x[i + n], x[i + 3 * n]));
    y[4 * i] = plus(a, c);
    y[4 * i + 1] = times(plus(b, d), w[i]);
    y[4 * i + 2] = times(minus(a, c), w[2 * i]);
    y[4 * i + 3] = times(minus(b, d), w[3 * i]);
  }
}

void fold_spectrum(pair *RESTRICT z, const pair *w, int n) {
  for (int i = 1, j = n - 1; i < j; i++, j--) {
    pair even = plus(z[i], conjugate(z[j])), odd = times(minus(z[i], conjugate(z[j])), w[i]);
    z[i] = half(plus(even, odd));
    z[j] = conjugate(half(minus(even, odd)));
  }
}

void despread(out chips, int n) {
  enum { size = ORDER > 6 ? 16 : 8 };
  EACH(i, n) {
    sample v[size];
    EACH(k, size) v[k] = chips[k];
#pragma unroll
    for (int span = 1; span < size; span *= 2)
      EACH(k, size) if (!(k & span)) { sample t = v[k + span]; v[k + span] = v[k] - t; v[k] += t; }
    EACH(k, size) *chips++ = DOWN(v[k], 2);
  }
}

void pack_readings(const uint16_t *v, uint8_t *RESTRICT bytes, int n) {
  enum { width = ORDER / 2 + 1 };
  EACH(i, n) {
    uint32_t held = 0, count = 0;
#pragma unroll
    EACH(k, 8) {
      held = held << width | (*v++ & ((1 << width) - 1));
      for (count += width; count >= 8; count -= 8) *bytes++ = held >> (count - 8);
    }
  }
}

void unpack_readings(const uint8_t *bytes, out v, int n) {
  enum { width = ORDER / 2 + 1 };
  EACH(i, n) {
    EACH(k, 8) v[k] = ((bytes[k * width / 8] | bytes[k * width / 8 + 1] << 8) >> k * width % 8 & ((1 << width) - 1)) - (1 << width) / 2;
    v += 8; bytes += width;
  }
}
