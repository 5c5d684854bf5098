/* What every benchmark shares. It needs no C library but write(). */
#include <stddef.h>
#include <stdint.h>

long write(int fd, const void *data, size_t size);

#define MEASURED __attribute__((noinline))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint32_t state = 2463534242u;

/* next returns a pseudo-random number: Marsaglia's xorshift32. */
static inline uint32_t next(void) {
  state ^= state << 13;
  state ^= state >> 17;
  return state ^= state << 5;
}

#define RANDOMIZE(array, range, scale) \
  for (size_t i_ = 0; i_ < COUNT(array); i_++) (array)[i_] = ((int)(next() & ((range)-1)) - (range) / 2) * (scale)

/* opaque hides a constant from the optimiser. */
static inline int opaque(int value) {
  volatile int hidden = value;
  return hidden;
}

#define PRINT(array) (write(1, array, sizeof(array)) < 0)
