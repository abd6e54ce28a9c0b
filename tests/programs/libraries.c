/* libraries LIBRARY...: opens each as its libOpenCL, and then runs a kernel on each platform of each, twice
 * over. Prints the platforms' names. With REOPEN=N, it also closes and opens each N times. */
#include "mock.h"

#include <sys/auxv.h>

static void *library;

#define CL(name) ((__typeof__(name) *)dlsym(library, #name))

static void open_library(const char *path) {
    if (!(library = dlopen(path, RTLD_NOW))) FAIL("%s", dlerror());
}

static void run_kernel(cl_platform_id platform) {
    cl_device_id device;
    if (CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_DEVICE_NOT_FOUND) return;
    const char *source = "kernel void k(global int *p) { *p += 1; }";
    cl_int value = 41;
    cl_context context = NEW(CL(clCreateContext), NULL, 1, &device, NULL, NULL);
    cl_command_queue queue = NEW(CL(clCreateCommandQueue), context, device, 0);
    cl_mem buffer = NEW(CL(clCreateBuffer), context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    cl_program program = NEW(CL(clCreateProgramWithSource), context, 1, &source, NULL);
    OK(CL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = NEW(CL(clCreateKernel), program, "k");
    OK(CL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer));
    OK(CL(clEnqueueTask)(queue, kernel, 0, NULL, NULL));
    OK(CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    int is_mock = strstr(TEXT(CL(clGetPlatformInfo), platform, CL_PLATFORM_VERSION), "mock") != NULL;
    EQUAL(value, is_mock ? 41 : 42);
    OK(CL(clReleaseKernel)(kernel) | CL(clReleaseProgram)(program) | CL(clReleaseMemObject)(buffer));
    OK(CL(clReleaseCommandQueue)(queue) | CL(clReleaseContext)(context));
}

static void use_library(int print) {
    cl_platform_id platforms[8];
    cl_uint count = 0;
    CL(clGetPlatformIDs)(COUNT(platforms), platforms, &count);
    for (cl_uint i = 0; i < count; i++) {
        run_kernel(platforms[i]);
        if (print) printf("%s;", TEXT(CL(clGetPlatformInfo), platforms[i], CL_PLATFORM_NAME));
    }
    if (print) puts("");
}

int main(int argc, char **argv) {
    if (getauxval(AT_SECURE)) puts("secure");
    for (int pass = 0; pass < 2; pass++)
        for (int i = 1; i < argc; i++) {
            open_library(argv[i]);
            use_library(pass == 0);
            dlclose(library);
        }
    long before = resident_kilobytes();
    for (int round = atoi(getenv("REOPEN") ?: "0"); round > 0; round--) {
        open_library(argv[1]);
        use_library(0);
        dlclose(library);
        CHECK(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == library && dlclose(library) == 0);
        CHECK_FLAT(before, 512);
    }
}
