/* A block of MC by KC of A stays in the L2 cache, a strip of KC by NR of B in L1,
   and a tile of MR by NR of C in registers. MR, KC and MC come from the build. */
#include "matmul.h"

#ifdef __AVX__
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif
enum { NR = 2 * LANES, NC = 128 };

typedef double vector __attribute__((vector_size(LANES * sizeof(double)), may_alias));

static int min(int a, int b) { return a < b ? a : b; }

/* Copies into strips of a given width that are read in order, and pads the last with zeros. */
static inline void pack(double *to, const double *from, int count, long across, int depth, long down, int width) {
  for (int first = 0; first < count; first += width)
    for (int p = 0; p < depth; p++)
      for (int i = first; i < first + width; i++)
        *to++ = i < count ? from[i * across + p * down] : 0;
}

static void tile(int depth, const double *a, const vector *b, double *c, long stride, int rows, int columns) {
  vector sums[MR][2] = {0};
  for (int p = 0; p < depth; p++, a += MR, b += 2)
#pragma GCC unroll 8
    for (int i = 0; i < MR; i++) {
      sums[i][0] += a[i] * b[0];
      sums[i][1] += a[i] * b[1];
    }
  vector spilled[MR][2];
#pragma GCC unroll 8
  for (int i = 0; i < MR; i++)
    spilled[i][0] = sums[i][0], spilled[i][1] = sums[i][1];
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      c[i * stride + j] += ((double *)spilled[i])[j];
}

void matmul(int m, int n, int k, const double *a, const double *b, double *c) {
  static _Thread_local _Alignas(64) double block_a[(MC + MR) * KC], block_b[NC * KC];
  for (long p = 0; p < k; p += KC)
    for (long top = 0; top < m; top += MC) {
      int depth = min(KC, k - p), rows = min(MC, m - top);
      pack(block_a, a + top * k + p, rows, k, depth, 1, MR);
      for (long left = 0; left < n; left += NC) {
        int columns = min(NC, n - left);
        pack(block_b, b + p * n + left, columns, 1, depth, n, NR);
        for (int j = 0; j < columns; j += NR)
          for (int i = 0; i < rows; i += MR)
            tile(depth, block_a + i * depth, (const vector *)(block_b + j * depth), c + (top + i) * n + left + j, n,
                 min(MR, rows - i), min(NR, columns - j));
      }
    }
}
