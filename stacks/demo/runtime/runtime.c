#include <orbit/runtime.h>
#include <stdlib.h>

const char *orbit_version(void) { return ORBIT_VERSION; }

const char *orbit_gpu_dir(void) {
  const char *chosen = getenv("ORBIT_GPU_DIR");
  return chosen ? chosen : ORBIT_GPU_DIR;
}

void orbit_drift(size_t n, float dt, const float *velocity, float *position) {
  for (size_t i = 0; i < n; i++)
    position[i] += dt * velocity[i];
}
