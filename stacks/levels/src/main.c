/* Prints the library's level and the sum of the squares below 100. */
#include <stdio.h>

#include "dot.h"

int main(void) {
  signed char numbers[100];
  for (int i = 0; i < 100; i++)
    numbers[i] = i;
  printf("%s %d\n", dot_level(), dot(numbers, numbers, 100));
}
