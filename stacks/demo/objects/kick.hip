// A kernel that programs load by name, with hipModuleLoad.
#include <hip/hip_runtime.h>

extern "C" __global__ void orbit_kick(unsigned n, float dt, const float *acceleration, float *velocity) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    velocity[i] += dt * acceleration[i];
}
