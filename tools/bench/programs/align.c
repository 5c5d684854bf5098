/* Edit distance, a heap sort and a CRC. */
#include "../harness.h"

MEASURED int edit_distance(const uint8_t *a, const uint8_t *b, int *row, int n) {
  for (int j = 0; j <= n; j++) row[j] = j;
  for (int i = 1; i <= n; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= n; j++) {
      int best = diagonal + (a[i - 1] != b[j - 1]);
      diagonal = row[j];
      if (diagonal + 1 < best) best = diagonal + 1;
      if (row[j - 1] + 1 < best) best = row[j - 1] + 1;
      row[j] = best;
    }
  }
  return row[n];
}

static void sift(int *heap, int at, int n) {
  for (int child; (child = 2 * at + 1) < n; at = child) {
    if (child + 1 < n && heap[child + 1] > heap[child]) child++;
    if (heap[at] >= heap[child]) return;
    int kept = heap[at];
    heap[at] = heap[child], heap[child] = kept;
  }
}

MEASURED void heap_sort(int *items, int n) {
  for (int i = n / 2; i--;) sift(items, i, n);
  while (--n) {
    int top = items[0];
    items[0] = items[n], items[n] = top;
    sift(items, 0, n);
  }
}

MEASURED uint32_t crc(const uint32_t *table, const uint8_t *data, int n) {
  uint32_t sum = ~0u;
  while (n--) sum = table[(sum ^ *data++) & 255] ^ sum >> 8;
  return ~sum;
}

int main(void) {
  static uint8_t a[64], b[64];
  static int row[65], items[400];
  static uint32_t table[256];
  RANDOMIZE(a, 4, 1);
  RANDOMIZE(b, 4, 1);
  RANDOMIZE(items, 65536, 1);
  RANDOMIZE(table, 65536, 32749);
  heap_sort(items, opaque(400));
  items[0] = edit_distance(a, b, row, opaque(64));
  for (int i = 1; i < 4; i++) items[i] = crc(table, (uint8_t *)items, opaque(sizeof items));
  return PRINT(items);
}
