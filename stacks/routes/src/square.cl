kernel void square(global int *numbers) {
  size_t i = get_global_id(0);
  numbers[i] *= numbers[i];
}
