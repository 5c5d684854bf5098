// Functions to put faults into. Each may touch a[0..n), b[0..n+8) and, if k is positive, c[0..64).
// b may overlap a. Nothing is mapped after a, and c is null if k is not positive.
#define SUBJECT(name) int name(int *a, int *b, short *c, int n, int k)

int note(int);
extern int table[64], total;
extern volatile int port;

SUBJECT(scale) {
#pragma nounroll
  for (int i = 0; i < n; i++) a[i] = b[i] * k + (b[i + 1] >> 3);
  return n;
}

SUBJECT(dot) {
  long long sum = k;
#pragma nounroll
  for (int i = 0; i < n; i++) sum += (long long)a[i] * b[i + 2] ^ table[i & 63];
  return sum ^ sum >> 32;
}

SUBJECT(delay) {
  int x = k, y = 1;
#pragma nounroll
  for (int i = 0; i < n; i++) {
    int z = b[i + 7] * 3 + (x >> 2) - y * 5;
    y = x, x = z, a[i] = z + b[i + 8];
  }
  return x - y;
}

SUBJECT(counted) {
  unsigned h = n;
  if (k <= 0) return total;
#pragma nounroll
  for (int i = 0; i < 40; i++) {
    h = h * 31 + c[i] * table[i];
    c[i + 20] = h >> 7;
  }
  return h;
}

SUBJECT(nested) {
  int last = 0;
  if (k > 0) {
#pragma nounroll
    for (int i = 0; i < n; i++) {
      int sum = b[i];
#pragma nounroll
      for (int j = 0; j < 7; j++) sum += c[i + j] * b[j];
      last ^= a[i] = sum >> 4;
    }
  }
  return last;
}

SUBJECT(peaks) {
  int top = k, count = 0;
#pragma nounroll
  for (int i = 0; i < n; i++) {
    int x = a[i];
    if (x > top) {
      top = x - (x >> 3);
      b[count++] = i * x;
    } else if (x & 4) {
      a[i] = top + table[x & 63];
      total += x;
    } else {
      top -= b[i] >> 5;
    }
  }
  return top + count;
}

SUBJECT(search) {
  int i = 0, seen = 0;
  while (i < n && (a[i] & 7) != (k & 7)) {
    seen += a[i] ^ b[i];
    if (k > 0 && c[i] < -20000) return seen * c[i + 1];
    i++;
  }
  if (i < n) b[i] = a[i] + seen;
  return seen - i;
}

SUBJECT(cases) {
  int x = k;
#pragma nounroll
  for (int i = 0; i < n; i++) {
    switch (a[i] & 7) {
    case 0: x += b[i] * 9; break;
    case 1: b[i] = x ^ i; // and on
    case 2: x = x << 3 | (unsigned)x >> 29; break;
    case 3: x -= note(x + i); break;
    case 4: total = x + table[i]; break;
    case 5: if (k > 0) c[i] += x; break;
    default: x = ~x + total;
    }
  }
  return x;
}

SUBJECT(calls) {
  int before = total + b[0], scratch[8];
  for (int i = 0; i < 8; i++) scratch[i] = b[i] + i * k;
  b[1] = before * k;
  int got = note(scratch[n & 7]);
  if (got & 1) scratch[k & 7] = note(total - before) + b[2];
  b[3] += total;
  if (got & 2) return note(scratch[3] ^ got);
  return scratch[got >> 2 & 7] + b[1] * before;
}

SUBJECT(shuffle) {
  if (n < 4) return k > 0 ? c[n] + c[9] : b[n];
  int p = a[0] + b[8], q = a[1] - b[9];
  b[8] = p * q;
  int r = a[0] ^ a[2];
  a[1] = r + k;
  b[10] += b[9] >> 1;
  a[3] = a[2] * p - b[11];
  port = r;
  return port + q + a[1];
}

SUBJECT(tree) {
  int x = b[0], y = b[1], z = b[2];
  if (x < y) {
    z = n > 2 ? a[2] + x * k : z * y;
    if (z & 8) b[4] = z - y, x = table[y & 63];
  } else if (k > 0) {
    y = c[x & 63] * z;
    if (y > x) c[3] = y >> 3; else x += c[5];
  } else if (n) {
    a[n - 1] ^= x;
    z += a[0];
  }
  total += (x & 1 ? y : z) >> 2;
  return x * 3 + (y ^ z);
}

SUBJECT(filter) {
  float state = k & 255, gain = 0.375f;
#pragma nounroll
  for (int i = 0; i < n; i++) {
    float x = (short)b[i];
    state = state * 0.5f + x * gain;
    a[i] = state > 100 ? (int)state : (int)(x - state);
  }
  return state;
}

SUBJECT(blocks) {
  if (k <= 0) return 0;
  int sum = 0;
  for (int i = 0; i < 4 * n && i < 56; i++) {
    sum += c[i] * table[i];
    table[i] = (table[i] >> 1) + c[i + 8] * n;
  }
  return sum;
}
