#ifndef MATMUL_H
#define MATMUL_H

/* Adds A (m by k) times B (k by n) to C (m by n). All are stored by rows. */
void matmul(int m, int n, int k, const double *a, const double *b, double *c);

#endif
