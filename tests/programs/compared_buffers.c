/* compared_buffers unused|used|binary: a kernel that compares its buffers gets the right answers, and the application
 * sees only its own parameters. */
#include "test.h"

static const char *SOURCE =
    "kernel void compare(global char *a, uint skip, global char *b, global uint *out) {\n"
    "  a += skip;\n"
    "  global uint *mask = b != a ? (global uint *)(b + 4) : 0;\n"
    "  out[0] = a == b;\n"
    "  out[1] = mask ? mask[0] : 7;\n"
    "}\n";

enum { WORDS = 1024, ORIGIN = 2048 };

static void expect(session s, cl_kernel kernel, cl_mem out, cl_uint is_same, cl_uint word) {
    cl_uint got[2];
    size_t one = 1;
    OK(clEnqueueNDRangeKernel(s.queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(s.queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    CHECK(got[0] == is_same && got[1] == word);
}

static void set(cl_kernel kernel, cl_mem a, cl_uint skip, cl_mem b) {
    OK(clSetKernelArg(kernel, 2, sizeof b, &b));
    OK(clSetKernelArg(kernel, 1, sizeof skip, &skip));
    OK(clSetKernelArg(kernel, 0, sizeof a, &a));
}

static cl_program through_binary(session s, cl_program program) {
    size_t size;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    OK(clReleaseProgram(program));
    program = NEW(clCreateProgramWithBinary, s.context, 1, &s.device, &size, (const unsigned char **)&binary, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    free(binary);
    return program;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    session s = open_session();
    cl_program program = NEW(clCreateProgramWithSource, s.context, 1, &SOURCE, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    if (!strcmp(argv[1], "binary")) program = through_binary(s, program);
    cl_kernel kernel = NEW(clCreateKernel, program, "compare");

    cl_uint count, words[WORDS];
    char name[64];
    OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    CHECK(count == 4);
    CHECK(clGetKernelArgInfo(kernel, 4, CL_KERNEL_ARG_NAME, sizeof name, name, NULL) == CL_INVALID_ARG_INDEX);

    if (strcmp(argv[1], "unused")) {
        for (cl_uint i = 0; i < WORDS; i++) words[i] = 100 + i;
        cl_mem first = NEW(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, sizeof words, words);
        cl_mem second = NEW(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, sizeof words, words);
        cl_mem out = NEW(clCreateBuffer, s.context, 0, sizeof words, NULL);
        cl_buffer_region region = {ORIGIN, 64};
        cl_mem part = NEW(clCreateSubBuffer, first, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
        cl_ulong extra = 0;
        CHECK(clSetKernelArg(kernel, 4, sizeof extra, &extra) == CL_INVALID_ARG_INDEX);
        OK(clSetKernelArg(kernel, 3, sizeof out, &out));

        set(kernel, first, 0, first), expect(s, kernel, out, 1, 7);
        set(kernel, first, 0, second), expect(s, kernel, out, 0, 101);
        set(kernel, second, 4, second), expect(s, kernel, out, 0, 101);
        set(kernel, first, ORIGIN, part), expect(s, kernel, out, 1, 7);
        set(kernel, first, 0, part), expect(s, kernel, out, 0, 101 + ORIGIN / 4);

        /* A clone starts with its source's arguments, and then goes its own way. */
        cl_kernel clone = NEW(clCloneKernel, kernel);
        OK(clSetKernelArg(clone, 2, sizeof first, &first));
        expect(s, clone, out, 1, 7);
        expect(s, kernel, out, 0, 101 + ORIGIN / 4);
        OK(clReleaseKernel(clone));
    }
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}
