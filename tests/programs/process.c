/* Threads, forks and exits. */
#include "mock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

static session s;
static pthread_barrier_t barrier;

static void start(size_t count, pthread_t *threads, void *(*work)(void *)) {
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (uintptr_t i = 0; i < count; i++) OK(pthread_create(&threads[i], NULL, work, (void *)i));
    pthread_barrier_wait(&barrier);
}

/* Not every program starts with clGetPlatformIDs. */
static void *find_device(void *number) {
    cl_device_id device;
    pthread_barrier_wait(&barrier);
    switch ((uintptr_t)number % 3) {
    case 0: return open_session().device;
    case 1: OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL)); return device;
    }
    cl_context context = NEW(clCreateContextFromType, NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL);
    return INFO(cl_device_id, clGetContextInfo, context, CL_CONTEXT_DEVICES);
}

static void first_call_at_once(void) {
    pthread_t threads[24];
    start(COUNT(threads), threads, find_device);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *device;
        OK(pthread_join(threads[i], &device));
        EQUAL(device, open_session().device);
    }
}

/* More events at once than a thread is likely to keep spare wrappers for. */
static void churn(void) {
    cl_event events[600];
    for (size_t i = 0; i < COUNT(events); i++) OK(clEnqueueMarkerWithWaitList(s.queue, 0, NULL, &events[i]));
    for (size_t i = 0; i < COUNT(events); i++) OK(clReleaseEvent(events[i]));
    OK(clReleaseMemObject(new_buffer(s, 4, NULL)));
}

static void *churn_for_ever(void *unused) {
    pthread_barrier_wait(&barrier);
    for (;;) churn();
    return unused;
}

/* The null driver takes no lock, so a child that hangs does so in the loader. */
static void fork_while_busy(void) {
    s = open_session();
    start(3, (pthread_t[3]){0}, churn_for_ever);
    for (int i = 0, status; i < 150; i++) {
        pid_t child = fork();
        if (child == 0) alarm(60), churn(), close_session(open_session()), _exit(0);
        EQUAL(waitpid(child, &status, 0), child);
        EQUAL(status, 0);
    }
}

static void fork_before_the_first_call(void) {
    int status;
    pid_t child = fork();
    run_saxpy(open_session());
    if (child == 0) return;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, 0);
}

static void exit_while_busy(void) {
    s = open_session();
    start(4, (pthread_t[4]){0}, churn_for_ever);
    churn();
}

static void CL_CALLBACK never(cl_event event, cl_int status, void *data) {
    FAIL("event %p reached %d with %p", (void *)event, status, data);
}

static void exit_with_work_queued(void) {
    s = open_session();
    run_saxpy(s);
    cl_event gate = NEW(clCreateUserEvent, s.context), blocked;
    OK(clEnqueueFillBuffer(s.queue, new_buffer(s, 64, NULL), "", 1, 0, 64, 1, &gate, &blocked));
    OK(clSetEventCallback(blocked, CL_COMPLETE, never, NULL));
    OK(clFlush(s.queue));
}

static void clean_up(void) { churn(), close_session(s), puts("cleaned up"); }

static void churn_once(void *unused) { (void)unused, churn(); }

static void *churn_as_it_ends(void *key) {
    pthread_setspecific(*(pthread_key_t *)key, key);
    churn();
    return NULL;
}

/* C++ programs release their objects from destructors, after any state of the loader's may have gone. */
static void calls_from_destructors(void) {
    atexit(clean_up);
    s = open_session();
    pthread_key_t key;
    pthread_key_create(&key, churn_once);
    long before = 0;
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        if (i == 20) before = resident_kilobytes();
        OK(pthread_create(&thread, NULL, churn_as_it_ends, &key));
        OK(pthread_join(thread, NULL));
    }
    CHECK_FLAT(before, 512);
    churn();
}

static cl_kernel static_kernel;
static cl_mem static_buffer;

static void release_statics(void) {
    OK(clReleaseKernel(static_kernel));
    OK(clReleaseMemObject(static_buffer));
    OK(clReleaseCommandQueue(s.queue));
    OK(clReleaseContext(s.context));
    puts("released");
}

/* The handler is older than the driver, as a static object's destructor is, and so runs after the driver's own. */
static void releases_after_teardown(void) {
    atexit(release_statics);
    s = open_session();
    static_kernel = build_kernel(s, "kernel void k() {}", "k");
    static_buffer = new_buffer(s, 4, NULL);
    size_t live = LIVE_OBJECTS(s.platform);
    churn();
    EQUAL(LIVE_OBJECTS(s.platform), live);
}

static cl_event *_Atomic handed_over;

static void *release_for_ever(void *unused) {
    pthread_barrier_wait(&barrier);
    for (;; sched_yield()) {
        cl_event *batch = handed_over;
        for (size_t i = 0; batch && i < 2000; i++) OK(clReleaseEvent(batch[i]));
        if (batch) handed_over = NULL;
    }
    return unused;
}

static void one_makes_another_releases(void) {
    s = open_session();
    start(1, (pthread_t[1]){0}, release_for_ever);
    static cl_event batch[2000];
    long before = 0;
    for (int round = 0; round < 100; round++) {
        if (round == 5) before = resident_kilobytes();
        for (size_t i = 0; i < COUNT(batch); i++) OK(clEnqueueMarkerWithWaitList(s.queue, 0, NULL, &batch[i]));
        for (handed_over = batch; handed_over;) sched_yield();
    }
    CHECK_FLAT(before, 512);
}

static void millions_alive(void) {
    enum { EVENTS = 2500000 };
    s = open_session();
    cl_event *events = malloc(EVENTS * sizeof *events);
    for (size_t i = 0; i < EVENTS; i++) OK(clEnqueueMarker(s.queue, &events[i]));
    OK(clWaitForEvents(EVENTS, events));
    churn();
    for (size_t i = 0; i < EVENTS; i++) OK(clReleaseEvent(events[i]));
}

static void *make_one_and_wait(void *unused) {
    OK(clReleaseEvent(NEW(clCreateUserEvent, s.context)));
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

/* What one thread has freed must not end up with threads that will never use it. */
static void bursts_beside_idle_threads(void) {
    static cl_event events[20000];
    s = open_session();
    long before = 0;
    for (int round = 0; round < 32; round++) {
        if (round == 2) before = resident_kilobytes();
        for (size_t i = 0; i < COUNT(events); i++) OK(clEnqueueMarker(s.queue, &events[i]));
        for (size_t i = 0; i < COUNT(events); i++) OK(clReleaseEvent(events[i]));
        start(1, (pthread_t[1]){0}, make_one_and_wait);
    }
    CHECK_FLAT(before, 4096);
}

/* Plays a second, cl_khr_icd 2.0 loader, which owns the second word of the driver's objects. */
static void share_with_another_loader(int we_start) {
    void *driver = dlopen(getenv("CLSHIM_DRIVER") ?: getenv("SHARED_DRIVER"), RTLD_NOW);
    void *(*look_up)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    __typeof__(clGetPlatformIDs) *list = look_up("clIcdGetPlatformIDsKHR");
    cl_int (*set_data)(cl_platform_id, void *) = look_up("clIcdSetPlatformDispatchDataKHR");
    void **platform, *unreadable = (void *)0x11;
    if (we_start) s = open_session();
    OK(list(1, (cl_platform_id *)&platform, NULL));
    EQUAL(platform[1], NULL);
    OK(set_data((cl_platform_id)platform, unreadable));
    if (!we_start) s = open_session();
    churn();
    EQUAL(platform[1], unreadable);
    EQUAL(INFO(void **, clGetCommandQueueInfo, s.queue, MOCK_OWN_HANDLE)[1], unreadable);
}

static void another_loader_first(void) { share_with_another_loader(0); }
static void another_loader_second(void) { share_with_another_loader(1); }

int main(int argc, char **argv) {
    RUN_CASE(CASE(first_call_at_once), CASE(fork_while_busy), CASE(fork_before_the_first_call),
             CASE(exit_while_busy), CASE(exit_with_work_queued), CASE(calls_from_destructors),
             CASE(one_makes_another_releases), CASE(millions_alive), CASE(bursts_beside_idle_threads),
             CASE(another_loader_first), CASE(another_loader_second), CASE(releases_after_teardown));
}
