/* Under a limit on address space. For the null driver, which needs no memory for an event. */
#include "test.h"

#include <sys/resource.h>

int main(void) {
    OK(setrlimit(RLIMIT_AS, &(struct rlimit){100000 << 10, 100000 << 10}));
    static cl_event events[2000000];
    session s = open_session();
    cl_program program = build_program(s, "kernel void k() {}", NULL);
    size_t made = 0;
    cl_int status;
    while (!(status = clEnqueueMarkerWithWaitList(s.queue, 0, NULL, &events[made]))) CHECK(++made < COUNT(events));
    EQUAL(status, CL_OUT_OF_HOST_MEMORY);
    CHECK(made > 100000);

    CHECK(!clCreateBuffer(s.context, 0, 4, NULL, &status) && status == CL_OUT_OF_HOST_MEMORY);
    CHECK(!clCreateCommandQueue(s.context, s.device, 0, &status) && status == CL_OUT_OF_HOST_MEMORY);
    CHECK(!clCreateKernel(program, "k", &status) && status == CL_OUT_OF_HOST_MEMORY);
    OK(clEnqueueMarkerWithWaitList(s.queue, 0, NULL, NULL));

    while (made) OK(clReleaseEvent(events[--made]));
    OK(clReleaseMemObject(new_buffer(s, 4, NULL)));
}
