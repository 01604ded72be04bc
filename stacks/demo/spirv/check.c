/* Runs the SPIR-V module that is named on the command line, and checks its numbers. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { count = 1000 };

static cl_int status;

static void must(const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s: OpenCL error %d\n", what, status);
    exit(1);
  }
}

int main(int argc, char **argv) {
  static char module[1 << 16];
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) {
    perror("usage: check MODULE.spv");
    return 2;
  }
  size_t size = fread(module, 1, sizeof module, file);

  float dt = 0.25f, velocity[count], position[count];
  for (int i = 0; i < count; i++) {
    velocity[i] = 4.0f * i;
    position[i] = 1.0f;
  }

  cl_platform_id platform;
  cl_device_id device;
  status = clGetPlatformIDs(1, &platform, NULL), must("platform");
  status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), must("device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  must("context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  must("queue");
  cl_program program = clCreateProgramWithIL(context, module, size, &status);
  must("module");
  status = clBuildProgram(program, 1, &device, NULL, NULL, NULL), must("build");
  cl_kernel kernel = clCreateKernel(program, "drift", &status);
  must("kernel");

  float *arrays[] = {velocity, position};
  cl_mem buffers[2];
  status = clSetKernelArg(kernel, 0, sizeof dt, &dt), must("argument");
  for (int i = 0; i < 2; i++) {
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof velocity, arrays[i], &status);
    must("buffer");
    status = clSetKernelArg(kernel, i + 1, sizeof buffers[i], &buffers[i]), must("argument");
  }
  size_t items = count;
  status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL), must("launch");
  status = clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof position, position, 0, NULL, NULL), must("read");

  for (int i = 0; i < count; i++)
    if (position[i] != 1.0f + i) {
      fprintf(stderr, "body %d is at %g, not %d\n", i, position[i], 1 + i);
      return 1;
    }
  printf("%d bodies are where they should be\n", count);
  return 0;
}
