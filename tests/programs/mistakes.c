/* The mistakes that people report most. tests/suite/explain.rs has the line that each must get. */
#include "test.h"

static const char *const SOURCE =
    "kernel void scale(global float *x, float3 by, local float *scratch) { scratch[0] = by.x; *x = scratch[0]; }\n"
    "kernel __attribute__((reqd_work_group_size(4, 2, 1))) void tile(void) {}";

#define FAILS(function, ...) CHECK(function(__VA_ARGS__) != CL_SUCCESS)
#define MAKES_NOTHING(function, ...) CHECK(!function(__VA_ARGS__, NULL))
#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define BAD_LAUNCH(kernel, dimensions, global, local)                                                        \
    FAILS(clEnqueueNDRangeKernel, s.queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL)

static void kernels(void) {
    session s = open_session();
    cl_program program = build_program(s, SOURCE, "-cl-kernel-arg-info");
    cl_kernel scale = NEW(clCreateKernel, program, "scale"), tile = NEW(clCreateKernel, program, "tile");
    cl_mem buffer = new_buffer(s, 64, NULL);
    cl_float4 by = {0};
    FAILS(clSetKernelArg, scale, 3, 4, &by);
    FAILS(clSetKernelArg, scale, 1, 8, &by);
    FAILS(clSetKernelArg, scale, 1, 16, NULL);
    FAILS(clSetKernelArg, scale, 2, 16, &by);
    SET_ARG(scale, 0, buffer);
    BAD_LAUNCH(scale, 1, SIZES(8), NULL);
    SET_ARG(scale, 1, by);
    OK(clSetKernelArg(scale, 2, 16, NULL));
    BAD_LAUNCH(scale, 4, SIZES(1, 1, 1, 1), NULL);
    BAD_LAUNCH(scale, 2, SIZES(64, 64), SIZES(32, 16));
    for (int i = 0; i < 1000; i++) BAD_LAUNCH(scale, 1, SIZES(100), SIZES(16));
    BAD_LAUNCH(tile, 2, SIZES(8, 8), SIZES(2, 2));
    FAILS(clEnqueueReadBuffer, s.queue, buffer, CL_TRUE, 0, 4, &by, 1, NULL, NULL);
    FAILS(clEnqueueNDRangeKernel, open_session().queue, tile, 2, NULL, SIZES(4, 2), SIZES(4, 2), 0, NULL, NULL);
    FAILS(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    MAKES_NOTHING(clCreateKernel, program, "sca\033le\n");
}

static void programs(void) {
    session s = open_session();
    const char *source = "kernel void k(global int *x) {\n    *x = missing;\n    *x = also_missing;\n}";
    cl_program program = NEW(clCreateProgramWithSource, s.context, 1, &source, NULL);
    MAKES_NOTHING(clCreateKernel, program, "k");
    FAILS(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
}

static void memory(void) {
    session s = open_session();
    char bytes[128];
    MAKES_NOTHING(clCreateBuffer, s.context, 0, 0, NULL);
    MAKES_NOTHING(clCreateBuffer, s.context, 0, 3u << 30, NULL);
    MAKES_NOTHING(clCreateBuffer, s.context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL);
    MAKES_NOTHING(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, 4, NULL);
    cl_mem buffer = NEW(clCreateBuffer, s.context, CL_MEM_HOST_READ_ONLY, 64, NULL);
    FAILS(clEnqueueReadBuffer, s.queue, buffer, CL_TRUE, 32, 64, bytes, 0, NULL, NULL);
    FAILS(clEnqueueWriteBuffer, s.queue, buffer, CL_TRUE, 0, 64, bytes, 0, NULL, NULL);
    FAILS(clEnqueueReadBuffer, s.queue, NULL, CL_TRUE, 0, 64, bytes, 0, NULL, NULL);
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_mem image = NEW(clCreateImage2D, s.context, 0, &format, 4, 2, 0, NULL);
    FAILS(clEnqueueReadImage, s.queue, image, CL_TRUE, SIZES(0, 1, 0), SIZES(4, 2, 1), 0, 0, bytes, 0, NULL, NULL);
    MAKES_NOTHING(clCreateImage2D, s.context, 0, &format, 1 << 20, 1, 0, NULL);
    FAILS(clGetDeviceInfo, s.device, CL_DEVICE_GLOBAL_MEM_SIZE, 4, bytes, NULL);
    FAILS(clGetDeviceInfo, s.device, 0x7777, 4, bytes, NULL);
}

/* Only wrappers are sure to survive these. */
static void handles(void) {
    session s = open_session();
    cl_kernel kernel = NEW(clCreateKernel, build_program(s, SOURCE, "-cl-kernel-arg-info"), "scale");
    cl_mem buffer = new_buffer(s, 64, NULL);
    FAILS(clSetKernelArg, NULL, 0, sizeof buffer, &buffer);
    BAD_LAUNCH((cl_kernel)buffer, 1, SIZES(1), NULL);
    OK(clReleaseMemObject(buffer));
    FAILS(clEnqueueReadBuffer, s.queue, buffer, CL_TRUE, 0, 4, &kernel, 0, NULL, NULL);
}

/* On a driver that is short of everything. */
static void resources(void) {
    session s = open_session();
    cl_kernel kernel = NEW(clCreateKernel, build_program(s, SOURCE, "-cl-kernel-arg-info"), "scale");
    cl_mem buffer = new_buffer(s, 3 << 20, NULL);
    cl_float4 by = {0};
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, by);
    OK(clSetKernelArg(kernel, 2, 1 << 26, NULL));
    BAD_LAUNCH(kernel, 1, SIZES(1), NULL);
    OK(clSetKernelArg(kernel, 2, 4, NULL));
    BAD_LAUNCH(kernel, 1, SIZES(1), NULL);
    BAD_LAUNCH(kernel, 3, SIZES(1, 1, 512), SIZES(1, 1, 512));
    MAKES_NOTHING(clCreateBuffer, s.context, 0, 8 << 20, NULL);
}

int main(int argc, char **argv) { RUN_CASE(CASE(kernels), CASE(programs), CASE(memory), CASE(handles), CASE(resources)); }
