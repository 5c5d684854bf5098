/* Fractal noise, by Debian's stb_perlin.h. */
#include "../harness.h"

#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>

int main(void) {
  static float image[16][16];
  for (int y = 0; y < 16; y++)
    for (int x = 0; x < 16; x++) image[y][x] = stb_perlin_fbm_noise3(x * 0.13f, y * 0.17f, 0.5f, 2, 0.5f, opaque(3));
  return PRINT(image);
}
