/* stress OPERATIONS [flat]: eight threads create, share, query and release every kind of object on the mock
 * driver, with callbacks that call OpenCL. Each check compares the driver's serial number for a handle. */
#include "mock.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 8, PLACES = 6 };

typedef struct {
    void *handle, *parent;
    size_t serial, parent_serial;
} object;

static struct {
    pthread_mutex_t lock;
    object held;
} shared[KINDS][PLACES];

static session s;
static atomic_long callbacks_due, callbacks_fired;

/* A new reference to what is in a place, if anything is. */
static object borrow(enum kind kind, cl_ulong *state) {
    __auto_type place = &shared[kind][kind == ROOT_DEVICE ? 0 : roll(state, PLACES)];
    pthread_mutex_lock(&place->lock);
    object held = place->held;
    if (held.handle) OK(kinds[kind].retain(held.handle));
    pthread_mutex_unlock(&place->lock);
    return held;
}

static void put(enum kind kind, unsigned index, object new) {
    pthread_mutex_lock(&shared[kind][index].lock);
    object old = shared[kind][index].held;
    shared[kind][index].held = new;
    pthread_mutex_unlock(&shared[kind][index].lock);
    if (old.handle) OK(kinds[kind].release(old.handle));
}

static void verify(enum kind kind, object known) {
    EQUAL(serial_of(kind, known.handle), known.serial);
    EQUAL(parent_of(kind, known.handle), known.parent);
    EQUAL(serial_of(kinds[kind].parent, known.parent), known.parent_serial);
}

static object *for_callback(object known) {
    callbacks_due++;
    return memcpy(malloc(sizeof known), &known, sizeof known);
}

static void CL_CALLBACK on_destroyed(void *handle, void *data) {
    EQUAL(handle, ((object *)data)->handle);
    free(data);
    OK(clReleaseEvent(NEW(clCreateUserEvent, s.context)));
    callbacks_fired++;
}

static void CL_CALLBACK on_built(cl_program program, void *data) {
    verify(PROGRAM, *(object *)data);
    on_destroyed(program, data);
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *data) {
    EQUAL(status, CL_COMPLETE);
    verify(MARKER, *(object *)data);
    on_destroyed(event, data);
}

static void create(enum kind kind, cl_ulong *state) {
    object parent = borrow(kinds[kind].parent, state);
    if (!parent.handle) return;
    void *handle = NEW(make, kind, parent.handle);
    object made = {handle, parent.handle, serial_of(kind, handle), parent.serial};
    OK(kinds[kinds[kind].parent].release(parent.handle));
    if (kind == CONTEXT) OK(clSetContextDestructorCallback(handle, (void *)on_destroyed, for_callback(made)));
    if (kind == BUFFER) OK(clSetMemObjectDestructorCallback(handle, (void *)on_destroyed, for_callback(made)));
    if (kind == PROGRAM) OK(clBuildProgram(handle, 0, NULL, NULL, on_built, for_callback(made)));
    if (kind == MARKER) OK(clSetEventCallback(handle, CL_COMPLETE, on_complete, for_callback(made)));
    put(kind, roll(state, PLACES), made);
}

static void use(enum kind kind, cl_kernel own_kernel, cl_ulong *state) {
    object known = borrow(kind, state);
    if (!known.handle) return;
    verify(kind, known);
    if (kind == BUFFER || kind == SUB_BUFFER) {
        SET_ARG(own_kernel, 0, known.handle);
        EQUAL(INFO(size_t, clGetKernelInfo, own_kernel, MOCK_LAST_ARGUMENT),
              INFO(size_t, clGetMemObjectInfo, known.handle, MOCK_OWN_HANDLE));
    }
    if (kind == QUEUE) OK(clFinish(known.handle));
    if (kind == MARKER) OK(clWaitForEvents(1, (cl_event *)&known.handle));
    /* The parent may have had no reference of the application's for some time. */
    OK(kinds[kinds[kind].parent].retain(known.parent));
    OK(kinds[kind].release(known.handle));
    EQUAL(serial_of(kinds[kind].parent, known.parent), known.parent_serial);
    OK(kinds[kinds[kind].parent].release(known.parent));
}

static long steps_each;
static pthread_barrier_t barrier;
static long warm_kilobytes;

static void *work(void *seed) {
    cl_ulong state = (uintptr_t)seed * 0x9E3779B97F4A7C15;
    cl_kernel kernel = build_kernel(s, "kernel void k(global int *buffer) {}", "k");
    for (long step = 0; step < steps_each; step++) {
        if (step == steps_each / 5 && pthread_barrier_wait(&barrier)) warm_kilobytes = resident_kilobytes();
        enum kind kind = 1 + roll(&state, KINDS - 1);
        roll(&state, 2) ? create(kind, &state) : use(kind, kernel, &state);
    }
    OK(clReleaseKernel(kernel));
    return NULL;
}

int main(int argc, char **argv) {
    /* Once the places are full, the cheapest step makes five calls. */
    steps_each = atol(argv[1]) / 5 / THREADS;
    s = open_session();
    CHECK(learn_kinds(s.platform));
    size_t live = LIVE_OBJECTS(s.platform);
    shared[ROOT_DEVICE][0].held = (object){.handle = s.device, .serial = serial_of(ROOT_DEVICE, s.device)};

    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, work, (void *)(i + 1)));
    for (size_t i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
    if (argc > 2) CHECK_FLAT(warm_kilobytes, 1024);

    for (enum kind kind = 1; kind < KINDS; kind++)
        for (unsigned index = 0; index < PLACES; index++) put(kind, index, (object){0});
    OK(clFinish(s.queue));
    CHECK(callbacks_due > steps_each / 2);
    EQUAL((long)callbacks_fired, callbacks_due);
    EQUAL(LIVE_OBJECTS(s.platform), live);
    close_session(s);
}
