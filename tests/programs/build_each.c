/* build_each build|callback|link SOURCE...: builds the sources at once, each on a thread, and prints for each its
 * status and whether its log blames a crash. A link takes its options from TEST_LINK_OPTIONS. */
#include "test.h"
#include <pthread.h>
#include <semaphore.h>

static session s;
static const char *way;

static void CL_CALLBACK on_built(cl_program program, void *done) {
    CHECK(program);
    sem_post(done);
}

static void *build(void *source) {
    cl_program program = NEW(clCreateProgramWithSource, s.context, 1, (const char **)&source, NULL);
    if (!strcmp(way, "callback")) {
        sem_t done;
        sem_init(&done, 0, 0);
        clBuildProgram(program, 0, NULL, NULL, on_built, &done);
        sem_wait(&done);
    } else if (!strcmp(way, "link")) {
        OK(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
        return clLinkProgram(s.context, 0, NULL, getenv("TEST_LINK_OPTIONS"), 1, &program, NULL, NULL, NULL);
    } else {
        clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    }
    return program;
}

int main(int argc, char **argv) {
    pthread_t threads[argc];
    s = open_session();
    way = argv[1];
    for (int i = 2; i < argc; i++) pthread_create(&threads[i], NULL, build, argv[i]);
    for (int i = 2; i < argc; i++) {
        void *program;
        pthread_join(threads[i], &program);
        const char *log = TEXT(clGetProgramBuildInfo, program, s.device, CL_PROGRAM_BUILD_LOG);
        cl_build_status status = INFO(cl_build_status, clGetProgramBuildInfo, program, s.device, CL_PROGRAM_BUILD_STATUS);
        printf("%s%s\n", status == CL_BUILD_SUCCESS ? "built" : "failed", strstr(log, "process died") ? " for crashes" : "");
    }
}
