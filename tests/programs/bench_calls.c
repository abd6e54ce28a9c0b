/* The measurements of benches/calls.rs. Each case prints its figures on one line. */
#include "test.h"
#include <pthread.h>
#include <time.h>

static const char *const SOURCE = "kernel void touch(global int *x) { if (get_global_id(0) == 1) *x = 1; }";
static size_t threads, live;
static pthread_barrier_t together;

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* The time of one turn of `body`, from the best of many batches. */
#define BEST(batches, turns, body, after)                                                                    \
    ({                                                                                                       \
        double best_ = 1e30;                                                                                 \
        for (int batch_ = 0; batch_ < (batches); batch_++) {                                                 \
            pthread_barrier_wait(&together);                                                                 \
            double start_ = nanoseconds();                                                                   \
            for (int turn_ = 0; turn_ < (turns); turn_++) body;                                              \
            after;                                                                                           \
            double taken_ = (nanoseconds() - start_) / (turns);                                              \
            if (taken_ < best_) best_ = taken_;                                                              \
        }                                                                                                    \
        best_;                                                                                               \
    })

typedef struct {
    session s;
    double costs[3];
} worker;

/* Each thread has its own queue and kernel, as the specification demands of clSetKernelArg. */
static void *measure(void *data) {
    worker *w = data;
    cl_command_queue queue = NEW(clCreateCommandQueue, w->s.context, w->s.device, 0);
    cl_kernel kernel = build_kernel(w->s, SOURCE, "touch");
    cl_mem buffer = new_buffer(w->s, 4, NULL);
    size_t items = 1;
    cl_event event;
    cl_int errors = 0;
    w->costs[0] = BEST(20, 200000, errors |= clSetKernelArg(kernel, 0, sizeof buffer, &buffer), );
    w->costs[1] = BEST(20, 200000, errors |= clEnqueueNDRangeKernel(queue, kernel, 1, 0, &items, 0, 0, 0, 0), );
    w->costs[2] = BEST(20, 100000, {
        errors |= clEnqueueNDRangeKernel(queue, kernel, 1, 0, &items, 0, 0, 0, &event);
        errors |= clReleaseEvent(event);
    }, );
    OK(errors);
    return NULL;
}

static void make_live_objects(session s) {
    for (size_t i = 0; i < live; i++) new_buffer(s, 4, NULL);
}

/* Nanoseconds for clSetKernelArg, an enqueue, and an enqueue with an event and its release: the slower thread's. */
static void calls(void) {
    session s = open_session();
    make_live_objects(s);
    worker workers[2] = {{.s = s}, {.s = s}};
    pthread_t other;
    if (threads == 2) OK(pthread_create(&other, NULL, measure, &workers[1]));
    measure(&workers[0]);
    if (threads == 2) OK(pthread_join(other, NULL));
    for (int i = 0; i < 3; i++) printf("%f ", workers[workers[1].costs[i] > workers[0].costs[i]].costs[i]);
}

static double resident_bytes(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    char line[256];
    double kilobytes = 0;
    CHECK(file);
    while (fgets(line, sizeof line, file) && sscanf(line, "Anonymous: %lf", &kilobytes) != 1) {}
    fclose(file);
    return kilobytes * 1024;
}

/* Bytes for each live object, the driver's own among them. */
static void memory(void) {
    session s = open_session();
    double before = resident_bytes();
    make_live_objects(s);
    printf("%f", (resident_bytes() - before) / live);
}

/* Microseconds from nothing to the first platform, for a program that opens the library itself. */
static void load(void) {
    double start = nanoseconds();
    cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) = dlsym(dlopen(getenv("LOADER"), RTLD_NOW), "clGetPlatformIDs");
    cl_platform_id platform;
    OK(list(1, &platform, NULL));
    printf("%f", (nanoseconds() - start) / 1e3);
}

/* Nanoseconds to set an argument and launch a kernel on a real device, the wait for it included. */
static void launches(void) {
    session s = open_session();
    cl_kernel kernel = build_kernel(s, SOURCE, "touch");
    cl_mem buffer = new_buffer(s, 4, NULL);
    printf("%f", BEST(20, 2000, { SET_ARG(kernel, 0, buffer); launch(s, kernel, 1); }, OK(clFinish(s.queue))));
}

/* Nanoseconds to set three arguments and launch, in batches of `live` that each end with a wait. */
static void groups(void) {
    session s = open_session();
    cl_kernel kernel = build_kernel(s, "kernel void three(global int *x, int a, int b) { if (a == b) *x = 1; }", "three");
    cl_mem buffer = new_buffer(s, 4, NULL);
    cl_int one = 1, two = 2;
    printf("%f", BEST(20, (int)live, {
        SET_ARG(kernel, 0, buffer);
        SET_ARG(kernel, 1, one);
        SET_ARG(kernel, 2, two);
        launch(s, kernel, 1);
    }, OK(clFinish(s.queue))));
}

int main(int argc, char **argv) {
    threads = argc > 2 ? atoi(argv[2]) : 1;
    live = argc > 3 ? atoi(argv[3]) : 0;
    OK(pthread_barrier_init(&together, NULL, threads));
    RUN_CASE(CASE(calls), CASE(memory), CASE(load), CASE(launches), CASE(groups));
}
