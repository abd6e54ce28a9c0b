/* Cancels a thread that waits for an event. The C library unwinds its stack, through any frames of the loader's. */
#include "test.h"

#include <pthread.h>

static void *wait_for(void *event) {
    clWaitForEvents(1, event);
    return NULL;
}

int main(void) {
    cl_event event = NEW(clCreateUserEvent, open_session().context);
    pthread_t thread;
    void *result;
    /* The request takes effect when the thread first blocks, which is in the driver. */
    OK(pthread_create(&thread, NULL, wait_for, &event));
    OK(pthread_cancel(thread));
    OK(pthread_join(thread, &result));
    CHECK(result == PTHREAD_CANCELED);
    /* The driver's lock is still held, so its destructors must not run. */
    _exit(0);
}
