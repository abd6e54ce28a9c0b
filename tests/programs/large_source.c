/* large_source SPACE: builds nearly 16 MB of valid source, whose pointers are in that space, with a callback. */
#include "test.h"

static void CL_CALLBACK built(cl_program program, void *calls) { (void)program, ++*(int *)calls; }

int main(int argc, char **argv) {
    enum { SIZE = 16000000 };
    CHECK(argc == 2);
    char *source = malloc(SIZE + 100), *end = source;
    for (int i = 0; end < source + SIZE; i++) end += sprintf(end, "int f%d(%s int *p) { return p[1] + p[2]; }\n", i, argv[1]);
    session s = open_session();
    cl_program program = NEW(clCreateProgramWithSource, s.context, 1, (const char **)&source, NULL);
    int calls = 0;
    OK(clBuildProgram(program, 0, NULL, NULL, built, &calls));
    while (!__atomic_load_n(&calls, __ATOMIC_ACQUIRE)) usleep(1000);
    OK(clReleaseProgram(program));
}
