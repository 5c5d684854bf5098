// What OpenBLAS's build would define, enough for its portable kernels.
#include <math.h>
#include <stdlib.h>
typedef long BLASLONG;
typedef float FLOAT, IFLOAT;
#define OPENBLAS_COMPLEX_FLOAT float _Complex
#define OPENBLAS_MAKE_COMPLEX_FLOAT(re, im) __builtin_complex((float)(re), (float)(im))
#define CREAL __real__
#define CIMAG __imag__
#define CNAME kernel
#define NN
#define ZERO 0.0f
#define ONE 1.0f
#define COMPSIZE 2
#define GEMM_UNROLL_M 4
#define GEMM_UNROLL_N 4
#define GEMM_DEFAULT_UNROLL_M 4
#define GEMM_DEFAULT_UNROLL_N 4
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
