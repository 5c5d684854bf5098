// One innermost loop a function. Counts are long, so that no index is widened.
void apart(int *restrict o, const int *a, const int *b, long n) {
  for (long i = 0; i < n; i++) o[i] = a[i] * b[i];
}
void unknown(int *o, const int *a, long n) {
  for (long i = 0; i < n; i++) o[i] = a[i] + 1;
}
void echo(int *a, long n) {
  for (long i = 5; i < n; i++) a[i] = a[i - 5] >> 1;
}
void histogram(int *restrict bins, const unsigned char *x, long n) {
  for (long i = 0; i < n; i++) bins[x[i]]++;
}
void strided(int *a, long stride, long n) {
  for (long i = 0; i < n; i++) a[i * stride] += 3;
}
void delay(int *restrict o, const int *x, int s1, int s2, long n) {
  for (long i = 0; i < n; i++) {
    int y = x[i] + s2;
    o[i] = y, s2 = s1, s1 = y;
  }
}
void gated(int *restrict o, const int *x, long n) {
  for (long i = 0; i < n; i++)
    if (x[i] > 0) o[i] = x[i];
}
int nested(int *restrict o, const int *x, const int *y, long n) {
  int sum = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] > 0) {
      if (y[i] > 0) o[i] = sum;
      sum += y[i];
    }
  }
  return sum;
}
void until(int *restrict o, const int *x) {
  for (long i = 0; x[i] != 7; i++) o[i] = 1 + x[i];
}
int rows(const int *m, long n) {
  int sum = 0;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) sum ^= m[i * n + j];
  return sum;
}
void sink(long);
void calls(long n) {
  for (long i = 0; i < n; i++) sink(i);
}
