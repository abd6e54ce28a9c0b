/* Prints, for each platform, whether -DMARKED reaches the compiler in a build for each device, and then for all. */
#include "test.h"

static void build(cl_context context, cl_uint count, const cl_device_id *devices) {
    const char *source = "#ifndef MARKED\n#error unmarked\n#endif\nkernel void k(void) {}";
    cl_program program = NEW(clCreateProgramWithSource, context, 1, &source, NULL);
    printf(" %s", clBuildProgram(program, count, devices, "", NULL, NULL) == CL_SUCCESS ? "marked" : "plain");
    OK(clReleaseProgram(program));
}

int main(void) {
    cl_platform_id platforms[8];
    cl_uint platform_count = 0;
    OK(clGetPlatformIDs(COUNT(platforms), platforms, &platform_count));
    for (cl_uint i = 0; i < platform_count; i++) {
        cl_device_id devices[8];
        cl_uint count = 0;
        OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, COUNT(devices), devices, &count));
        cl_context context = NEW(clCreateContext, NULL, count, devices, NULL, NULL);
        printf("each:");
        for (cl_uint j = 0; j < count; j++) build(context, 1, &devices[j]);
        printf(", all:");
        build(context, 0, NULL);
        printf("\n");
    }
}
