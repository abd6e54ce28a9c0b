/* The measurements of benches/command_buffers.rs. Each case prints its figures on one line. */
#include "command_buffer.h"
#include <time.h>

static const char *const SOURCE = "kernel void touch(global int *x, int i, int4 v) { if (i < 0) *x = v.x; }";
static const size_t ONE = 1;
enum { LAUNCHES = 100 };

static session s;
static cl_mem buffer;
static cl_int errors;

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* Lowers `best` to the time of one turn of `body`, if that is less. */
#define TIME(best, turns, body)                                                                              \
    ({                                                                                                       \
        double start_ = nanoseconds();                                                                       \
        for (int turn_ = 0; turn_ < (turns); turn_++) body;                                                  \
        double taken_ = (nanoseconds() - start_) / (turns);                                                  \
        if (!best || taken_ < best) best = taken_;                                                           \
    })

static void set_arguments(cl_kernel kernel, cl_int i) {
    cl_int4 v = {{i}};
    errors |= clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    errors |= clSetKernelArg(kernel, 1, sizeof i, &i);
    errors |= clSetKernelArg(kernel, 2, sizeof v, &v);
}

/* Nanoseconds for clSetKernelArg and clEnqueueNDRangeKernel, going round as many kernels as a large model has. */
static void arguments(void) {
    cl_program program = build_program(s, SOURCE, NULL);
    cl_kernel kernels[256];
    for (size_t i = 0; i < COUNT(kernels); i++) kernels[i] = NEW(clCreateKernel, program, "touch");
    double setting = 0, launching = 0;
    for (int round = 0; round < 50; round++) {
        TIME(setting, 100000, set_arguments(kernels[turn_ % COUNT(kernels)], turn_));
        TIME(launching, 100000, errors |= clEnqueueNDRangeKernel(s.queue, kernels[0], 1, 0, &ONE, 0, 0, 0, 0));
    }
    printf("%f %f", setting / 3, launching);
}

static void by_hand(cl_kernel *kernels, int sets_arguments) {
    for (int i = 0; i < LAUNCHES; i++) {
        if (sets_arguments) set_arguments(kernels[0], i);
        errors |= clEnqueueNDRangeKernel(s.queue, kernels[sets_arguments ? 0 : i], 1, 0, &ONE, 0, 0, 0, 0);
    }
}

/* Nanoseconds of the calling thread for a launch: by hand, by hand with kernels made ready beforehand, and replayed. */
static void launches(void) {
    find_command_buffers(s.platform);
    cl_program program = build_program(s, SOURCE, NULL);
    cl_kernel kernels[LAUNCHES];
    commands recorded = new_commands(s.queue);
    for (int i = 0; i < LAUNCHES; i++) {
        set_arguments(kernels[i] = NEW(clCreateKernel, program, "touch"), i);
        OK(RECORD(NDRangeKernel, recorded, kernels[i], 1, NULL, &ONE, NULL));
    }
    OK(khr.FinalizeCommandBuffer(recorded));
    double best[3] = {0};
    int turns = atoi(getenv("TURNS"));
    for (int round = 0; round < 90; round++) {
        /* The device is kept waiting, so that its threads do not compete with the one that is timed. */
        cl_event gate = NEW(clCreateUserEvent, s.context);
        OK(clEnqueueMarkerWithWaitList(s.queue, 1, &gate, NULL));
        int way = round % 3;
        TIME(best[way], turns, way == 2 ? replay(recorded) : by_hand(kernels, way == 0));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(s.queue));
        OK(clReleaseEvent(gate));
    }
    for (int way = 0; way < 3; way++) printf("%f ", best[way] / LAUNCHES);
}

int main(int argc, char **argv) {
    s = open_session();
    buffer = new_buffer(s, 4, NULL);
    RUN_CASE(CASE(arguments), CASE(launches));
    OK(errors);
}
