/* Formatted numbers and strings, by Debian's stb_sprintf.h. */
#include "../harness.h"

#define STB_SPRINTF_NOFLOAT
#define STB_SPRINTF_NOUNALIGNED
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

int main(void) {
  static char text[8192];
  char *at = text;
  for (int i = 0; i < 100; i++) at += stbsp_sprintf(at, "%-12s %08x %5d, %c %o\n", "register", next(), i * 37, 'a' + i % 26, i);
  return PRINT(text);
}
