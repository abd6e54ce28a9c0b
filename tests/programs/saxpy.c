/* An ordinary OpenCL 1.0 program: runs a kernel on every platform and checks its result. */
#include "test.h"

int main(void) {
    cl_platform_id platforms[8];
    cl_uint count = 0;
    cl_int status = clGetPlatformIDs(COUNT(platforms), platforms, &count);
    if (status != CL_SUCCESS) {
        printf("no platform (error %d)\n", status);
        return 2;
    }
    for (cl_uint i = 0; i < count; i++) {
        session s = open_platform(platforms[i]);
        run_saxpy(s);
        close_session(s);
        printf("%s: 1024 results, all right\n", TEXT(clGetPlatformInfo, platforms[i], CL_PLATFORM_NAME));
    }
}
