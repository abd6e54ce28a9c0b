/* A platform that reports cl_khr_icd hands out that extension's function, which lists the platform. */
#include "test.h"

int main(void) {
    cl_platform_id platform = first_platform(), listed;
    CHECK(strstr(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS), "cl_khr_icd"));
    EXTENSION(platform, clIcdGetPlatformIDsKHR);
    OK(clIcdGetPlatformIDsKHR(1, &listed, NULL));
    EQUAL(listed, platform);
}
