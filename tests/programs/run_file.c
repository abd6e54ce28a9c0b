/* run_file FILE [OPTIONS]: builds a kernel case and prints its results, or the error and the build log. */
#include "kernel_case.h"

int main(int argc, char **argv) {
    static char text[1 << 20];
    FILE *file = fopen(argv[1], "rb");
    CHECK(file);
    const char *source = text;
    size_t length = fread(text, 1, sizeof text, file);

    session s = open_session();
    cl_int status;
    cl_uint out[ITEMS];
    cl_kernel kernel = NULL;
    cl_program program = clCreateProgramWithSource(s.context, 1, &source, &length, &status);
    if (!status) status = clBuildProgram(program, 0, NULL, argc > 2 ? argv[2] : NULL, NULL, NULL);
    if (!status) kernel = clCreateKernel(program, "run", &status);
    if (getenv("TEST_ALSO_MAKE")) OK(clReleaseKernel(NEW(clCreateKernel, program, getenv("TEST_ALSO_MAKE"))));
    if (!status) status = try_kernel(s, kernel, out);
    if (status) printf("error %d\n", status);
    for (int i = 0; i < ITEMS && !status; i++) printf("%u%c", out[i], i == ITEMS - 1 ? '\n' : ' ');
    if (status == CL_BUILD_PROGRAM_FAILURE &&
        !clGetProgramBuildInfo(program, s.device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL))
        fputs(text, stdout);
    if (getenv("TEST_PRINT_OPTIONS")) puts(TEXT(clGetProgramBuildInfo, program, s.device, CL_PROGRAM_BUILD_OPTIONS));

    /* As an Android app ends. */
    if (getenv("TEST_NO_EXIT")) fflush(stdout), _exit(0);
    if (kernel) clReleaseKernel(kernel);
    if (program) clReleaseProgram(program);
}
