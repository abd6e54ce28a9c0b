/* Uses the calls that clshim emulates and prints all that comes of them, to be compared with PoCL's own. */
#include "test.h"

static session s;

#define SHOW(value) printf("%s = %ld\n", #value, (long)(value))

/* The error of a call that makes an object, which must not return one as well. */
#define ERROR_OF(function, ...)                                                                              \
    ({                                                                                                       \
        cl_int error_ = 1;                                                                                   \
        CHECK(!function(__VA_ARGS__, &error_));                                                              \
        error_;                                                                                              \
    })

static const cl_image_format RGBA = {CL_RGBA, CL_UNSIGNED_INT8};

static void show_bytes(const void *bytes, size_t size) {
    unsigned long long hash = 0;
    for (size_t i = 0; i < size; i++) hash = hash * 1000003 + ((const unsigned char *)bytes)[i];
    printf("%zu bytes: %llx\n", size, hash);
}

static void show_buffer(cl_mem buffer) {
    size_t size = INFO(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE);
    void *bytes = malloc(size);
    read_buffer(s, buffer, size, bytes);
    show_bytes(bytes, size);
    free(bytes);
}

static unsigned char *counting(void) {
    static unsigned char bytes[4096];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = i * 7 + i / 256;
    return bytes;
}

static void show_image(cl_mem image, size_t depth) {
    unsigned char pixels[4 * 4 * 3 * 2] = {0};
    size_t origin[3] = {0}, region[3] = {4, 3, depth};
    OK(clEnqueueReadImage(s.queue, image, CL_TRUE, origin, region, 0, 0, pixels, 0, NULL, NULL));
    show_bytes(pixels, sizeof pixels);
    SHOW(INFO(cl_uint, clGetMemObjectInfo, image, CL_MEM_TYPE));
    OK(clReleaseMemObject(image));
}

static cl_int state(cl_event event) { return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS); }
static cl_uint type(cl_event event) { return INFO(cl_uint, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE); }

static cl_command_queue out_of_order_queue(void) {
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    return NEW(clCreateCommandQueueWithProperties, s.context, s.device, properties);
}

static void buffers(void) {
    cl_mem_properties none[] = {0}, large[] = {0x41A6, 1, 0};
    for (int i = 0; i < 2; i++) {
        cl_mem buffer = NEW(clCreateBufferWithProperties, s.context, i ? none : NULL,
                            CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, 100, counting());
        show_buffer(buffer);
        SHOW(INFO(cl_mem_flags, clGetMemObjectInfo, buffer, CL_MEM_FLAGS));
        OK(clReleaseMemObject(buffer));
    }
    EQUAL(ERROR_OF(clCreateBufferWithProperties, s.context, large, 0, 64, NULL), CL_INVALID_PROPERTY);
    SHOW(ERROR_OF(clCreateBufferWithProperties, s.context, none, 0, 0, NULL));
    SHOW(ERROR_OF(clCreateBufferWithProperties, s.context, none, CL_MEM_COPY_HOST_PTR, 64, NULL));
    SHOW(ERROR_OF(clCreateBufferWithProperties, NULL, none, 0, 64, NULL));
}

static void images(void) {
    cl_mem_flags copy = CL_MEM_COPY_HOST_PTR;
    cl_image_desc flat = {CL_MEM_OBJECT_IMAGE2D, 4, 3, .image_row_pitch = 16};
    cl_image_desc deep = {CL_MEM_OBJECT_IMAGE3D, 4, 3, 2, .image_row_pitch = 16, .image_slice_pitch = 48};
    cl_mem_properties none[] = {0}, large[] = {0x41A6, 1, 0};
    show_image(NEW(clCreateImage, s.context, copy, &RGBA, &flat, counting()), 1);
    show_image(NEW(clCreateImage, s.context, copy, &RGBA, &deep, counting()), 2);
    show_image(NEW(clCreateImageWithProperties, s.context, NULL, copy, &RGBA, &flat, counting()), 1);
    show_image(NEW(clCreateImageWithProperties, s.context, none, copy, &RGBA, &deep, counting()), 2);
    show_image(NEW(clCreateImage2D, s.context, copy, &RGBA, 4, 3, 32, counting()), 1);
    show_image(NEW(clCreateImage3D, s.context, copy, &RGBA, 4, 3, 2, 32, 128, counting()), 2);
    EQUAL(ERROR_OF(clCreateImageWithProperties, s.context, large, copy, &RGBA, &flat, counting()), CL_INVALID_PROPERTY);
    SHOW(ERROR_OF(clCreateImage, s.context, copy, NULL, &flat, counting()));
    SHOW(ERROR_OF(clCreateImage, s.context, copy, &RGBA, NULL, counting()));
    SHOW(ERROR_OF(clCreateImage2D, s.context, 0, NULL, 4, 3, 0, NULL));
    SHOW(ERROR_OF(clCreateImage2D, s.context, 0, &RGBA, 1 << 30, 3, 0, NULL));
    SHOW(ERROR_OF(clCreateImage3D, s.context, copy, &RGBA, 4, 3, 2, 0, 0, NULL));
}

static void show_queue(cl_command_queue queue) {
    SHOW(INFO(cl_command_queue_properties, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES));
    session other = s;
    other.queue = queue;
    run_saxpy(other);
    OK(clReleaseCommandQueue(queue));
}

static void queues(void) {
    cl_queue_properties none[] = {0}, timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_queue_properties unknown[] = {0x7777, 1, 0};
    show_queue(NEW(clCreateCommandQueueWithProperties, s.context, s.device, NULL));
    show_queue(NEW(clCreateCommandQueueWithProperties, s.context, s.device, none));
    show_queue(NEW(clCreateCommandQueueWithProperties, s.context, s.device, timed));
    show_queue(NEW(clCreateCommandQueue, s.context, s.device, CL_QUEUE_PROFILING_ENABLE));
    SHOW(ERROR_OF(clCreateCommandQueueWithProperties, s.context, s.device, unknown));
    SHOW(ERROR_OF(clCreateCommandQueueWithProperties, s.context, NULL, timed));
    SHOW(ERROR_OF(clCreateCommandQueue, s.context, NULL, 0));
}

static void show_sampler(cl_sampler sampler) {
    SHOW(INFO(cl_bool, clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS));
    SHOW(INFO(cl_uint, clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE));
    SHOW(INFO(cl_uint, clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE));
    OK(clReleaseSampler(sampler));
}

static void samplers(void) {
    cl_sampler_properties none[] = {0}, unknown[] = {0x7777, 1, 0};
    cl_sampler_properties all[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE,
                                   CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP_TO_EDGE, 0};
    cl_sampler_properties twice[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, CL_SAMPLER_FILTER_MODE,
        CL_FILTER_LINEAR, 0};
    show_sampler(NEW(clCreateSamplerWithProperties, s.context, none));
    show_sampler(NEW(clCreateSamplerWithProperties, s.context, all));
    show_sampler(NEW(clCreateSampler, s.context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR));
    SHOW(ERROR_OF(clCreateSamplerWithProperties, s.context, unknown));
    SHOW(ERROR_OF(clCreateSamplerWithProperties, s.context, twice));
    SHOW(ERROR_OF(clCreateSampler, s.context, CL_FALSE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR));
}

static const char *const MIXED =
    "kernel void mixed(global long *out, char c, int i, long l, int4 v, long8 big, local int *room) {"
    "    room[0] = i;"
    "    out[0] = c; out[1] = room[0]; out[2] = l; out[3] = v.x + v.w; out[4] = big.s0 + big.s7; out[5] = 0;"
    "}";

static void set_mixed(cl_kernel kernel, cl_mem out, cl_int seed) {
    cl_char c = seed;
    cl_long l = (cl_long)seed << 40;
    cl_int4 v = {{seed, 0, 0, seed * 100}};
    cl_long8 big = {{seed, [7] = seed * 1000}};
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, c);
    SET_ARG(kernel, 2, seed);
    SET_ARG(kernel, 3, l);
    SET_ARG(kernel, 4, v);
    SET_ARG(kernel, 5, big);
    OK(clSetKernelArg(kernel, 6, 64 * seed, NULL));
}

static void clones(void) {
    cl_program program = build_program(s, MIXED, NULL);
    cl_kernel kernel;
    OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    cl_mem out = new_buffer(s, 48, NULL), other = new_buffer(s, 48, NULL);
    size_t one = 1;

    cl_kernel blank = NEW(clCloneKernel, kernel);
    SHOW(clEnqueueNDRangeKernel(s.queue, blank, 1, NULL, &one, NULL, 0, NULL, NULL));
    set_mixed(kernel, out, 3);
    SHOW(clSetKernelArg(kernel, 7, sizeof one, &one));
    OK(clRetainKernel(kernel));
    OK(clReleaseKernel(kernel));
    cl_kernel clone = NEW(clCloneKernel, kernel), second = NEW(clCloneKernel, clone);
    set_mixed(kernel, other, 5);
    SHOW(INFO(cl_ulong, clGetKernelWorkGroupInfo, clone, s.device, CL_KERNEL_LOCAL_MEM_SIZE));
    EQUAL(INFO(cl_program, clGetKernelInfo, clone, CL_KERNEL_PROGRAM), program);
    launch(s, kernel, 1);
    launch(s, clone, 1);
    show_buffer(out);
    show_buffer(other);

    /* A clone outlives its source, and may be changed before its first launch. */
    OK(clReleaseKernel(kernel));
    OK(clReleaseKernel(clone));
    cl_int changed = 77;
    SET_ARG(second, 2, changed);
    OK(clEnqueueTask(s.queue, second, 0, NULL, NULL));
    show_buffer(out);

    /* An argument that has been released does no harm if it is replaced. */
    OK(clFinish(s.queue));
    OK(clReleaseMemObject(out));
    clone = NEW(clCloneKernel, second);
    SET_ARG(clone, 0, other);
    launch(s, clone, 1);
    show_buffer(other);

    /* A new kernel inherits nothing from one whose handle it has. */
    OK(clReleaseKernel(clone));
    kernel = NEW(clCreateKernel, program, "mixed");
    clone = NEW(clCloneKernel, kernel);
    SHOW(clEnqueueNDRangeKernel(s.queue, clone, 1, NULL, &one, NULL, 0, NULL, NULL));
    SHOW(ERROR_OF(clCloneKernel, NULL));
}

static void svm_clones(void) {
    cl_kernel kernel = build_kernel(s, "kernel void put(global int *x) { *x = 42; }", "put");
    cl_int *shared = clSVMAlloc(s.context, CL_MEM_READ_WRITE, 4, 0);
    OK(clSetKernelArgSVMPointer(kernel, 0, shared));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, &shared));
    launch(s, NEW(clCloneKernel, kernel), 1);
    OK(clEnqueueSVMMap(s.queue, CL_TRUE, CL_MAP_READ, shared, 4, 0, NULL, NULL));
    EQUAL(*shared, 42);
    SHOW(*shared);
}

static void markers(void) {
    cl_command_queue queue = out_of_order_queue();
    cl_event gate = NEW(clCreateUserEvent, s.context), marker, unrelated, barrier, behind, all, old;
    cl_mem buffer = new_buffer(s, 4, NULL);
    cl_int word = 1;

    /* A marker waits for its list, and holds up nothing else. */
    OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker));
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, &word, 0, NULL, &unrelated));
    OK(clWaitForEvents(1, &unrelated));
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &all));
    OK(clEnqueueMarker(queue, &old));
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, &barrier));
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, &word, 0, NULL, &behind));
    OK(clFlush(queue));
    usleep(20000);
    cl_event events[] = {marker, all, old, barrier, behind};
    for (size_t i = 0; i < COUNT(events); i++) CHECK(state(events[i]) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(COUNT(events), events));
    for (size_t i = 0; i < COUNT(events); i++) {
        SHOW(type(events[i]));
        OK(clReleaseEvent(events[i]));
    }

    /* Handles are used again, and their types must not be. */
    for (size_t i = 0; i < 2 * COUNT(events); i++) {
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &word, 0, NULL, &behind));
        EQUAL(type(behind), CL_COMMAND_WRITE_BUFFER);
    }
    SHOW(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
    SHOW(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    SHOW(clEnqueueBarrier(queue));
    SHOW(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL));
    SHOW(clEnqueueBarrierWithWaitList(queue, 0, &gate, NULL));
    OK(clFinish(queue));
}

static void fills(void) {
    enum { SIZE = 1 << 20 };
    cl_mem buffer = new_buffer(s, SIZE, calloc(1, SIZE));
    cl_command_queue queue = out_of_order_queue();
    for (size_t pattern = 1; pattern <= 128; pattern *= 2) {
        cl_event gate = NEW(clCreateUserEvent, s.context), filled;
        unsigned char bytes[128];
        memcpy(bytes, counting() + pattern, pattern);
        OK(clEnqueueFillBuffer(queue, buffer, bytes, pattern, 3 * pattern, pattern * 5001, 1, &gate, &filled));
        memset(bytes, 0, pattern);
        CHECK(state(filled) > CL_COMPLETE);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clWaitForEvents(1, &filled));
        SHOW(type(filled));
        show_buffer(buffer);
    }
    SHOW(clEnqueueFillBuffer(queue, buffer, counting(), 3, 0, 12, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, buffer, counting(), 0, 0, 12, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, buffer, counting(), 256, 0, 256, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, buffer, NULL, 4, 0, 12, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, buffer, counting(), 4, 2, 12, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, buffer, counting(), 4, 0, 14, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, buffer, counting(), 4, SIZE - 4, 8, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, NULL, counting(), 4, 0, 8, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, buffer, counting(), 4, 0, 8, 1, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, new_buffer(open_session(), 8, NULL), counting(), 4, 0, 8, 0, NULL, NULL));
}

static void devices(void) {
    SHOW(clRetainDevice(s.device));
    for (int i = 0; i < 3; i++) SHOW(clReleaseDevice(s.device));
    SHOW(clRetainDevice(NULL));
    SHOW(clUnloadPlatformCompiler(s.platform));
    SHOW(!clGetExtensionFunctionAddressForPlatform(s.platform, "clNoSuchFunction"));
    SHOW(!clGetExtensionFunctionAddressForPlatform(s.platform, "clCreateCommandBufferKHR"));
    run_saxpy(s);
}

/* The cases below are judged by the specification: PoCL has no such function, or departs from it. */

static void tasks_and_waits(void) {
    cl_kernel kernel = build_kernel(s, "kernel void put(global int *x) { *x = get_global_size(0) + 41; }", "put");
    cl_command_queue queue = out_of_order_queue();
    cl_mem buffer = new_buffer(s, 4, NULL);
    cl_event gate = NEW(clCreateUserEvent, s.context), task, invalid = NULL;
    SET_ARG(kernel, 0, buffer);
    OK(clEnqueueWaitForEvents(queue, 1, &gate));
    OK(clEnqueueTask(queue, kernel, 0, NULL, &task));
    OK(clFlush(queue));
    usleep(20000);
    CHECK(state(task) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &task));
    EQUAL(type(task), CL_COMMAND_TASK);
    cl_int result;
    read_buffer(s, buffer, 4, &result);
    EQUAL(result, 42);
    EQUAL(clEnqueueWaitForEvents(queue, 0, NULL), CL_INVALID_VALUE);
    EQUAL(clEnqueueWaitForEvents(queue, 1, &invalid), CL_INVALID_EVENT);
    EQUAL(clEnqueueMarker(queue, NULL), CL_INVALID_VALUE);
}

static void null_buffers(void) {
    cl_kernel kernel = build_kernel(s, "kernel void k(global int *x, global int *none) { *x = none ? 1 : 42; }", "k");
    cl_mem buffer = new_buffer(s, 4, NULL);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, buffer);
    OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
    launch(s, NEW(clCloneKernel, kernel), 1);
    cl_int result;
    read_buffer(s, buffer, 4, &result);
    EQUAL(result, 42);
}

static void refusals_on_1_1(void) {
    cl_program program = build_program(s, MIXED, NULL);
    cl_image_desc line = {CL_MEM_OBJECT_IMAGE1D, .image_width = 4};
    cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES,
        CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    size_t size;
    EQUAL(ERROR_OF(clCreateCommandQueueWithProperties, s.context, s.device, on_device), CL_INVALID_QUEUE_PROPERTIES);
    EQUAL(ERROR_OF(clCreateImage, s.context, 0, &RGBA, &line, NULL), CL_INVALID_IMAGE_DESCRIPTOR);
    EQUAL(clCompileProgram(program, 0, NULL, "", 0, NULL, NULL, NULL, NULL), CL_COMPILER_NOT_AVAILABLE);
    EQUAL(ERROR_OF(clLinkProgram, s.context, 0, NULL, "", 1, &program, NULL, NULL), CL_LINKER_NOT_AVAILABLE);
    EQUAL(clGetKernelArgInfo(NEW(clCreateKernel, program, "mixed"), 0, CL_KERNEL_ARG_NAME, 0, NULL, &size),
          CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    EQUAL(clCreateSubDevices(s.device, equally, 0, NULL, NULL), CL_INVALID_VALUE);
    EQUAL(ERROR_OF(clCreatePipe, s.context, 0, 4, 4, NULL), CL_INVALID_OPERATION);
    EQUAL(clGetPipeInfo(new_buffer(s, 4, NULL), CL_PIPE_PACKET_SIZE, 0, NULL, &size), CL_INVALID_MEM_OBJECT);
    CHECK(!clSVMAlloc(s.context, CL_MEM_READ_WRITE, 4, 0));
    EQUAL(clGetPlatformInfo(s.platform, CL_PLATFORM_NUMERIC_VERSION, 0, NULL, &size), CL_INVALID_VALUE);
    printf("%.10s\n", TEXT(clGetPlatformInfo, s.platform, CL_PLATFORM_VERSION));
}

int main(int argc, char **argv) {
    s = open_session();
    RUN_CASE(CASE(buffers), CASE(images), CASE(queues), CASE(samplers), CASE(clones), CASE(svm_clones), CASE(markers),
             CASE(fills), CASE(devices), CASE(tasks_and_waits), CASE(null_buffers), CASE(refusals_on_1_1));
    OK(clFinish(s.queue));
}
