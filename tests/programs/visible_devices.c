/* Prints the devices that each platform shows by each way of asking, and runs a kernel on the first. */
#include "test.h"

static void print_names(const char *way, cl_int status, const cl_device_id *devices, size_t count) {
    printf("%s:", way);
    if (status != CL_SUCCESS) printf(" error %d", status);
    for (size_t i = 0; status == CL_SUCCESS && i < count; i++)
        printf(" [%s]", TEXT(clGetDeviceInfo, devices[i], CL_DEVICE_NAME));
    printf("\n");
}

static void by_list(const char *way, cl_platform_id platform, cl_device_type type) {
    cl_device_id devices[8];
    cl_uint count = 0;
    cl_int status = clGetDeviceIDs(platform, type, COUNT(devices), devices, &count);
    print_names(way, status, devices, count);
}

static void by_context(const char *way, const cl_context_properties *properties, cl_device_type type) {
    cl_device_id devices[8];
    size_t size = 0;
    cl_int status = 1;
    cl_context context = clCreateContextFromType(properties, type, NULL, NULL, &status);
    if (context) OK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &size));
    print_names(way, status, devices, size / sizeof *devices);
    if (context) OK(clReleaseContext(context));
}

int main(void) {
    cl_platform_id platforms[8];
    cl_uint count = 0;
    if (clGetPlatformIDs(COUNT(platforms), platforms, &count) != CL_SUCCESS) return puts("no platform"), 0;
    for (cl_uint i = 0; i < count; i++) {
        cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platforms[i], 0};
        by_list("all", platforms[i], CL_DEVICE_TYPE_ALL);
        by_list("default", platforms[i], CL_DEVICE_TYPE_DEFAULT);
        by_list("accelerators", platforms[i], CL_DEVICE_TYPE_ACCELERATOR);
        by_context("context", properties, CL_DEVICE_TYPE_ALL);
        by_context("accelerator context", properties, CL_DEVICE_TYPE_ACCELERATOR);
        run_saxpy(open_platform(platforms[i]));
    }
    by_context("context with no platform", NULL, CL_DEVICE_TYPE_CPU);
}
