/* "check" compares matmul with the definition; "time" prints its best seconds. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "matmul.h"

enum { SIZE = 480 };
static double a[SIZE * SIZE], b[SIZE * SIZE], c[SIZE * SIZE];

/* The sizes are prime and span more than one block. Small whole numbers keep the sums exact. */
static void check(int m, int n, int k) {
  matmul(m, n, k, a, b, c);
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int p = 0; p < k; p++)
        sum += a[i * k + p] * b[p * n + j];
      if (c[i * n + j] != sum)
        errx(1, "C[%d][%d] is %g, not %g", i, j, c[i * n + j], sum);
    }
}

/* Processor time, which other work on the machine disturbs least. */
static double best_seconds(void) {
  double best = 1e9;
  for (int round = 0; round < 8; round++) {
    clock_t start = clock();
    matmul(SIZE, SIZE, SIZE, a, b, c);
    double took = (double)(clock() - start) / CLOCKS_PER_SEC;
    best = took < best ? took : best;
  }
  return best;
}

int main(int argc, char **argv) {
  for (int i = 0; i < SIZE * SIZE; i++)
    a[i] = i % 13 - 6, b[i] = i % 7 - 3;
  if (argc == 2 && !strcmp(argv[1], "check"))
    check(197, 131, 263);
  else if (argc == 2 && !strcmp(argv[1], "time"))
    printf("%.6f\n", best_seconds());
  else
    errx(2, "say check or time");
}
