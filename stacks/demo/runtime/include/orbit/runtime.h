#ifndef ORBIT_RUNTIME_H
#define ORBIT_RUNTIME_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *orbit_version(void);

/* The folder of the kernels that are loaded at run time; $ORBIT_GPU_DIR overrides it. */
const char *orbit_gpu_dir(void);

/* Moves n bodies on by dt, on the CPU: position += dt * velocity. */
void orbit_drift(size_t n, float dt, const float *velocity, float *position);

#ifdef __cplusplus
}
#endif

#endif
