/* The hot calls allocate nothing once they are warm. For the null driver, whose own calls do not. */
#include "mock.h"

#include <errno.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static volatile long allocations;

void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return allocations++, __libc_realloc(old, size); }

int posix_memalign(void **place, size_t alignment, size_t size) {
    allocations++;
    return (*place = __libc_memalign(alignment, size)) ? 0 : ENOMEM;
}

int main(void) {
    session s = open_session();
    cl_kernel kernel = build_kernel(s, "kernel void k(global int *buffer, ulong scalar) {}", "k");
    cl_mem buffer = new_buffer(s, 64, NULL);
    CHECK(allocations > 0);
    long warm_allocations = 0, warm_kilobytes = 0;
    for (cl_ulong round = 0; round < 100000; round++) {
        if (round == 1000) warm_kilobytes = resident_kilobytes(), warm_allocations = allocations;
        cl_event events[5];
        SET_ARG(kernel, 0, buffer);
        SET_ARG(kernel, 1, round);
        launch(s, kernel, 1);
        for (cl_uint i = 0; i < 4; i++)
            OK(clEnqueueNDRangeKernel(s.queue, kernel, 1, NULL, &(size_t){1}, NULL, i, i ? events : NULL, &events[i]));
        OK(clEnqueueReadBuffer(s.queue, buffer, CL_FALSE, 0, 4, &(cl_int){0}, 4, events, &events[4]));
        OK(clWaitForEvents(COUNT(events), events));
        OK(clFinish(s.queue));
        for (size_t i = 0; i < COUNT(events); i++) OK(clReleaseEvent(events[i]));
    }
    EQUAL(allocations - warm_allocations, 0);
    CHECK_FLAT(warm_kilobytes, 256);
}
