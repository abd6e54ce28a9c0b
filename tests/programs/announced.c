/* announced KERNEL: builds, launches, waits and releases in many ways, and tells the fickle driver of each call in
 * which it may compile. KERNEL is the one that it makes of a program's two. */
#include "kernel_case.h"
#include <pthread.h>
#include <semaphore.h>

static session s;
static sem_t built;
static cl_program last;

#define ANNOUNCED(what, call)                                                                                \
    ({                                                                                                       \
        OK(clGetPlatformInfo(s.platform, 0xF1C0, 0, (void *)(what), NULL));                                  \
        __auto_type result_ = call;                                                                          \
        OK(clGetPlatformInfo(s.platform, 0xF1C0, 0, NULL, NULL));                                            \
        result_;                                                                                             \
    })

#define KERNEL(name) "kernel void " name "(global const uint *in, global uint *out) { out[get_global_id(0)] = N; }\n"

static cl_program from_text(const char *text) { return NEW(clCreateProgramWithSource, s.context, 1, &text, NULL); }
static void CL_CALLBACK on_built(cl_program program, void *data) { (void)program, sem_post(data); }

static void expect(cl_program program, const char *name, cl_uint value) {
    cl_kernel kernel = ANNOUNCED(name, NEW(clCreateKernel, program, name));
    cl_uint out[ITEMS];
    OK(try_kernel(s, kernel, out));
    EQUAL(out[ITEMS - 1], value);
    cl_event marker;
    OK(clEnqueueMarker(s.queue, &marker));
    OK(clWaitForEvents(1, &marker));
    CHECK(*TEXT(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME));
    OK(clReleaseKernel(kernel));
}

static void *finish(void *unused) { return OK(clFinish(s.queue)), unused; }
static void clean_up(void) { finish(NULL), OK(clReleaseProgram(last)); }

int main(int argc, char **argv) {
    CHECK(argc == 2);
    s = open_session();
    cl_program plain = from_text(KERNEL("run")), two = from_text(KERNEL("first") KERNEL("second"));
    cl_program unused = from_text(KERNEL("run")), object = from_text(KERNEL("run"));
    OK(ANNOUNCED("", clBuildProgram(plain, 0, NULL, "-DN=1", NULL, NULL)));
    OK(ANNOUNCED("", clBuildProgram(two, 0, NULL, "-DN=2", NULL, NULL)));
    OK(ANNOUNCED("", clBuildProgram(unused, 0, NULL, "-DN=5", NULL, NULL)));
    OK(clReleaseKernel(ANNOUNCED("run", NEW(clCreateKernel, unused, "run"))));
    OK(ANNOUNCED("", clCompileProgram(object, 0, NULL, "-DN=3", 0, NULL, NULL, NULL, NULL)));
    cl_program linked = ANNOUNCED("", NEW(clLinkProgram, s.context, 0, NULL, NULL, 1, &object, NULL, NULL));
    last = from_text(KERNEL("run"));
    sem_init(&built, 0, 0);
    OK(ANNOUNCED("", clBuildProgram(last, 0, NULL, "-DN=4", on_built, &built)));
    sem_wait(&built);
    atexit(clean_up);

    expect(plain, "run", 1);
    expect(two, argv[1], 2);
    expect(linked, "run", 3);
    expect(last, "run", 4);
    pthread_t waiter;
    pthread_create(&waiter, NULL, finish, NULL);
    pthread_join(waiter, NULL);
    cl_program all[] = {plain, two, unused, object, linked};
    for (size_t i = 0; i < COUNT(all); i++) OK(clReleaseProgram(all[i]));
}
