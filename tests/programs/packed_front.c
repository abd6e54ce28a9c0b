/* A driver linked as Qualcomm's libOpenCL_system.so is: with Android's packed relocations and no -Bsymbolic. Its lookup
   hands out the address of an export, and its platform's name says whose function it finds at that address. */
#include "test.h"

static cl_int answer(const void *from, size_t length, void *value, size_t *size_ret) {
    if (value) memcpy(value, from, length);
    if (size_ret) *size_ret = length;
    return CL_SUCCESS;
}

/* Gives the second argument back. A loader's would refuse the first. */
cl_int clGetGLObjectInfo(cl_mem mem, cl_int echo) { return mem ? CL_INVALID_VALUE : echo; }

/* The linker fills this from the packed table. glibc ignores that table, so `relocate` does what bionic would. */
static __typeof__(clGetGLObjectInfo) *volatile own_function = clGetGLObjectInfo;

void relocate(void) { own_function = dlsym(RTLD_DEFAULT, "clGetGLObjectInfo"); }

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    if (room) *platforms = (cl_platform_id)0xde763ed3;
    if (count) *count = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value, size_t *size) {
    (void)platform, (void)room;
    const char *text = name != CL_PLATFORM_NAME ? "OpenCL 1.2" : own_function(NULL, 7) == 7 ? "own" : "foreign";
    return answer(text, strlen(text) + 1, value, size);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    (void)platform;
    return strcmp(name, "clGetGLObjectInfo") ? NULL : own_function;
}
