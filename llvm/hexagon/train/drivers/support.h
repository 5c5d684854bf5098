/* Stands in for the C library, and makes the programs' input. */
#include <limits.h>
#include <stdarg.h>
#include "../../../../examples/hexagon/common.h"
void *memmove(void *, const void *, size_t);
int memcmp(const void *, const void *, size_t);
#define assert(condition)
static _Alignas(8) char heap[4 << 20];
static size_t heapUsed;
static inline void *malloc(size_t size) { return heap + (heapUsed += (size + 7) & -8) - ((size + 7) & -8); }
static inline void *calloc(size_t count, size_t size) { return malloc(count * size); }
static inline void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
static inline void free(void *old) {}
static unsigned char input[4096], output[16384];

/* Fills input with words that repeat as those of a text do. */
static inline void compose(void) {
  for (size_t at = 0; at < sizeof input;) {
    uint32_t word = draw() % 300;
    for (word = (word * word >> 8) * 2654435761u | 1 << 20; word > 500 && at < sizeof input - 1; word >>= 4) input[at++] = "etaoinshrdlucmfw"[word & 15];
    input[at++] = ' ';
  }
}
