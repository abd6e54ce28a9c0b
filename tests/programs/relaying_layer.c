/* layer.c, whose older entry point calls its newer one through the dynamic linker. clshim exports the same name. */
#define clInitLayer start_layer
#include "layer.c"
#undef clInitLayer

typedef const cl_icd_dispatch *table_pointer;

cl_int clInitLayerWithProperties(cl_uint slots, table_pointer target, cl_uint *own_slots, table_pointer *own,
                                 const cl_properties *properties) {
    CHECK(!properties);
    return start_layer(slots, target, own_slots, own);
}

cl_int clInitLayer(cl_uint slots, table_pointer target, cl_uint *own_slots, table_pointer *own) {
    return clInitLayerWithProperties(slots, target, own_slots, own, NULL);
}
