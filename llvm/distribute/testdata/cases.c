// Loops that are easy to get wrong. The comment on each says how its decision must start when every legal plan is applied.
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))
#define N 1000
static float a[N], b[N], c[N];
static volatile float port;

// The subscript of x passes 2³² and starts again from 0, where y is.
APART void wraps_unsigned(uint8_t *x, uint8_t *y, unsigned first, long n) {
  for (long i = 0; i < n; i++) { // distributed
    y[i + 300] += y[i + 1] * 3;
    x[first + (unsigned)i] += i;
  }
}

APART void wraps_signed(uint8_t *x, uint8_t *y, unsigned first, long n) {
  for (long i = 0; i < n; i++) { // distributed
    y[i + 300] += y[i + 1] * 3;
    x[(int)(first + (unsigned)i)] += i;
  }
}

APART void counter_wraps(float *x, float *y, uint8_t first, uint8_t last) {
  long k = 1;
  for (uint8_t i = first; i != last; i += 3, k++) { // distributed
    x[k] = y[k - 1] + i;
    y[k] = k;
  }
}

APART float *walks_pointers(float *x, float *y, float *end) {
  for (; x < end; x += 2, y++) { // distributed
    x[0] = y[-1] + x[1];
    *y = x[1] * 2;
  }
  return y;
}

// The counter is a copy of i + 1 from the trip before.
APART size_t trails(double *x, double *y, size_t n) {
  size_t i = 1;
  for (; i + 1 < n; i++) { // distributed
    x[i] = y[i - 1] * 0.5;
    y[i] = y[i + 1] - i;
  }
  return i;
}

struct record { float x, y; short tag; };
APART void fields(struct record *r, size_t n) {
  for (size_t i = 1; i < n; i++) { // distributed
    r[i].x = r[i - 1].y + r[i].tag;
    r[i].y = r[i].tag * 0.5f;
    r[i].tag += 3;
  }
}

// With use false, y is null.
APART void guarded_null(float *x, float *y, const float *use, int n) {
  for (int i = 1; i < n; i++) { // distributed
    x[i] += x[i - 1];
    if (use[i] > 5) y[i - 1] = 1 / x[i];
  }
}

APART void guarded_division(int *restrict x, int *restrict y, int n) {
  for (int i = 1; i < n; i++) { // distributed
    if (y[i] != 0) x[i] = 1000 / y[i];
    y[i - 1] += i;
  }
}

APART void sets_errno(float *restrict x, float *restrict y, int n) {
  for (int i = 1; i < n; i++) { // distributed
    x[i] = sqrtf(y[i] - 0.5f) > 0 ? 1 : expf(y[i] * 150) > 9;
    y[i - 1] = y[i] * 2;
  }
}

// Only within one call are x and y apart.
static inline void step(float *restrict x, const float *restrict y, float *restrict z) { *x = *y + 1, *z = *y * 0.5f; }
APART void restrict_for_one_trip(float *x, float *y, float *z, int n) {
  for (int i = 0; i < n; i++) step(x + i, y + i, z + i); // distributed
}

APART void columns(int n, int width, float x[][width], float y[][width]) {
  for (int i = 1; i < n; i++) { // distributed
    x[i][2] += y[i][1];
    c[i] += x[i][2];
  }
}

APART int recursive(float *restrict x, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] / (x[i + 1] + 2); // left alone: its plan needs buffers on the stack
  return n > 5 ? (recursive(x, n / 2) * 3) ^ (int)sum : 0;
}

APART void refused(float *x, float *y, const int *key, int n) {
  for (int i = 1; i < n; i++) { // left alone: it has a volatile
    x[i] = y[i - 1];
    y[i] = port;
  }
  for (int i = 1; i < n; i++) { // left alone: it can leave in the middle
    x[i] = y[i - 1];
    if (x[i] > 2) break;
    y[i] = i;
  }
  for (int i = 1; i < n; i++) { // left alone: it calls printf
    x[i] = y[i - 1];
    y[i] = x[i] > 9 ? printf("%g\n", x[i]) : 0;
  }
  for (int i = 0; key[i] != 0; i++) x[i] = y[i] = i; // left alone: its trip count is not known
  for (int i = 1; i < n; i++) { // left alone: its statements form one cycle, with dependences that can be neither
    x[key[i]] = y[i];
    y[i + 1] = x[i];
  }
#pragma clang loop distribute(disable)
  for (int i = 1; i < n; i++) x[i] = y[i - 1], y[i] = i; // left alone: a pragma
}

APART int labelled(int n, int which) {
  static void *labels[] = {&&first, &&second};
  if (n < 0 && n > 0) goto *labels[which];
first:
  for (int i = 1; i < n; i++) a[i] = b[i - 1], b[i] = i; // left alone: its function takes the address of a label
second:
  return labels[0] != 0;
}

APART static void show(const void *data, size_t size) {
  unsigned hash = errno;
  while (size--) hash = hash * 31 + ((const uint8_t *)data)[size];
  printf("%08x\n", hash);
}

int main(void) {
  static int p[N], q[N];
  static struct record records[N];
  for (int i = 0; i < N; i++) {
    a[i] = i % 7 * 0.1f, b[i] = i % 5 * 0.2f, q[i] = (i + 1) % 9, records[i].tag = i;
  }
  uint8_t *huge = mmap(NULL, (1ul << 32) + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (huge == MAP_FAILED) return 1;
  for (unsigned before = 0; before < 3; before++) {
    memset(huge, 1, 1000), wraps_unsigned(huge, huge + 1, 20 - 12 * before, 500), show(huge, 1000);
    memset(huge, 1, 1000), wraps_unsigned(huge, huge, -before, 500), show(huge, 1000);
    memset(huge, 1, 1000), wraps_unsigned(huge + 5, huge, -before, 500), show(huge, 1000);
    memset(huge, 1, 1000), wraps_signed(huge + (1u << 31) + 5, huge, (1u << 31) - before, 500), show(huge, 1000);
  }
  sets_errno(c, a, N), show(c, sizeof c);
  counter_wraps(a, b, 200, 190), counter_wraps(a, b, 250, 114), counter_wraps(a, b, 1, 202), show(a, sizeof a);
  printf("%td\n", walks_pointers(a, b + 1, a + N - 3) - b), show(a, sizeof a);
  fields(records, N), show(records, sizeof records);
  guarded_null(a, NULL, c, N), show(a, sizeof a);
  guarded_division(p, q, N), show(p, sizeof p);
  restrict_for_one_trip(a + 1, a, b, N - 1), restrict_for_one_trip(c, a, b, N), show(b, sizeof b);
  columns(200, 5, (void *)a, (void *)b), columns(200, 3, (void *)c, (void *)b), show(c, sizeof c);
  for (size_t n = 300; n < 3000000; n *= 90) { /* the last has shorter strips */
    double *x = (double *)huge;
    printf("%zu\n", trails(x, x + n, n)), show(x + n - 300, 300 * sizeof *x), show(x + 2 * n - 300, 300 * sizeof *x);
  }
  printf("%d\n", recursive(b, N - 1));
  for (int i = 0; i < N; i++) q[i] = (i + 1) % 9;
  refused(a, b, q, N - 1), show(a, sizeof a);
}
