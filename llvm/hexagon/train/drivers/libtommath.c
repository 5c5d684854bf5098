#define MP_32BIT
#define MP_NO_FILE
#define MP_NO_DEV_URANDOM
#include "everything.c"
int main(void) {
  mp_int a, b, product, quotient, rest;
  compose();
  mp_init(&a), mp_init(&b), mp_init(&product), mp_init(&quotient), mp_init(&rest);
  mp_from_ubin(&a, input, 96), mp_from_ubin(&b, input + 96, 64);
  for (int i = 0; i < 6; i++) {
    s_mp_mul_digs_fast(&a, &b, &product, a.used + b.used + 1);
    s_mp_sqr_fast(&b, &rest);
    mp_add(&product, &rest, &product);
    mp_div(&product, &a, &quotient, &rest);
    mp_sub(&a, &quotient, &a);
  }
  return put(rest.dp, rest.used * sizeof *rest.dp);
}
