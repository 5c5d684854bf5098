#include "checksum.h"

/* The exit status is the low byte of a checksum. */
void _start(void) {
  register unsigned status __asm__("r0") = checksum("a build that was scheduled") & 255;
  register int exit __asm__("r6") = 93;
  __asm__ volatile("trap0(#1)" : : "r"(status), "r"(exit));
}
