/* Reaches vendors' functions as frameworks do: by linking them, by dlsym, and by lookup. */
#include "test.h"

#include <stdint.h>

/* Weak, so that the program links to a loader that lacks them. */
cl_int clSetPerfHintQCOM(cl_context, cl_uint) __attribute__((weak));
cl_int clEnqueueXNDRangeKernelQCOM(uint32_t, uint64_t, size_t, size_t, size_t, size_t, size_t, size_t, uint64_t,
                                   uint32_t, double, double, double, double, double, double, double, double, double)
    __attribute__((weak));

static const char *name;

static void linked(void) { printf("%d\n", clSetPerfHintQCOM(open_session().context, 3)); }

/* The first call is also the process's first of OpenCL. */
static void many_arguments(void) {
    for (int i = 0; i < 2; i++)
        printf("%d\n", clEnqueueXNDRangeKernelQCOM(1, 0x200000002, 3, 4, 5, 6, 7, 8, 0x900000009, 10, .5, 1.5, 2.5, 3.5,
                                                   4.5, 5.5, 6.5, 7.5, 8.5));
}

static void lacking(void) {
    cl_int (*status)(void *) = opencl_symbol("clRetainPerfMonitorQCOM");
    void *(*pointer)(void *) = opencl_symbol("clCreatePerfMonitorQCOM");
    EQUAL(status(NULL), CL_INVALID_OPERATION);
    EQUAL(pointer(NULL), NULL);
}

static void hint_by_lookup(void) {
    session s = open_session();
    cl_int (*hint)(cl_context, cl_uint) = clGetExtensionFunctionAddressForPlatform(s.platform, "clSetPerfHintQCOM");
    CHECK(hint);
    OK(hint(s.context, 3));
}

static void import_by_dlsym(void) {
    __typeof__(clImportMemoryARM) *import = opencl_symbol("clImportMemoryARM");
    CHECK(import);
    OK(clReleaseMemObject(NEW(import, open_session().context, CL_MEM_READ_WRITE, NULL, &name, sizeof name)));
}

static void look_up(void) {
    void *for_platform = clGetExtensionFunctionAddressForPlatform(first_platform(), name);
    puts(for_platform ? "found" : "none");
}

/* Calls a function of OpenCL 2.1 and one of 3.0, and prints the errors. */
static void newer_calls(void) {
    session s = open_session();
    cl_int created = 1;
    clCreateBufferWithProperties(s.context, NULL, 0, 64, NULL, &created);
    printf("%d %d\n", clGetHostTimer(s.device, &(cl_ulong){0}), created);
}

int main(int argc, char **argv) {
    name = argv[argc - 1];
    RUN_CASE(CASE(linked), CASE(many_arguments), CASE(lacking), CASE(hint_by_lookup), CASE(import_by_dlsym),
             CASE(look_up), CASE(newer_calls));
}
