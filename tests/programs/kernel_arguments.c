/* What the mock driver is given by clSetKernelArg. */
#include "mock.h"

#include <sys/mman.h>

static session s;

static const char *SOURCE = "kernel void k(global int *buffer, sampler_t sampler, queue_t queue, image2d_t image,"
                            " pipe int pipe, constant int *table, size_t scalar, local int *scratch) {}";
enum { ARG_BUFFER, ARG_SAMPLER, ARG_QUEUE, ARG_IMAGE, ARG_PIPE, ARG_TABLE, ARG_SCALAR, ARG_SCRATCH };

/* Sets a pointer-sized argument, and returns what the driver got. */
static size_t pass(cl_kernel kernel, cl_uint index, const void *value) {
    const void *given = value;
    SET_ARG(kernel, index, given);
    EQUAL(given, value);
    return INFO(size_t, clGetKernelInfo, kernel, MOCK_LAST_ARGUMENT);
}

#define OWN(function, handle) INFO(size_t, function, handle, MOCK_OWN_HANDLE)

static void pass_each_kind_of_handle(cl_kernel kernel) {
    cl_mem buffer = new_buffer(s, 64, NULL), pipe = NEW(clCreatePipe, s.context, 0, 4, 4, NULL);
    cl_mem image = NEW(clCreateImage2D, s.context, 0, &(cl_image_format){CL_R, CL_FLOAT}, 2, 2, 0, NULL);
    cl_sampler sampler = NEW(clCreateSamplerWithProperties, s.context, NULL);
    EQUAL(pass(kernel, ARG_BUFFER, buffer), OWN(clGetMemObjectInfo, buffer));
    EQUAL(pass(kernel, ARG_TABLE, buffer), OWN(clGetMemObjectInfo, buffer));
    EQUAL(pass(kernel, ARG_IMAGE, image), OWN(clGetMemObjectInfo, image));
    EQUAL(pass(kernel, ARG_PIPE, pipe), OWN(clGetMemObjectInfo, pipe));
    EQUAL(pass(kernel, ARG_SAMPLER, sampler), OWN(clGetSamplerInfo, sampler));
    EQUAL(pass(kernel, ARG_QUEUE, s.queue), OWN(clGetCommandQueueInfo, s.queue));
    EQUAL(pass(kernel, ARG_BUFFER, NULL), 0);
}

static void handles(void) {
    cl_kernel kernel = build_kernel(s, SOURCE, "k");
    pass_each_kind_of_handle(kernel);
    OK(clSetKernelArg(kernel, ARG_BUFFER, sizeof(cl_mem), NULL));
    OK(clSetKernelArg(kernel, ARG_SCRATCH, sizeof(cl_mem), NULL));

    /* As in a packed structure. */
    cl_mem buffer = new_buffer(s, 64, NULL);
    char packed[1 + sizeof buffer] __attribute__((aligned(8)));
    memcpy(packed + 1, &buffer, sizeof buffer);
    OK(clSetKernelArg(kernel, ARG_BUFFER, sizeof buffer, packed + 1));
    EQUAL(INFO(size_t, clGetKernelInfo, kernel, MOCK_LAST_ARGUMENT), OWN(clGetMemObjectInfo, buffer));
}

/* A binary has no argument info to go by. */
static void handles_for_a_binary(void) {
    const unsigned char *binary = (const unsigned char *)"binary";
    cl_program program = NEW(clCreateProgramWithBinary, s.context, 1, &s.device, &(size_t){6}, &binary, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    pass_each_kind_of_handle(NEW(clCreateKernel, program, "k"));
}

static void scalars(void) {
    cl_kernel kernel = build_kernel(s, SOURCE, "k");
    size_t page = sysconf(_SC_PAGESIZE);
    char *readable = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *forbidden = readable + page;
    OK(mprotect(forbidden, page, PROT_NONE));
    cl_mem buffer = new_buffer(s, 64, NULL), released = new_buffer(s, 64, NULL);
    cl_event event = NEW(clCreateUserEvent, s.context);
    OK(clReleaseMemObject(released));

    const void *values[] = {NULL, (void *)1, (void *)-1, forbidden, &buffer, released, s.platform, s.device,
                            s.context, kernel, event};
    for (size_t i = 0; i < COUNT(values); i++) EQUAL(pass(kernel, ARG_SCALAR, values[i]), (size_t)values[i]);
    for (size_t offset = 1; offset < 32; offset++)
        EQUAL(pass(kernel, ARG_SCALAR, (char *)buffer + offset), (size_t)buffer + offset);
    /* Wherever wrappers live, the memory around them may be unmapped or never used. */
    for (size_t step = 1 << 12; step <= 1 << 30; step *= 2) {
        EQUAL(pass(kernel, ARG_SCALAR, (char *)buffer + step), (size_t)buffer + step);
        EQUAL(pass(kernel, ARG_SCALAR, (char *)buffer - step), (size_t)buffer - step);
    }

    OK(clSetKernelArg(kernel, ARG_SCALAR, 2, forbidden - 2));
    typedef struct { cl_mem first, second; } pair;
    SET_ARG(kernel, ARG_SCALAR, ((pair){buffer, buffer}));
    EQUAL(INFO(pair, clGetKernelInfo, kernel, MOCK_LAST_ARGUMENT).first, buffer);
}

/* Where a pointer has 32 bits, an int can be exactly a live handle. The kernel's declaration must decide. */
static void colliding_scalar(void) {
    cl_program built = build_program(s, SOURCE, "-DX=1"), plain = build_program(s, SOURCE, NULL);
    cl_program compiled = NEW(clCreateProgramWithSource, s.context, 1, &SOURCE, NULL);
    OK(clCompileProgram(compiled, 0, NULL, "-DY=2", 0, NULL, NULL, NULL, NULL));
    cl_program linked = NEW(clLinkProgram, s.context, 0, NULL, NULL, 1, &compiled, NULL, NULL);
    cl_kernel kernels[5] = {NEW(clCreateKernel, built, "k"), NEW(clCreateKernel, linked, "k")};
    kernels[2] = NEW(clCloneKernel, kernels[0]);
    OK(clCreateKernelsInProgram(plain, 2, &kernels[3], NULL));

    const void *live[] = {new_buffer(s, 64, NULL), NEW(clCreateSamplerWithProperties, s.context, NULL), s.queue};
    for (size_t k = 0; k < COUNT(kernels); k++) {
        pass_each_kind_of_handle(kernels[k]);
        for (size_t i = 0; i < COUNT(live); i++) {
            /* With 64 bits, the nearest that an int can come is the handle's low half. */
            cl_uint scalar = (uintptr_t)live[i];
            SET_ARG(kernels[k], ARG_SCALAR, scalar);
            EQUAL(INFO(cl_uint, clGetKernelInfo, kernels[k], MOCK_LAST_ARGUMENT), scalar);
        }
    }

#define OPTIONS(program) TEXT(clGetProgramBuildInfo, program, s.device, CL_PROGRAM_BUILD_OPTIONS)
    CHECK(!strcmp(OPTIONS(built), "-DX=1"));
    CHECK(!strcmp(OPTIONS(compiled), "-DY=2"));
    CHECK(!strcmp(OPTIONS(plain), ""));
    CHECK(!strcmp(OPTIONS(linked), ""));
    CHECK(!strcmp(OPTIONS(build_program(s, SOURCE, "-cl-kernel-arg-info")), "-cl-kernel-arg-info"));
}

int main(int argc, char **argv) {
    s = open_session();
    RUN_CASE(CASE(handles), CASE(handles_for_a_binary), CASE(scalars), CASE(colliding_scalar));
}
