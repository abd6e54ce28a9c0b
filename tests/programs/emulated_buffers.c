/* Emulated command buffers on the null driver, beside forks and beside another driver's own. */
#include "command_buffer.h"

#include <pthread.h>
#include <sys/wait.h>

static commands record_launches(session s) {
    find_command_buffers(s.platform);
    cl_kernel kernel = build_kernel(s, "kernel void k() {}", "k");
    commands buffer = new_commands(s.queue);
    for (int i = 0; i < 200; i++) OK(RECORD(NDRangeKernel, buffer, kernel, 1, NULL, &(size_t){1}, NULL));
    OK(khr.FinalizeCommandBuffer(buffer));
    return buffer;
}

static void *replay_for_ever(void *buffer) {
    for (;;) replay(buffer);
    return NULL;
}

/* A replay holds its queue's lock nearly all the time, and the null driver has no lock of its own. */
static void fork_while_replaying(void) {
    session s = open_session();
    commands busy = record_launches(s), idle = record_launches(s);
    OK(pthread_create(&(pthread_t){0}, NULL, replay_for_ever, busy));
    for (int i = 0, status; i < 50; i++) {
        pid_t child = fork();
        if (child == 0) alarm(60), replay(idle), _exit(0);
        EQUAL(waitpid(child, &status, 0), child);
        EQUAL(status, 0);
    }
}

/* The second platform has command buffers of its own. */
static void only_live_emulated_ones_are_accepted(void) {
    cl_platform_id platforms[2];
    OK(clGetPlatformIDs(2, platforms, NULL));
    find_command_buffers(platforms[1]);
    commands foreign = new_commands(open_platform(platforms[1]).queue);
    commands own = record_launches(open_platform(platforms[0]));
    EQUAL(khr.FinalizeCommandBuffer(foreign), INVALID_COMMAND_BUFFER);
    EQUAL(khr.ReleaseCommandBuffer(foreign), INVALID_COMMAND_BUFFER);
    OK(khr.ReleaseCommandBuffer(own));
    EQUAL(khr.RetainCommandBuffer(own), INVALID_COMMAND_BUFFER);
}

int main(int argc, char **argv) { RUN_CASE(CASE(fork_while_replaying), CASE(only_live_emulated_ones_are_accepted)); }
