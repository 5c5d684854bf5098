// Filters for sensors and radio front ends.
#include "format.h"

void fir(in x, in h, out y, int n) {
  EACH(i, n) {
    wide sum = 0;
    EACH(k, ORDER) sum += PRODUCT(x[i + k], h[k]);
    y[i] = SATURATE(NARROW(sum));
  }
}

void fir_rounded_taps(in x, in h, out y, int n) {
  EACH(i, n) {
    sample sum = x[i];
    EACH(k, ORDER) sum -= MUL(x[i - k - 1], h[k]);
    y[i] = sum;
  }
}

void fir_block(in x, in h, out y, int taps) {
  enum { lanes = ORDER / 2 };
  wide sum[lanes] = {0};
  for (int k = 0; k < taps; k += 2)
    EACH(j, lanes) sum[j] += PRODUCT(x[k + j], h[k]) + PRODUCT(x[k + j + 1], h[k + 1]);
  EACH(j, lanes) y[j] = SATURATE(y[j] + NARROW(sum[j]));
}

void half_band(in x, in h, out y, int n) {
  EACH(i, n) {
    wide sum = PRODUCT(x[2 * i + ORDER], K(0.5));
    EACH(k, ORDER / 2) sum += PRODUCT(x[2 * i + 2 * k] + x[2 * i + 2 * ORDER - 2 * k], h[k]);
    y[i] = SATURATE(NARROW(sum));
  }
}

void hilbert(in x, pair *RESTRICT y, int n) {
  static const sample h[] = {K(.63), K(.2), K(.11), K(.067), K(.042), K(.025), K(.014), K(.007)};
  EACH(i, n) {
    wide sum = 0;
    EACH(k, ORDER / 2) sum += PRODUCT(x[i + 2 * k + 1] - x[i - 2 * k - 1], h[k]);
    y[i] = (pair){x[i], SATURATE(NARROW(sum))};
  }
}

void polyphase(in x, const sample (*bank)[ORDER], out y, uint32_t phase, uint32_t step, int n) {
  EACH(i, n) {
    const sample *window = x + (phase >> 20), *h = bank[phase >> 15 & 31], *mirror = bank[31 - (phase >> 15 & 31)];
    wide sum = 0;
    EACH(k, ORDER / 2) sum += PRODUCT(window[k], h[k]) + PRODUCT(window[ORDER - 1 - k], mirror[k]);
    y[i] = SATURATE(NARROW(sum));
    phase += step;
  }
}

void farrow(in x, in mu, out y, int n) {
  EACH(i, n) {
    sample c3 = DOWN(x[i + 3] - x[i], 1) + MUL(x[i + 1] - x[i + 2], K(0.75)) * 2, c1 = DOWN(x[i + 2] - x[i], 1);
    sample c2 = x[i] - x[i + 1] + c1 - c3;
    y[i] = ADD(x[i + 1], MUL(mu[i], c1 + MUL(mu[i], c2 + MUL(mu[i], c3))));
  }
}

void interleaved_taps(in x, in h, wide *RESTRICT sums, int taps, int stride) {
  wide sum[ORDER / 2] = {0};
  EACH(k, taps) EACH(j, ORDER / 2) sum[j] += PRODUCT(x[k], h[k * stride + j]);
  EACH(j, ORDER / 2) sums[j] = SCALE(sum[j], h[j]);
}

void all_pole(in x, in a, out y, int n) {
  EACH(i, n) {
    wide sum = PRODUCT(x[i], a[ORDER]);
    EACH(k, ORDER) sum -= PRODUCT(y[i - 1 - k], a[k]);
    y[i] = SATURATE(NARROW(sum));
  }
}

void pole_zero(in x, in b, in a, out y, wide *RESTRICT state, int n) {
  EACH(i, n) {
    sample u = x[i], v = ADD(u, NARROW(state[0]));
    EACH(k, ORDER) state[k] = state[k + 1] + PRODUCT(b[k], u) - PRODUCT(a[k], v);
    y[i] = v;
  }
}

void pole_zero_any_order(sample u, sample v, in b, in a, wide *RESTRICT state, int order) {
#pragma clang loop unroll_count(ORDER / 2)
  EACH(k, order) state[k] = state[k + 1] + PRODUCT(b[k], u) - PRODUCT(a[k], v);
}

struct section { sample b[3], a[2]; wide s[2]; };

void sections(struct section *RESTRICT f, in x, out y, int n) {
  EACH(i, n) {
    sample v = x[i];
    EACH(k, ORDER / 4) {
      wide w = f[k].s[0] + PRODUCT(f[k].b[0], v);
      f[k].s[0] = f[k].s[1] + PRODUCT(f[k].b[1], v) - SCALE(w, f[k].a[0]);
      f[k].s[1] = PRODUCT(f[k].b[2], v) - SCALE(w, f[k].a[1]);
      v = SATURATE(NARROW(w));
    }
    y[i] = v;
  }
}

void wave_digital(in x, in gamma, out low, out high, out delay, int n) {
  EACH(i, n) {
    sample branch[2] = {x[2 * i], x[2 * i + 1]};
    EACH(k, MIN(ORDER, 12) / 2) {
      sample step = MUL(branch[k & 1] - delay[k], gamma[k]), next = delay[k] + step;
      delay[k] = branch[k & 1] + step;
      branch[k & 1] = next;
    }
    low[i] = ADD(branch[0], branch[1]);
    high[i] = SUB(branch[0], branch[1]);
  }
}

void ladder(in x, in k, in v, out g, out y, int n) {
  EACH(i, n) {
    sample f = x[i];
    wide sum = 0;
    EACH(m, MIN(ORDER, 8)) {
      f = SUB(f, MUL(k[m], g[m + 1]));
      g[m] = ADD(g[m + 1], MUL(k[m], f));
      sum += PRODUCT(g[m], v[m]);
    }
    y[i] = NARROW(sum);
  }
}

void comb(out line, int lag, in gains, sample fade, int n) {
  EACH(i, n) {
    wide echo = PRODUCT(gains[0], line[i - lag]);
    EACH(k, ORDER / 3) echo += PRODUCT(MUL(fade, gains[k + 1]), line[i - lag + k + 1] + line[i - lag - k - 1]);
    line[i] = ADD(line[i], NARROW(echo));
    fade = MUL(fade, K(0.999));
  }
}

void integrator_comb(in x, out y, wide *RESTRICT integrators, wide *RESTRICT combs, int n) {
  EACH(i, n) {
    wide v = 0;
    EACH(j, 2) { v = x[2 * i + j]; EACH(k, ORDER / 2) v = integrators[k] += v; }
    EACH(k, ORDER / 2) { wide before = combs[k]; combs[k] = v; v -= before; }
    y[i] = DOWN(v, ORDER / 2);
  }
}

void state_variable(in x, out y, sample f, sample q, out state, int n) {
  EACH(i, n) EACH(c, ORDER / 4) {
    sample low = ADD(state[2 * c], MUL(f, state[2 * c + 1])), high = x[i * 4 + c] - low - MUL(q, state[2 * c + 1]);
    state[2 * c + 1] = ADD(state[2 * c + 1], MUL(f, high));
    y[i * 4 + c] = state[2 * c] = low;
  }
}

void median_network(in x, out y, int n) {
  enum { size = MIN(ORDER, 7) };
  EACH(i, n) {
    sample v[size];
    EACH(k, size) v[k] = x[i + k];
    EACH(pass, size) for (int k = pass & 1; k + 1 < size; k += 2) {
      sample low = MIN(v[k], v[k + 1]);
      v[k + 1] = MAX(v[k], v[k + 1]);
      v[k] = low;
    }
    y[i] = v[size / 2];
  }
}

void smooth_derivative(in x, out slope, out curve, int n) {
  EACH(i, n) {
    wide first = 0, second = 0;
    EACH(k, ORDER / 2) {
      first += (k + 1) * (wide)(x[i + k + 1] - x[i - k - 1]);
      second += (3 * k * k - 7) * (wide)(x[i + k + 1] + x[i - k - 1]);
    }
    slope[i] = SCALE(first, K(0.1));
    curve[i] = SCALE(second, K(0.03));
  }
}
