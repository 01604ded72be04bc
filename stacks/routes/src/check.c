/* Succeeds if the kernel "square" of a SPIR-V module squares the numbers below 256. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>

#define CHECKED(call) ({ __auto_type made = call; if (status) errx(1, "%s: error %d", #call, status); made; })

int main(int argc, char **argv) {
  static char il[1 << 16];
  FILE *module = fopen(argv[argc - 1], "rb");
  if (!module)
    err(2, "%s", argv[argc - 1]);
  size_t length = fread(il, 1, sizeof il, module), count = 256;
  cl_int status, numbers[count];
  for (size_t i = 0; i < count; i++)
    numbers[i] = i;

  cl_platform_id pocl;
  cl_device_id cpu;
  CHECKED(status = clGetPlatformIDs(1, &pocl, NULL));
  CHECKED(status = clGetDeviceIDs(pocl, CL_DEVICE_TYPE_CPU, 1, &cpu, NULL));
  cl_context context = CHECKED(clCreateContext(NULL, 1, &cpu, NULL, NULL, &status));
  cl_program program = CHECKED(clCreateProgramWithIL(context, il, length, &status));
  CHECKED(status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  cl_kernel square = CHECKED(clCreateKernel(program, "square", &status));
  cl_mem buffer = CHECKED(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, &status));
  cl_command_queue queue = CHECKED(clCreateCommandQueueWithProperties(context, cpu, NULL, &status));
  CHECKED(status = clSetKernelArg(square, 0, sizeof buffer, &buffer));
  CHECKED(status = clEnqueueNDRangeKernel(queue, square, 1, NULL, &count, NULL, 0, NULL, NULL));
  CHECKED(status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));

  for (int i = 0; i < (int)count; i++)
    if (numbers[i] != i * i)
      errx(1, "the square of %d is not %d", i, numbers[i]);
  return 0;
}
