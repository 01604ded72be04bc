#include <hip/hip_runtime.h>
#include <orbit/kernels.h>
#include <orbit/runtime.h>

namespace {

constexpr unsigned block_size = 256;

__global__ void drift(size_t n, float dt, const float *velocity, float *position) {
  size_t i = size_t{blockIdx.x} * block_size + threadIdx.x;
  if (i < n)
    position[i] += dt * velocity[i];
}

} // namespace

int orbit_gpu_count(void) {
  int count = 0;
  return hipGetDeviceCount(&count) == hipSuccess ? count : 0;
}

int orbit_drift_fast(size_t n, float dt, const float *velocity, float *position) {
  if (n == 0 || orbit_gpu_count() == 0) {
    orbit_drift(n, dt, velocity, position);
    return 0;
  }
  const size_t bytes = n * sizeof(float);
  float *both = nullptr;
  hipError_t error = hipMalloc(&both, 2 * bytes);
  if (error == hipSuccess)
    error = hipMemcpy(both, velocity, bytes, hipMemcpyHostToDevice);
  if (error == hipSuccess)
    error = hipMemcpy(both + n, position, bytes, hipMemcpyHostToDevice);
  if (error == hipSuccess) {
    drift<<<(n + block_size - 1) / block_size, block_size>>>(n, dt, both, both + n);
    error = hipGetLastError();
  }
  if (error == hipSuccess)
    error = hipMemcpy(position, both + n, bytes, hipMemcpyDeviceToHost);
  (void)hipFree(both);
  return error;
}
