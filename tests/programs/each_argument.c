/* Launches a kernel with an argument of each kind, in two dimensions and from an offset, and prints what it wrote. */
#include "test.h"

static const char *source =
    "typedef struct { char small; int large; } pair;\n"
    "constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;\n"
    "kernel void run(global int *out, global int *alias, constant int *table, local int *shared, pair p, float4 v,\n"
    "                read_only image2d_t from, write_only image2d_t to, sampler_t edged, int unused) {\n"
    "    int2 at = (int2)(get_global_id(0) - get_global_offset(0), get_global_id(1));\n"
    "    shared[get_local_id(0) + 2 * get_local_id(1)] = table[at.x] + get_global_id(0);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[at.x + 4 * at.y] = shared[3] + p.small * p.large + 1000 * get_num_groups(0) + 10000 * get_work_dim();\n"
    "    alias[at.x + 4 * at.y] = get_global_size(0) + 10 * get_group_id(0) + 100 * get_local_size(1);\n"
    "    write_imagef(to, at, v * read_imagef(from, clamped, at + 1) + read_imagef(from, edged, at - 1));\n"
    "}\n";

int main(void) {
    session s = open_session();
    cl_kernel kernel = NEW(clCreateKernel, build_program(s, source, NULL), "run");
    static cl_int numbers[512], table[4] = {5, 6, 7, 8}, pair[2] = {3, 40};
    cl_float pixels[32], scale[4] = {1, 2, 3, 4};
    for (size_t i = 0; i < COUNT(pixels); i++) pixels[i] = i;
    cl_mem whole = new_buffer(s, sizeof numbers, numbers), constants = new_buffer(s, sizeof table, table);
    cl_buffer_region second_half = {sizeof numbers / 2, sizeof numbers / 2};
    cl_mem part = NEW(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half);
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
    cl_mem from = NEW(clCreateImage, s.context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels);
    cl_mem to = NEW(clCreateImage, s.context, 0, &format, &shape, NULL);
    cl_sampler edged = NEW(clCreateSampler, s.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    SET_ARG(kernel, 0, whole);
    SET_ARG(kernel, 1, part);
    SET_ARG(kernel, 2, constants);
    OK(clSetKernelArg(kernel, 3, 4 * sizeof(cl_int), NULL));
    SET_ARG(kernel, 4, pair);
    SET_ARG(kernel, 5, scale);
    SET_ARG(kernel, 6, from);
    SET_ARG(kernel, 7, to);
    SET_ARG(kernel, 8, edged);
    SET_ARG(kernel, 9, table[0]);
    size_t offset[] = {20, 0}, global[] = {4, 2, 1}, local[] = {2, 2}, origin[3] = {0};
    OK(clEnqueueNDRangeKernel(s.queue, kernel, 2, offset, global, local, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(s.queue, whole, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    OK(clEnqueueReadImage(s.queue, to, CL_TRUE, origin, global, 0, 0, pixels, 0, NULL, NULL));
    for (int i = 0; i < 8; i++) printf("%d %d\n", numbers[i], numbers[COUNT(numbers) / 2 + i]);
    for (size_t i = 0; i < COUNT(pixels); i++) printf("%g\n", pixels[i]);
}
