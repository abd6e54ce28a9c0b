/* Every callback gets the application's handle and data, even after the application has released the object.
 * The mock fires them during the call, or with MOCK_CALLBACKS=late in the next clFinish. */
#include "mock.h"

static session s;

typedef struct {
    enum kind kind;
    void *handle, *parent;
    int order;
} record;

static int fired;

static void CL_CALLBACK on_destroyed(void *handle, void *data) {
    record *seen = data;
    CHECK(!seen->order);
    seen->handle = handle, seen->order = ++fired;
}

/* The object is still alive, so a callback may ask about it. */
static void CL_CALLBACK on_object(void *handle, void *data) {
    record *seen = data;
    seen->parent = parent_of(seen->kind, handle);
    on_destroyed(handle, data);
}

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *data) {
    CHECK(status == CL_COMPLETE || status == CL_RUNNING);
    on_object(event, data);
}

static void CL_CALLBACK on_free(cl_command_queue queue, cl_uint count, void *pointers[], void *data) {
    CHECK(count == 2 && pointers[1] == (void *)0x6000);
    on_object(queue, data);
}

/* Releases the object, lets others take its place if it was freed too early, and runs late callbacks. */
static void expect_after_release(record *seen, void *object, void *parent) {
    OK(kinds[seen->kind].release(object));
    void *others[] = {new_buffer(s, 4, NULL), NEW(clCreateUserEvent, s.context), NEW(make, PROGRAM, s.context)};
    OK(clFinish(s.queue));
    CHECK(seen->order);
    EQUAL(seen->handle, object);
    EQUAL(seen->parent, parent);
    OK(clReleaseMemObject(others[0]) | clReleaseEvent(others[1]) | clReleaseProgram(others[2]));
}

static void events(void) {
    record seen[2] = {{.kind = MARKER}, {.kind = MARKER}};
    cl_event event = NEW(make, MARKER, s.queue);
    OK(clSetEventCallback(event, CL_RUNNING, on_event, &seen[0]));
    OK(clSetEventCallback(event, CL_COMPLETE, on_event, &seen[1]));
    expect_after_release(&seen[1], event, s.queue);
    EQUAL(seen[0].handle, event);
}

static void CL_CALLBACK release_event(cl_event event, cl_int status, void *data) {
    on_event(event, status, data);
    OK(clReleaseEvent(event));
}

static void CL_CALLBACK retain_event(cl_event event, cl_int status, void *data) {
    on_event(event, status, data);
    OK(clRetainEvent(event));
}

static void counting_references_inside(void) {
    record released = {.kind = MARKER}, retained = {.kind = MARKER};
    OK(clSetEventCallback(NEW(make, MARKER, s.queue), CL_COMPLETE, release_event, &released));
    cl_event event = NEW(make, MARKER, s.queue);
    OK(clSetEventCallback(event, CL_COMPLETE, retain_event, &retained));
    expect_after_release(&retained, event, s.queue);
    CHECK(released.order);
    EQUAL(parent_of(MARKER, event), s.queue);
    OK(clReleaseEvent(event));
}

static void builds(void) {
    record built = {.kind = PROGRAM}, compiled = built, linked = built;
    cl_program program = NEW(make, PROGRAM, s.context), part = NEW(make, PROGRAM, s.context);
    OK(clBuildProgram(program, 0, NULL, NULL, (void *)on_object, &built));
    expect_after_release(&built, program, s.context);
    OK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, (void *)on_object, &compiled));
    program = NEW(clLinkProgram, s.context, 0, NULL, NULL, 1, &part, (void *)on_object, &linked);
    expect_after_release(&compiled, part, s.context);
    expect_after_release(&linked, program, s.context);
}

static void failed_builds(void) {
    record built = {.kind = PROGRAM}, compiled = built, linked = built;
    cl_program program = NEW(make, PROGRAM, s.context), part = NEW(make, PROGRAM, s.context);
    EQUAL(clBuildProgram(program, 0, NULL, "-fail", (void *)on_object, &built), CL_BUILD_PROGRAM_FAILURE);
    expect_after_release(&built, program, s.context);
    EQUAL(clCompileProgram(part, 0, NULL, "-fail", 0, NULL, NULL, (void *)on_object, &compiled),
          CL_COMPILE_PROGRAM_FAILURE);
    cl_int status;
    program = clLinkProgram(s.context, 0, NULL, "-fail", 1, &part, (void *)on_object, &linked, &status);
    EQUAL(status, CL_LINK_PROGRAM_FAILURE);
    expect_after_release(&compiled, part, s.context);
    expect_after_release(&linked, program, s.context);
}

/* With DRIVER_FAIL=clSetEventCallback. */
static void refused(void) {
    long before = resident_kilobytes();
    for (int i = 0; i < 50000; i++) {
        cl_event event = NEW(make, MARKER, s.queue);
        EQUAL(clSetEventCallback(event, CL_COMPLETE, on_event, NULL), CL_OUT_OF_HOST_MEMORY);
        OK(clReleaseEvent(event));
    }
    CHECK_FLAT(before, 1024);
}

static void destructors(void) {
    record first = {.kind = BUFFER}, second = first, of_program = {.kind = PROGRAM}, of_context = {.kind = CONTEXT};
    cl_mem buffer = new_buffer(s, 64, NULL), child = NEW(make, SUB_BUFFER, buffer);
    OK(clSetMemObjectDestructorCallback(buffer, (void *)on_destroyed, &first));
    OK(clSetMemObjectDestructorCallback(buffer, (void *)on_destroyed, &second));
    OK(clEnqueueFillBuffer(s.queue, buffer, "", 1, 0, 4, 0, NULL, NULL));
    OK(clReleaseMemObject(child));
    CHECK(!fired);
    expect_after_release(&first, buffer, NULL);
    CHECK(second.handle == buffer && second.order < first.order);

    cl_program program = NEW(make, PROGRAM, s.context);
    OK(clSetProgramReleaseCallback(program, (void *)on_destroyed, &of_program));
    expect_after_release(&of_program, program, NULL);

    cl_context context = NEW(make, CONTEXT, s.device);
    buffer = NEW(make, BUFFER, context);
    OK(clSetContextDestructorCallback(context, (void *)on_destroyed, &of_context));
    OK(clReleaseContext(context));
    CHECK(!of_context.order);
    OK(clReleaseMemObject(buffer));
    EQUAL(of_context.handle, context);
}

static void shared_memory(void) {
    __typeof__(clEnqueueSVMFree) *functions[] = {
        clEnqueueSVMFree, clGetExtensionFunctionAddressForPlatform(s.platform, "clEnqueueSVMFreeARM")};
    for (size_t i = 0; i < COUNT(functions); i++) {
        record seen = {.kind = QUEUE};
        cl_command_queue queue = NEW(clCreateCommandQueue, s.context, s.device, 0);
        OK(functions[i](queue, 2, (void *[]){(void *)0x5000, (void *)0x6000}, on_free, &seen, 0, NULL, NULL));
        expect_after_release(&seen, queue, s.context);
    }
}

static void CL_CALLBACK on_error(const char *text, const void *private, size_t size, void *data) {
    CHECK(!strcmp(text, "hello") && size == 7 && !memcmp(private, "private", 7));
    ++*(int *)data;
}

static void context_errors(void) {
    int calls = 0;
    OK(clReleaseContext(NEW(clCreateContext, NULL, 1, &s.device, on_error, &calls)));
    OK(clReleaseContext(NEW(clCreateContextFromType, NULL, CL_DEVICE_TYPE_GPU, on_error, &calls)));
    OK(clFinish(s.queue));
    EQUAL(calls, 2);
}

int main(int argc, char **argv) {
    s = open_session();
    CHECK(learn_kinds(s.platform));
    size_t before = LIVE_OBJECTS(s.platform);
    RUN_CASE(CASE(events), CASE(counting_references_inside), CASE(builds), CASE(failed_builds), CASE(refused),
             CASE(destructors), CASE(shared_memory), CASE(context_errors));
    EQUAL(LIVE_OBJECTS(s.platform), before);
}
