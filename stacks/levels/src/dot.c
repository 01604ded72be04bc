#include "dot.h"

int dot(const signed char *a, const signed char *b, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

const char *dot_level(void) {
#if defined __AVX512F__
  return "x86-64-v4";
#elif defined __AVX2__
  return "x86-64-v3";
#elif defined __SSE4_2__
  return "x86-64-v2";
#elif defined __ARM_FEATURE_DOTPROD
  return "armv8.4-a";
#else
  return "baseline";
#endif
}
