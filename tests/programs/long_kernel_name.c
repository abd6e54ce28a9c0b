/* Builds a kernel whose name fits no file name, and never launches it. */
#include "test.h"

int main(void) {
    char name[300] = "", source[400];
    memset(name, 'k', sizeof name - 1);
    sprintf(source, "kernel void %s(global int *out) { *out = 1; }", name);
    session s = open_session();
    cl_kernel kernel = build_kernel(s, source, name);
    OK(clFinish(s.queue));
    OK(clReleaseKernel(kernel));
    close_session(s);
}
