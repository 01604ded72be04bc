#include <dirent.h>
#include <orbit/kernels.h>
#include <orbit/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static int list_kernels(void) {
  struct dirent **entries;
  int count = scandir(orbit_gpu_dir(), &entries, is_visible, alphasort);
  printf("kernels in %s:\n", orbit_gpu_dir());
  for (int i = 0; i < count; i++) {
    printf("  %s\n", entries[i]->d_name);
    free(entries[i]);
  }
  if (count >= 0)
    free(entries);
  return count;
}

static int drift_is_right(void) {
  float velocity[] = {2, -4}, position[] = {1, 1};
  return orbit_drift_fast(2, 0.5f, velocity, position) == 0 && position[0] == 2 && position[1] == -1;
}

int main(int argc, char **argv) {
  int check = argc == 2 && strcmp(argv[1], "--check") == 0;
  if (argc > 1 && !check) {
    fputs("usage: orbit-info [--check]\n", stderr);
    return 2;
  }
  printf("orbit %s\nGPUs: %d\n", orbit_version(), orbit_gpu_count());
  int kernels = list_kernels();
  if (!check)
    return 0;
  int ok = kernels > 0 && drift_is_right();
  puts(ok ? "check: ok" : "check: FAILED");
  return !ok;
}
