// The kernels here are training material: only their dataflow matters, and they are never run.
// Each is compiled in three number formats (-DFLOAT, -DQ15, -DQ31) and at several values of ORDER.
#include <math.h>
#include <stdint.h>

#ifndef RESTRICT
#define RESTRICT
#endif

#if defined FLOAT
typedef float sample, wide;
#define K(x) ((float)(x))
#define PRODUCT(a, b) ((a) * (b))
#define NARROW(x) (x)
#define DOWN(x, bits) ((x) * (1.0f / (1 << (bits))))
#define SATURATE(x) (x)
#define ABS(x) fabsf(x)
#define RATIO(a, b) ((a) / (b))
#define SCALE(w, gain) ((w) * (gain))
#elif defined Q15
typedef int16_t sample;
typedef int32_t wide;
#define K(x) ((sample)((x) * 32767))
#define PRODUCT(a, b) ((wide)(sample)(a) * (sample)(b))
#define NARROW(x) (((x) + (ORDER % 4 ? 0 : 16384)) >> 15)
#define SATURATE(x) clamp(x, -32768, 32767)
#define RATIO(a, b) ((wide)(a) * 32768 / (b))
// A 32-bit value times a 16-bit gain, in two halves.
#define SCALE(w, gain) (((w) >> 15) * (sample)(gain) + (((w) & 32767) * (sample)(gain) >> 15))
#else
typedef int32_t sample;
typedef int64_t wide;
#define K(x) ((sample)((x) * 2147483647.0))
#define PRODUCT(a, b) ((wide)(sample)(a) * (sample)(b))
#define NARROW(x) (ORDER % 4 ? (x) >> 31 : (((x) >> 30) + 1) >> 1)
#define SATURATE(x) (ORDER > 8 ? clamp(x, INT32_MIN, INT32_MAX) : (x))
#define RATIO(a, b) ((wide)(a) * 65536 / (b))
#define SCALE(w, gain) ((sample)(PRODUCT(w, gain) >> 32))
#endif

#ifndef FLOAT
#define DOWN(x, bits) ((x) >> (bits))
#define ABS(x) ((x) < 0 ? -(x) : (x))
#endif

#define MUL(a, b) NARROW(PRODUCT(a, b))
#define ADD(a, b) SATURATE((wide)(a) + (b))
#define SUB(a, b) SATURATE((wide)(a) - (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define EACH(i, n) for (int i = 0; i < (n); i++)

typedef const sample *RESTRICT in;
typedef sample *RESTRICT out;
typedef struct { sample re, im; } pair;

static inline wide clamp(wide x, wide low, wide high) { return x < low ? low : x > high ? high : x; }
static inline pair plus(pair a, pair b) { return (pair){a.re + b.re, a.im + b.im}; }
static inline pair minus(pair a, pair b) { return (pair){a.re - b.re, a.im - b.im}; }
static inline pair half(pair a) { return (pair){DOWN(a.re, 1), DOWN(a.im, 1)}; }
static inline pair quarter_turn(pair a) { return (pair){a.im, -a.re}; }
static inline pair conjugate(pair a) { return (pair){a.re, -a.im}; }
static inline pair scaled(pair a, sample k) { return (pair){MUL(a.re, k), MUL(a.im, k)}; }
static inline wide power(pair a) { return PRODUCT(a.re, a.re) + PRODUCT(a.im, a.im); }
static inline pair times(pair a, pair b) {
  return (pair){NARROW(PRODUCT(a.re, b.re) - PRODUCT(a.im, b.im)), NARROW(PRODUCT(a.re, b.im) + PRODUCT(a.im, b.re))};
}
