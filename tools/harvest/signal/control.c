// Motor control, navigation and estimation.
#include "format.h"

enum { N = ORDER / 4 + 2 };

struct regulator { sample kp, ki, kd, limit, last; wide integral; };

static inline sample regulate(struct regulator *r, sample error) {
  r->integral = clamp(r->integral + PRODUCT(r->ki, error), -PRODUCT(r->limit, K(0.9)), PRODUCT(r->limit, K(0.9)));
  wide drive = PRODUCT(r->kp, error) + r->integral + PRODUCT(r->kd, error - r->last);
  r->last = error;
  return clamp(NARROW(drive), -r->limit, r->limit);
}

void axes(struct regulator *RESTRICT r, in wanted, in measured, out drive) {
  EACH(k, ORDER / 4) drive[k] = regulate(r + k, SUB(wanted[k], measured[k]));
}

void field_oriented(struct regulator *RESTRICT r, in current, pair rotor, pair wanted, out duty) {
  pair error = minus(wanted, times((pair){current[0], MUL(current[0] + 2 * current[1], K(0.577))}, conjugate(rotor)));
  pair v = times((pair){regulate(r, error.re), regulate(r + 1, error.im)}, rotor);
  sample b = MUL(v.im, K(0.866)) - DOWN(v.re, 1), c = -b - v.re, middle = DOWN(MAX(v.re, MAX(b, c)) + MIN(v.re, MIN(b, c)), 1);
  duty[0] = v.re - middle; duty[1] = b - middle; duty[2] = c - middle;
}

void state_space(const sample (*a)[N], in b, in c, in u, out x, out y, int n) {
  EACH(t, n) {
    wide next[N], sum = 0;
    EACH(i, N) { next[i] = PRODUCT(b[i], u[t]); EACH(j, N) next[i] += PRODUCT(a[i][j], x[j]); }
    EACH(i, N) sum += PRODUCT(c[i], x[i] = SATURATE(NARROW(next[i])));
    y[t] = NARROW(sum);
  }
}

void kalman_update(sample (*RESTRICT p)[N], in h, out x, sample z, wide noise) {
  sample ph[N];
  EACH(i, N) { wide s = 0; EACH(j, N) s += PRODUCT(p[i][j], h[j]); noise += PRODUCT(ph[i] = NARROW(s), h[i]); z -= MUL(h[i], x[i]); }
  sample inverse = RATIO(K(0.01), NARROW(noise));
  EACH(i, N) { sample k = MUL(ph[i], inverse); x[i] += MUL(k, z); EACH(j, N) p[i][j] -= MUL(k, ph[j]); }
}

void factor(sample (*RESTRICT a)[N]) {
#pragma unroll
  EACH(j, N) {
    sample inverse = RATIO(K(0.1), a[j][j]);
    for (int i = j + 1; i < N; i++) {
      sample l = MUL(a[i][j], inverse);
      for (int k = i; k < N; k++) a[k][i] -= MUL(l, a[k][j]);
      a[j][i] = l;
    }
  }
}

void reflect_weights(out a, sample k, int n) {
#pragma clang loop unroll_count(ORDER / 4)
  for (int i = 0, j = n - 1; i < j; i++, j--) { sample l = a[i], r = a[j]; a[i] = ADD(l, MUL(k, r)); a[j] = ADD(r, MUL(k, l)); }
}

void expand_roots(in root, wide *RESTRICT c) {
#pragma unroll
  EACH(i, N) {
    c[i + 1] = SCALE(c[i], root[i]);
    for (int k = i; k > 0; k--) c[k] += SCALE(c[k - 1], root[i]);
  }
}

void attitude(out q, in rate, sample dt) {
  sample x = MUL(rate[0], dt), y = MUL(rate[1], dt), z = MUL(rate[2], dt);
  sample next[4] = {
      q[0] - NARROW(PRODUCT(q[1], x) + PRODUCT(q[2], y) + PRODUCT(q[3], z)), q[1] + NARROW(PRODUCT(q[0], x) + PRODUCT(q[2], z) - PRODUCT(q[3], y)),
      q[2] + NARROW(PRODUCT(q[0], y) - PRODUCT(q[1], z) + PRODUCT(q[3], x)), q[3] + NARROW(PRODUCT(q[0], z) + PRODUCT(q[1], y) - PRODUCT(q[2], x))};
  wide norm = 0;
  EACH(i, 4) norm += PRODUCT(next[i], next[i]);
  EACH(i, 4) q[i] = next[i] + MUL(next[i], DOWN(K(0.99) - NARROW(norm), 1));
}

void transform_points(const sample (*m)[N], in p, out y, int n) {
  EACH(k, n) EACH(i, N - 1) {
    wide s = 0;
    EACH(j, N - 1) s += PRODUCT(m[i][j], p[k * N + j]);
    y[k * N + i] = ADD(NARROW(s), m[i][N - 1]);
  }
}

void diffuse(in u, out v, sample rate, int width, int n) {
  EACH(i, n) EACH(j, ORDER / 4) {
    const sample *c = u + 4 * i + j;
    v[4 * i + j] = *c + MUL(rate, c[-1] + c[1] + c[-width] + c[width] - 4 * *c);
  }
}

void oscillators(out x, out v, in stiffness, sample dt, sample damping) {
  EACH(k, ORDER / 2) {
    v[k] = MUL(v[k], damping) + MUL(dt, MUL(stiffness[k], x[k + 1] - x[k]) - MUL(stiffness[k - 1], x[k] - x[k - 1]));
    x[k] += MUL(dt, v[k]);
  }
}

void dense_layer(const signed char *w, in x, in bias, out y, int inputs, int outputs) {
  for (int o = 0; o < outputs; o += N) {
    wide sum[N] = {0};
    EACH(i, inputs) EACH(j, N) sum[j] += PRODUCT(w[(o + j) * inputs + i], x[i]);
    EACH(j, N) y[o + j] = clamp(SCALE(sum[j], bias[-1]) + bias[o + j], 0, 255);
  }
}

void track_levels(in x, out fast, out slow, out floor_level, out ratio) {
  EACH(k, ORDER / 3) {
    sample level = ABS(x[k]);
    fast[k] += MUL(level - fast[k], level > fast[k] ? K(0.5) : K(0.05));
    slow[k] = NARROW(PRODUCT(slow[k], K(0.98)) + PRODUCT(level, K(0.02)));
    floor_level[k] = MIN(floor_level[k] + 1, slow[k]);
    ratio[k] = SATURATE(RATIO(fast[k] - floor_level[k], fast[k] + 1));
  }
}
