/* hasty CASE: programs on the mock that leave clshim no time. */
#include "test.h"
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>

static session s;
static _Atomic int stop, calls;

static void CL_CALLBACK release_it(cl_program program, void *unused) {
    (void)unused;
    calls++;
    OK(clReleaseProgram(program));
}

/* The mock calls back inside the link, and aborts on a handle that has been freed. */
static void release_in_link_callback(void) {
    const char *source = "kernel void k() {}";
    cl_program object = NEW(clCreateProgramWithSource, s.context, 1, &source, NULL);
    OK(clCompileProgram(object, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    NEW(clLinkProgram, s.context, 0, NULL, "-cl-fast-relaxed-math", 1, &object, release_it, NULL);
    OK(clFinish(s.queue));
    EQUAL(calls, 1);
}

static void *build_for_ever(void *unused) {
    for (char source[64]; !stop; calls++) {
        sprintf(source, "kernel void k() { /* %d */ }", calls);
        OK(clReleaseProgram(build_program(s, source, NULL)));
    }
    return unused;
}

static int visit(struct dl_phdr_info *library, size_t size, void *unused) { return (void)library, (void)size, (void)unused, 0; }

/* A child that is forked while the linker's list is locked hangs at its first dlopen or exception. */
static void fork_beside_builds(void) {
    pthread_t builder;
    pthread_create(&builder, NULL, build_for_ever, NULL);
    for (int forks = 0; forks < 300 || calls < 300; forks++) {
        int status = 1;
        pid_t child = fork();
        if (!child) alarm(60), _exit(dl_iterate_phdr(visit, NULL));
        waitpid(child, &status, 0);
        EQUAL(status, 0);
    }
    stop = 1;
    pthread_join(builder, NULL);
}

int main(int argc, char **argv) {
    s = open_session();
    RUN_CASE(CASE(release_in_link_callback), CASE(fork_beside_builds));
}
