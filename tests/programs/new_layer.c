/* layer.c with the entry points of the Khronos loader's newer layer interface, and not the older one. */
#define clInitLayer start_layer
#include "layer.c"

cl_int clInitLayerWithProperties(cl_uint slots, const cl_icd_dispatch *target, cl_uint *own_slots,
                                 const cl_icd_dispatch **own, const cl_properties *properties) {
    CHECK(!properties || !*properties);
    return start_layer(slots, target, own_slots, own);
}

cl_int clDeinitLayer(void) {
    saw("the end");
    return CL_SUCCESS;
}
