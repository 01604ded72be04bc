#ifndef ORBIT_KERNELS_H
#define ORBIT_KERNELS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

int orbit_gpu_count(void);

/* As orbit_drift, on the first GPU, or on the CPU if there is none. Returns 0, or HIP's error. */
int orbit_drift_fast(size_t n, float dt, const float *velocity, float *position);

#ifdef __cplusplus
}
#endif

#endif
