/* Lets a test program reach OpenCL as an app does its private libOpenCL.so. stubs.inc is generated. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void *look_up(const char *name) {
    void *library = dlopen("libOpenCL.so", RTLD_NOW | RTLD_LOCAL);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return function;
}

#define STUB(result, name, parameters, arguments)                                                            \
    __attribute__((visibility("hidden"))) result name parameters {                                           \
        static void *_Atomic function;                                                                       \
        if (!function) function = look_up(#name);                                                            \
        return ((result(*) parameters)function)arguments;                                                    \
    }

#include "stubs.inc"
