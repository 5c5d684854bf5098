/* Rectangles packed into a texture, by Debian's stb_rect_pack.h. */
#include "../harness.h"

#define STBRP_ASSERT(condition) ((void)0)
#define STBRP_SORT sort
static void sort(void *items, size_t n, size_t size, int (*compare)(const void *, const void *)) {
  for (size_t i = 1; i < n; i++)
    for (uint32_t *b = (uint32_t *)((char *)items + i * size); b > (uint32_t *)items; b -= size / 4) {
      uint32_t *a = b - size / 4;
      if (compare(a, b) <= 0) break;
      for (size_t k = 0; k < size / 4; k++) {
        uint32_t kept = a[k];
        a[k] = b[k], b[k] = kept;
      }
    }
}
#define STB_RECT_PACK_IMPLEMENTATION
#include <stb/stb_rect_pack.h>

int main(void) {
  static stbrp_context context;
  static stbrp_node nodes[256];
  static stbrp_rect rectangles[70];
  for (int i = 0; i < 70; i++) rectangles[i].w = 1 + (next() & 15), rectangles[i].h = 1 + (next() & 31);
  stbrp_init_target(&context, 256, 256, nodes, 256);
  stbrp_pack_rects(&context, rectangles, 70);
  return PRINT(rectangles);
}
