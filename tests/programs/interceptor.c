/* A tool to preload, which forwards to the library that INTERCEPTOR_TARGET names, or else to the next one. */
#include "test.h"

static void *next(const char *name) {
    const char *target = getenv("INTERCEPTOR_TARGET");
    return dlsym(target ? dlopen(target, RTLD_NOW) : RTLD_NEXT, name);
}

#define NEXT(function) ((__typeof__(function) *)next(#function))

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    return NEXT(clGetPlatformIDs)(room, platforms, count);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count) {
    return NEXT(clGetDeviceIDs)(platform, type, room, devices, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret) {
    if (name == CL_DEVICE_NAME) puts("intercepted");
    return NEXT(clGetDeviceInfo)(device, name, size, value, size_ret);
}
