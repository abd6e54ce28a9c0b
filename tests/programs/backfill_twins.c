/* Calls each core function and its extension twin, on a driver that has only one of them and reports its calls. */
#include "test.h"

static void *find(session s, const char *name) {
    void *function = strstr(name, "KHR") ? clGetExtensionFunctionAddressForPlatform(s.platform, name) :
        opencl_symbol(name);
    if (!function) FAIL("no %s", name);
    return function;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    const char *name = argv[1];
    session s = open_session();
    cl_kernel kernel = build_kernel(s, "kernel void k() {}", "k");
    size_t global = 64, answer = 0;
    cl_int error = 1;
    if (strstr(name, "Queue")) {
        cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
        __typeof__(&clCreateCommandQueueWithProperties) create = find(s, name);
        s.queue = create(s.context, s.device, timed, &error);
        answer = INFO(cl_command_queue_properties, clGetCommandQueueInfo, s.queue, CL_QUEUE_PROPERTIES);
        run_saxpy(s);
    } else if (strstr(name, "IL")) {
        __typeof__(&clCreateProgramWithIL) create = find(s, name);
        const char source[] = "kernel void a() {} kernel void b() {}";
        cl_program program = create(s.context, source, strlen(source), &error);
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        cl_uint kernels;
        OK(clCreateKernelsInProgram(program, 0, NULL, &kernels));
        answer = kernels;
    } else if (strstr(name, "SubGroup")) {
        __typeof__(&clGetKernelSubGroupInfo) ask = find(s, name);
        error = ask(kernel, s.device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof global, &global, sizeof answer,
            &answer, NULL);
    } else {
        cl_int (*suggest)(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, size_t *) = find(s,
            name);
        error = suggest(s.queue, kernel, 1, NULL, &global, &answer);
    }
    printf("error %d, answer %zu\n", error, answer);
}
