// Runs the function whose number is on standard input over many inputs, and prints a hash of all that it did.
extern int (*const subjects[])(int *, int *, short *, int, int);

#if defined(__hexagon__)
#define REGISTERS "r6", "r0", "r1", "r2", "trap0(#1)"
#elif defined(__aarch64__)
#define REGISTERS "x8", "x0", "x1", "x2", "svc 0"
#elif defined(__riscv)
#define REGISTERS "a7", "a0", "a1", "a2", "ecall"
#else
#define REGISTERS "r7", "r0", "r1", "r2", "svc 0"
#endif

#ifdef __arm__
enum { READ = 3, WRITE = 4, EXIT = 1, SETITIMER = 104, MPROTECT = 125 };
#else
enum { READ = 63, WRITE = 64, EXIT = 93, SETITIMER = 103, MPROTECT = 226 };
#endif

#define CALL(N, X, Y, Z, TRAP)                                            \
  register long n __asm__(N) = number, x __asm__(X) = first;              \
  register long y __asm__(Y) = second, z __asm__(Z) = third;              \
  __asm__ volatile(TRAP : "+r"(x) : "r"(n), "r"(y), "r"(z) : "memory");   \
  return x;
#define EXPANDED(...) CALL(__VA_ARGS__)
static long kernel(long number, long first, long second, long third) { EXPANDED(REGISTERS) }

enum { PAGE = 1 << 16, WORDS = 96, TRIALS = 600 };
static int memory[2 * PAGE / 4] __attribute__((aligned(PAGE)));
static short samples[64];
static unsigned hash, state = 1;
int table[64], total;
volatile int port;

static unsigned next(void) { return state ^= state << 13, state ^= state >> 17, state ^= state << 5; }
static void mix(unsigned x) { hash = (hash ^ x) * 16777619, hash ^= hash >> 15; }

int note(int x) {
  mix(x), mix(total);
  total += memory[PAGE / 4 - 3]++;
  return next();
}

void _start(void) {
  int which = 0, *end = memory + PAGE / 4;
  static const long cpu_second[4] = {0, 0, 1, 0};
  kernel(READ, 0, (long)&which, 4);
  kernel(SETITIMER, 1, (long)cpu_second, 0);
  kernel(MPROTECT, (long)end, PAGE, 0);
  for (int trial = 0; trial < TRIALS; trial++) {
    int n = next() & 15, k = (int)next() >> (next() & 31), shift = next() & 1 ? 0 : 26;
    for (int i = 1; i <= WORDS; i++) end[-i] = (int)next() >> shift;
    for (int i = 0; i < 64; i++) samples[i] = next(), table[i] = (int)next() >> shift;
    total = next();
    mix(subjects[which](end - n, next() & 1 ? end - WORDS : end - n - 9 - (next() & 3), k > 0 ? samples : 0, n, k));
    for (int i = 1; i <= WORDS; i++) mix(end[-i]);
    for (int i = 0; i < 64; i++) mix(samples[i]), mix(table[i]);
    mix(total), mix(port);
  }
  kernel(WRITE, 1, (long)&hash, 4);
  kernel(EXIT, 0, 0, 0);
}
