/* Prints a kernel's largest work-group, for its device and for NULL. */
#include "test.h"

int main(void) {
    session s = open_session();
    cl_kernel kernel = build_kernel(s, "kernel void nothing(void) {}", "nothing");
    printf("%zu ", INFO(size_t, clGetKernelWorkGroupInfo, kernel, s.device, CL_KERNEL_WORK_GROUP_SIZE));
    printf("%zu\n", INFO(size_t, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE));
}
