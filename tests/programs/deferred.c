/* deferred CASE: builds two programs and makes a kernel of each. The cases then use them in different ways. */
#include "kernel_case.h"
#include <pthread.h>

static session s;
static cl_program programs[2];
static cl_kernel kernels[2];

static void expect(cl_kernel kernel, cl_uint value) {
    cl_uint out[ITEMS];
    OK(try_kernel(s, kernel, out));
    EQUAL(out[ITEMS - 1], value);
}

static void use_first(void) { expect(kernels[0], 1); }
static void use_both(void) { use_first(), expect(kernels[1], 2); }

static void *use_second(void *unused) {
    cl_kernel own = NEW(clCreateKernel, programs[1], "run");
    expect(own, 2);
    OK(clReleaseKernel(own));
    return unused;
}

static void race_on_small_stacks(void) {
    pthread_t threads[4];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    for (size_t i = 0; i < COUNT(threads); i++) OK(pthread_create(&threads[i], &small, use_second, NULL));
    for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
}

static void fail_late(void) {
    cl_mem buffer = new_buffer(s, 4, NULL);
    setenv("FICKLE", "fail-building", 1);
    EQUAL(clSetKernelArg(kernels[1], 0, sizeof buffer, &buffer), CL_OUT_OF_RESOURCES);
    unsetenv("FICKLE");
    use_both();
}

static void record_commands(void) {
    cl_command_buffer_khr (*create)(cl_uint, const cl_command_queue *, const void *, cl_int *) = opencl_symbol("clCreateCommandBufferKHR");
    cl_int (*add)(cl_command_buffer_khr, cl_command_queue, const void *, cl_kernel, cl_uint, const size_t *, const size_t *,
                  const size_t *, cl_uint, const void *, void *, void *) = opencl_symbol("clCommandNDRangeKernelKHR");
    cl_int (*finalize)(cl_command_buffer_khr) = opencl_symbol("clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, void *, cl_command_buffer_khr, cl_uint, void *, void *) = opencl_symbol("clEnqueueCommandBufferKHR");
    cl_command_buffer_khr commands = NEW(create, 1, &s.queue, NULL);
    cl_uint out[ITEMS];
    cl_mem buffer = new_buffer(s, sizeof out, NULL);
    SET_ARG(kernels[1], 0, buffer);
    SET_ARG(kernels[1], 1, buffer);
    OK(add(commands, NULL, NULL, kernels[1], 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL, NULL));
    OK(finalize(commands));
    OK(enqueue(0, NULL, commands, 0, NULL, NULL));
    read_buffer(s, buffer, sizeof out, out);
    EQUAL(out[ITEMS - 1], 2);
}

static void count_references(void) { CHECK(INFO(cl_uint, clGetProgramInfo, programs[0], CL_PROGRAM_REFERENCE_COUNT)); }
static void ask_for_binaries(void) { CHECK(INFO(size_t, clGetProgramInfo, programs[0], CL_PROGRAM_BINARY_SIZES)); }
static void set_a_variable(void) { setenv("CUDA_VISIBLE_DEVICES", "0", 1), use_both(); }
static void open_plugin(void) { CHECK(dlopen(getenv("TEST_PLUGIN"), RTLD_NOW)); }
static void *open_plugin_on_thread(void *unused) { return open_plugin(), unused; }
static void use_second_argument(void) { SET_ARG(kernels[1], 0, (cl_mem){NULL}); }

static void use_in_a_constructor(void) {
    char address[32];
    sprintf(address, "%p", (void *)use_second_argument);
    setenv("TEST_AT_LOAD", address, 1);
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    OK(pthread_create(&thread, &small, open_plugin_on_thread, NULL));
    pthread_join(thread, NULL);
    use_both();
}

static void look_up(void) {
    puts(clGetExtensionFunctionAddressForPlatform(s.platform, "clUnheardOfFICKLE") ? "found" : "withheld");
}

int main(int argc, char **argv) {
    s = open_session();
    if (getenv("TEST_LOOK_UP_FIRST")) look_up();
    for (int i = 0; i < 2; i++) {
        char source[256];
        snprintf(source, sizeof source, "%s\nkernel void run(global const uint *in, global uint *out) { out[get_global_id(0)] = N; }",
                 getenv("TEST_PREAMBLE") ?: "");
        programs[i] = build_program(s, source, i ? "-DN=2" : "-DN=1");
        kernels[i] = NEW(clCreateKernel, programs[i], "run");
    }
    RUN_CASE(CASE(use_first), CASE(use_both), CASE(race_on_small_stacks), CASE(fail_late), CASE(record_commands), CASE(look_up),
             CASE(count_references), CASE(ask_for_binaries), CASE(set_a_variable), CASE(open_plugin), CASE(use_in_a_constructor));
    for (int i = 0; i < 2; i++) OK(clReleaseProgram(programs[i])), OK(clReleaseKernel(kernels[i]));
}
