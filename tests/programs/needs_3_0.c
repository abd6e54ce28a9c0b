/* Names a 3.0 function but calls it only on a 3.0 platform, as ggml does. */
#include "test.h"

int main(void) {
    session s = open_session();
    const char *version = TEXT(clGetPlatformInfo, s.platform, CL_PLATFORM_VERSION);
    if (version[strlen("OpenCL ")] >= '3')
        OK(clReleaseMemObject(NEW(clCreateBufferWithProperties, s.context, NULL, 0, 64, NULL)));
    run_saxpy(s);
    printf("%.10s\n", version);
}
