/* What the test programs share. A failed check prints its place and exits with status 1. */
#pragma once
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define FAIL(...)                                                                                            \
    (fflush(stdout), fprintf(stderr, "%s:%d: ", __FILE__, __LINE__), fprintf(stderr, __VA_ARGS__),           \
     fputc('\n', stderr), _exit(1))

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))

/* A driver lets go of what a command holds in its own time, which may be after clFinish has returned. */
#define EVENTUALLY(condition)                                                                                \
    for (int tries_ = 0; !(condition); tries_++) tries_ < 30000 ? (void)usleep(1000) : FAIL("%s stays false", #condition)

/* Compares numbers or handles. */
#define EQUAL(actual, expected)                                                                              \
    ({                                                                                                       \
        __typeof__(actual) actual_ = (actual), expected_ = (expected);                                       \
        if (actual_ != expected_)                                                                            \
            FAIL("%s is %ld, not %ld", #actual, (long)actual_, (long)expected_);                             \
    })

#define OK(call) EQUAL(call, CL_SUCCESS)

/* Calls a function whose last parameter is errcode_ret: `cl_event e = NEW(clCreateUserEvent, context);` */
#define NEW(function, ...)                                                                                   \
    ({                                                                                                       \
        cl_int status_ = 1;                                                                                  \
        __auto_type made_ = function(__VA_ARGS__, &status_);                                                 \
        if (status_ != CL_SUCCESS || !made_) FAIL("%s gave error %d", #function, status_);                   \
        made_;                                                                                               \
    })

/* The answer to a query: `INFO(cl_context, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT)` */
#define INFO(type, function, ...)                                                                            \
    ({                                                                                                       \
        type answer_;                                                                                        \
        size_t size_ = 0;                                                                                    \
        cl_int status_ = function(__VA_ARGS__, sizeof answer_, &answer_, &size_);                            \
        if (status_ != CL_SUCCESS || size_ != sizeof answer_)                                                \
            FAIL("%s(%s) gave error %d, size %zu", #function, #__VA_ARGS__, status_, size_);                 \
        answer_;                                                                                             \
    })

/* The text that answers a query. It lasts until this line runs again. */
#define TEXT(function, ...)                                                                                  \
    ({                                                                                                       \
        static __thread char text_[16384];                                                                   \
        OK(function(__VA_ARGS__, sizeof text_, text_, NULL));                                                \
        (const char *)text_;                                                                                 \
    })

/* Declares an extension function as a local variable of its own name. */
#define EXTENSION(platform, name)                                                                            \
    name##_fn name = (name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name);                   \
    CHECK(name)

typedef struct {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} session;

/* A context and a queue on the platform's first device, by OpenCL 1.0 calls alone. */
static inline session open_platform(cl_platform_id platform) {
    session s = {.platform = platform};
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &s.device, NULL));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    s.context = NEW(clCreateContext, properties, 1, &s.device, NULL, NULL);
    s.queue = NEW(clCreateCommandQueue, s.context, s.device, 0);
    return s;
}

static inline cl_platform_id first_platform(void) {
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    return platform;
}

static inline session open_session(void) { return open_platform(first_platform()); }

static inline void close_session(session s) {
    OK(clFinish(s.queue));
    OK(clReleaseCommandQueue(s.queue));
    OK(clReleaseContext(s.context));
}

static inline cl_program build_program(session s, const char *source, const char *options) {
    cl_program program = NEW(clCreateProgramWithSource, s.context, 1, &source, NULL);
    cl_int status = clBuildProgram(program, 1, &s.device, options, NULL, NULL);
    if (status != CL_SUCCESS)
        FAIL("build error %d\n%s", status, TEXT(clGetProgramBuildInfo, program, s.device, CL_PROGRAM_BUILD_LOG));
    return program;
}

/* Only the kernel holds its program. */
static inline cl_kernel build_kernel(session s, const char *source, const char *name) {
    cl_program program = build_program(s, source, NULL);
    cl_kernel kernel = NEW(clCreateKernel, program, name);
    OK(clReleaseProgram(program));
    return kernel;
}

/* `contents` may be NULL. */
static inline cl_mem new_buffer(session s, size_t size, const void *contents) {
    return NEW(clCreateBuffer, s.context, contents ? CL_MEM_COPY_HOST_PTR : 0, size, (void *)contents);
}

static inline void launch(session s, cl_kernel kernel, size_t items) {
    OK(clEnqueueNDRangeKernel(s.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

static inline void read_buffer(session s, cl_mem buffer, size_t size, void *into) {
    OK(clEnqueueReadBuffer(s.queue, buffer, CL_TRUE, 0, size, into, 0, NULL, NULL));
}

#define SET_ARG(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

/* Runs y = 3x + y on 1024 numbers and checks each. */
static inline void run_saxpy(session s) {
    cl_float a = 3, x[1024], y[1024];
    for (size_t i = 0; i < COUNT(x); i++) x[i] = i, y[i] = 2 * i + 1;
    cl_kernel kernel = build_kernel(s,
        "kernel void saxpy(float a, global const float *x, global float *y) {"
        "    size_t i = get_global_id(0);"
        "    y[i] += a * x[i];"
        "}", "saxpy");
    cl_mem buffers[] = {new_buffer(s, sizeof x, x), new_buffer(s, sizeof y, y)};
    SET_ARG(kernel, 0, a);
    SET_ARG(kernel, 1, buffers[0]);
    SET_ARG(kernel, 2, buffers[1]);
    launch(s, kernel, COUNT(x));
    read_buffer(s, buffers[1], sizeof y, y);
    for (size_t i = 0; i < COUNT(y); i++) EQUAL(y[i], 5 * i + 1);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(buffers[0]));
    OK(clReleaseMemObject(buffers[1]));
}

/* A symbol of the library that serves this program's OpenCL calls, or NULL. */
static inline void *opencl_symbol(const char *name) {
    void *library = dlopen(getenv("TEST_LIBRARY"), RTLD_NOW);
    if (!library) FAIL("%s", dlerror());
    return dlsym(library, name);
}

/* For a program of several cases: `RUN_CASE(CASE(one), CASE(two));` runs the one that argv[1] names. */
#define CASE(function) {#function, function}
#define RUN_CASE(...)                                                                                        \
    ({                                                                                                       \
        struct { const char *name; void (*run)(void); } cases_[] = {__VA_ARGS__};                            \
        size_t at_ = 0;                                                                                      \
        while (at_ < COUNT(cases_) && (argc < 2 || strcmp(argv[1], cases_[at_].name))) at_++;                \
        if (at_ == COUNT(cases_)) FAIL("no such case");                                                      \
        cases_[at_].run();                                                                                   \
    })
