/* two_kernels first|second|all: makes one or both of a program's kernels, runs them, and prints what they say. */
#include "kernel_case.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    session s = open_session();
    cl_program program = build_program(s,
        "kernel void first(global const uint *in, global uint *out) { out[get_global_id(0)] = 1; }\n"
        "kernel __attribute__((vec_type_hint(int2))) void second(global const int *from, global int *to) {\n"
        "    to[get_global_id(0)] = 2;\n"
        "}\n", "-cl-kernel-arg-info");
    cl_kernel kernels[2] = {0};
    if (strcmp(argv[1], "all")) kernels[0] = NEW(clCreateKernel, program, argv[1]);
    else OK(clCreateKernelsInProgram(program, 2, kernels, NULL));
    for (size_t i = 0; i < COUNT(kernels) && kernels[i]; i++) {
        cl_uint out[ITEMS];
        OK(try_kernel(s, kernels[i], out));
        printf("%s gives %u: ", TEXT(clGetKernelInfo, kernels[i], CL_KERNEL_FUNCTION_NAME), out[0]);
        printf("%s, ", TEXT(clGetKernelArgInfo, kernels[i], 1, CL_KERNEL_ARG_NAME));
        printf("%s, ", TEXT(clGetKernelInfo, kernels[i], CL_KERNEL_ATTRIBUTES));
        printf("%zu\n", INFO(size_t, clGetKernelWorkGroupInfo, kernels[i], s.device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    }
}
