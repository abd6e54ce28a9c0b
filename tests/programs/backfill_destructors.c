/* clSetContextDestructorCallback. */
#include "test.h"

static cl_context watched;
static char order[8];

static void CL_CALLBACK note(cl_context context, void *mark) {
    EQUAL(context, watched);
    strcat(order, mark);
}

static session watched_session(void) {
    session s = open_session();
    watched = s.context;
    order[0] = 0;
    OK(clSetContextDestructorCallback(s.context, note, "a"));
    OK(clSetContextDestructorCallback(s.context, note, "b"));
    return s;
}

#define OUTLIVED_BY(make, release)                                                                           \
    {                                                                                                        \
        session s = watched_session();                                                                       \
        __auto_type last = make;                                                                             \
        close_session(s);                                                                                    \
        CHECK(!order[0]);                                                                                    \
        OK(release(last));                                                                                   \
        printf("%s: %s\n", #release, order);                                                                 \
    }

static void after_the_last_object(void) {
    const char *source = "kernel void k() {}";
    OUTLIVED_BY((clRetainContext(s.context), s.context), clReleaseContext)
    OUTLIVED_BY(NEW(clCreateCommandQueue, s.context, s.device, 0), clReleaseCommandQueue)
    OUTLIVED_BY(new_buffer(s, 4, NULL), clReleaseMemObject)
    OUTLIVED_BY(NEW(clCreateSampler, s.context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST), clReleaseSampler)
    OUTLIVED_BY(build_program(s, source, NULL), clReleaseProgram)
    OUTLIVED_BY(build_kernel(s, source, "k"), clReleaseKernel)
    OUTLIVED_BY(({ cl_event e = NEW(clCreateUserEvent, s.context); clSetUserEventStatus(e, CL_COMPLETE); e; }),
        clReleaseEvent)
    printf("%d\n", clSetContextDestructorCallback(open_session().context, NULL, NULL));
}

static void after_real_work(void) {
    session s = watched_session();
    run_saxpy(s);
    close_session(s);
    /* A driver's thread may hold on for longer than clshim waits. Any later release looks again. */
    for (session other = open_session(); !order[1]; usleep(1000)) OK(clReleaseMemObject(new_buffer(other, 4, NULL)));
    puts(order);
}

static void refused(void) {
    session s = open_session();
    for (int i = 0; i < 2; i++) EQUAL(clSetContextDestructorCallback(s.context, note, "a"), CL_INVALID_OPERATION);
    close_session(s);
    CHECK(!order[0]);
}

int main(int argc, char **argv) { RUN_CASE(CASE(after_the_last_object), CASE(after_real_work), CASE(refused)); }
