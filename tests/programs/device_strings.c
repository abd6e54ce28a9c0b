/* Prints the first device's name, then its extensions from both queries, one on a line. */
#include "test.h"

int main(void) {
    session s = open_session();
    const char *name = TEXT(clGetDeviceInfo, s.device, CL_DEVICE_NAME);
    size_t size = 0;
    char too_small[1];
    OK(clGetDeviceInfo(s.device, CL_DEVICE_NAME, 0, NULL, &size));
    EQUAL(size, strlen(name) + 1);
    EQUAL(clGetDeviceInfo(s.device, CL_DEVICE_NAME, sizeof too_small, too_small, NULL), CL_INVALID_VALUE);
    puts(name);

    char *listed = strdup(TEXT(clGetDeviceInfo, s.device, CL_DEVICE_EXTENSIONS));
    for (char *word = strtok(listed, " "); word; word = strtok(NULL, " ")) puts(word);
    cl_name_version versioned[128];
    OK(clGetDeviceInfo(s.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof versioned, versioned, &size));
    for (size_t i = 0; i < size / sizeof *versioned; i++) puts(versioned[i].name);
}
