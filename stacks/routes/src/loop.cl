/* Multiplies by shifting and adding, which no optimiser turns back into one product. */
kernel void square(global int *numbers) {
  size_t i = get_global_id(0);
  int sum = 0;
  for (uint bits = numbers[i], term = bits; bits; bits >>= 1, term <<= 1)
    if (bits & 1)
      sum += term;
  numbers[i] = sum;
}
