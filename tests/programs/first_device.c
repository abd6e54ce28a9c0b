/* Prints the first device's name, by no calls but those that interceptor.c has. */
#include "test.h"

int main(void) {
    cl_device_id device;
    OK(clGetDeviceIDs(first_platform(), CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    puts(TEXT(clGetDeviceInfo, device, CL_DEVICE_NAME));
}
