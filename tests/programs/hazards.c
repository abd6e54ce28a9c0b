/* hazards CASE: ordinary programs in which there is no time or room for a compiler that they did not ask for. */
#include "test.h"
#include <pthread.h>
#include <semaphore.h>

static session s;
static cl_program program;
static cl_kernel kernel;
static cl_mem buffer;
static float result[64];
static sem_t done;

static void *build(void *unused) {
    program = build_program(s,
        "kernel void k(global float *o) {\n"
        "    local float t[64];\n"
        "    float a = get_global_id(0);\n"
        "    t[get_local_id(0)] = sin(a);\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    o[get_global_id(0)] = a + (t[0] > 2);\n"
        "}\n", "");
    kernel = NEW(clCreateKernel, program, "k");
    SET_ARG(kernel, 0, buffer);
    return unused;
}

static void CL_CALLBACK on_done(cl_event event, cl_int status, void *data) { (void)event, (void)status, sem_post(data); }

/* Launches and reads, with no call that waits. */
static void start(void) {
    cl_event read;
    launch(s, kernel, COUNT(result));
    OK(clEnqueueReadBuffer(s.queue, buffer, CL_FALSE, 0, sizeof result, result, 0, NULL, &read));
    OK(clSetEventCallback(read, CL_COMPLETE, on_done, &done));
    OK(clFlush(s.queue));
}

static void *finish(void *unused) { return clFinish(s.queue), unused; }
static void *start_and_finish(void *unused) { return start(), finish(unused); }
static void clean_up(void) { finish(NULL), clReleaseKernel(kernel), clReleaseProgram(program); }
static void linger(void) { usleep(400000); }

static void on_stack_of(size_t size, void *(*work)(void *)) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);
    OK(pthread_create(&thread, &attributes, work, NULL));
    pthread_join(thread, NULL);
}

static void clean_up_at_exit(void) { build(NULL), atexit(clean_up), start(); }

static void exit_beside_a_wait(void) {
    pthread_t thread;
    build(NULL), start();
    pthread_create(&thread, NULL, finish, NULL);
}

static void small_stack(void) { build(NULL), on_stack_of(128 << 10, start_and_finish); }
static void build_on_a_small_stack(void) { on_stack_of(256 << 10, build), start_and_finish(NULL); }

int main(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "exit_beside_a_wait")) atexit(linger);
    sem_init(&done, 0, 0);
    s = open_session();
    buffer = new_buffer(s, sizeof result, NULL);
    RUN_CASE(CASE(clean_up_at_exit), CASE(exit_beside_a_wait), CASE(small_stack), CASE(build_on_a_small_stack));
    sem_wait(&done);
    EQUAL(result[63], 63);
    usleep(5000);
}
