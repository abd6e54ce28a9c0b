/* A layer that prints its own file name and each clCreateBuffer and clFinish that it passes on. */
#include "test.h"

#include <CL/cl_layer.h>

static cl_icd_dispatch table;
static const cl_icd_dispatch *next;

static void saw(const char *function) {
    Dl_info self;
    CHECK(dladdr(&table, &self));
    printf("%s saw %s\n", basename(self.dli_fname), function);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    saw("clCreateBuffer");
    return next->clCreateBuffer(context, flags, size, host, status);
}

static cl_int finish(cl_command_queue queue) {
    saw("clFinish");
    return next->clFinish(queue);
}

cl_int clGetLayerInfo(cl_layer_info query, size_t size, void *value, size_t *size_ret) {
    if (query != CL_LAYER_API_VERSION || (value && size < sizeof(cl_layer_api_version))) return CL_INVALID_VALUE;
    if (value) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (size_ret) *size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

/* Its table stops after clFinish and has empty slots: the loader must fill in the rest. */
cl_int clInitLayer(cl_uint slots, const cl_icd_dispatch *target, cl_uint *own_slots, const cl_icd_dispatch **own) {
    CHECK(slots >= 149);
    CHECK(!next);
    next = target;
    table.clCreateBuffer = create_buffer;
    table.clFinish = finish;
    table.clEnqueueReadBuffer = (void *)abort;
    *own_slots = offsetof(cl_icd_dispatch, clFinish) / sizeof(void *) + 1;
    *own = &table;
    /* Real layers look at the platforms as they start. */
    if (getenv("LAYER_LISTS_PLATFORMS")) OK(target->clGetPlatformIDs(0, NULL, &(cl_uint){0}));
    return CL_SUCCESS;
}
