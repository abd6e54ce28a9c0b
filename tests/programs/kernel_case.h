/* Runs a kernel of the form that tests/kernels/README.md describes. */
#pragma once
#include "test.h"

enum { ITEMS = 64 };

static inline cl_uint input(cl_uint index) {
    cl_uint x = (index + 1) * 2654435761u;
    return x ^ (x >> 15);
}

/* Gives the first error, so that a driver that is made to fail can be told from wrong results. */
static inline cl_int try_kernel(session s, cl_kernel kernel, cl_uint out[ITEMS]) {
    cl_uint in[1024];
    for (cl_uint i = 0; i < COUNT(in); i++) in[i] = input(i);
    memset(out, 0, ITEMS * sizeof *out);
    size_t items = ITEMS;
    cl_int status;
    cl_mem from = clCreateBuffer(s.context, CL_MEM_COPY_HOST_PTR, sizeof in, in, &status);
    if (status) return status;
    cl_mem to = clCreateBuffer(s.context, CL_MEM_COPY_HOST_PTR, ITEMS * sizeof *out, out, &status);
    if (!status) status = clSetKernelArg(kernel, 0, sizeof from, &from);
    if (!status) status = clSetKernelArg(kernel, 1, sizeof to, &to);
    if (!status) status = clEnqueueNDRangeKernel(s.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    if (!status) status = clEnqueueReadBuffer(s.queue, to, CL_TRUE, 0, ITEMS * sizeof *out, out, 0, NULL, NULL);
    clFinish(s.queue);
    clReleaseMemObject(from);
    if (to) clReleaseMemObject(to);
    return status;
}
