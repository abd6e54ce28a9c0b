/* The places where a handle travels, with real kernels: every case also passes on plain PoCL. */
#include "test.h"

#include <stdatomic.h>

static session s;

static const char *const INCREMENT = "kernel void increment(global int *p) { p[get_global_id(0)] += 1; }"
                                     "kernel void other(global int *p) { p[0] = 7; }";

static cl_int first_int(cl_mem buffer) {
    cl_int value;
    read_buffer(s, buffer, sizeof value, &value);
    return value;
}

/* Runs a kernel of one buffer on 41, and releases the kernel. */
static cl_int run_on_41(cl_kernel kernel) {
    cl_mem buffer = new_buffer(s, sizeof(cl_int), &(cl_int){41});
    SET_ARG(kernel, 0, buffer);
    launch(s, kernel, 1);
    cl_int result = first_int(buffer);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    return result;
}

static void queries(void) {
    EQUAL(first_platform(), s.platform);
    EQUAL(open_session().device, s.device);
    EQUAL(INFO(cl_platform_id, clGetDeviceInfo, s.device, CL_DEVICE_PLATFORM), s.platform);
    EQUAL(INFO(cl_device_id, clGetDeviceInfo, s.device, CL_DEVICE_PARENT_DEVICE), NULL);
    EQUAL(INFO(cl_device_id, clGetContextInfo, s.context, CL_CONTEXT_DEVICES), s.device);
    EQUAL(INFO(cl_context, clGetCommandQueueInfo, s.queue, CL_QUEUE_CONTEXT), s.context);
    EQUAL(INFO(cl_device_id, clGetCommandQueueInfo, s.queue, CL_QUEUE_DEVICE), s.device);

    cl_mem buffer = new_buffer(s, 64, NULL);
    EQUAL(INFO(cl_context, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT), s.context);
    EQUAL(INFO(cl_mem, clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT), NULL);
    cl_sampler sampler = NEW(clCreateSampler, s.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    EQUAL(INFO(cl_context, clGetSamplerInfo, sampler, CL_SAMPLER_CONTEXT), s.context);

    cl_program program = build_program(s, INCREMENT, NULL);
    EQUAL(INFO(cl_context, clGetProgramInfo, program, CL_PROGRAM_CONTEXT), s.context);
    EQUAL(INFO(cl_device_id, clGetProgramInfo, program, CL_PROGRAM_DEVICES), s.device);
    cl_kernel kernels[4] = {0};
    cl_uint count;
    OK(clCreateKernelsInProgram(program, COUNT(kernels), kernels, &count));
    CHECK(count == 2 && !kernels[2]);
    kernels[2] = NEW(clCloneKernel, kernels[0]);
    for (size_t i = 0; i < 3; i++) {
        EQUAL(INFO(cl_program, clGetKernelInfo, kernels[i], CL_KERNEL_PROGRAM), program);
        EQUAL(INFO(cl_context, clGetKernelInfo, kernels[i], CL_KERNEL_CONTEXT), s.context);
    }

    cl_event marker, user = NEW(clCreateUserEvent, s.context);
    OK(clEnqueueMarkerWithWaitList(s.queue, 0, NULL, &marker));
    EQUAL(INFO(cl_command_queue, clGetEventInfo, marker, CL_EVENT_COMMAND_QUEUE), s.queue);
    EQUAL(INFO(cl_context, clGetEventInfo, marker, CL_EVENT_CONTEXT), s.context);
    EQUAL(INFO(cl_command_queue, clGetEventInfo, user, CL_EVENT_COMMAND_QUEUE), NULL);
    EQUAL(INFO(cl_context, clGetEventInfo, user, CL_EVENT_CONTEXT), s.context);
}

static void answer_sizes(void) {
    size_t size = 0;
    OK(clGetContextInfo(s.context, CL_CONTEXT_DEVICES, 0, NULL, &size));
    EQUAL(size, sizeof(cl_device_id));
    cl_device_id devices[3] = {NULL, (cl_device_id)5, (cl_device_id)6};
    OK(clGetContextInfo(s.context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL));
    CHECK(devices[0] == s.device && devices[1] == (cl_device_id)5);
    EQUAL(clGetContextInfo(s.context, CL_CONTEXT_DEVICES, size - 1, devices, NULL), CL_INVALID_VALUE);
    OK(clGetDeviceIDs(s.platform, CL_DEVICE_TYPE_ALL, COUNT(devices), devices, NULL));
    CHECK(devices[0] == s.device && devices[2] == (cl_device_id)6);
    /* A query that belongs to another function is the driver's to refuse. */
    EQUAL(clGetCommandQueueInfo(s.queue, CL_MEM_CONTEXT, sizeof devices, devices, NULL), CL_INVALID_VALUE);
}

static void context_properties(void) {
    const cl_context_properties given[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)s.platform, 0};
    cl_context from_type = NEW(clCreateContextFromType, given, CL_DEVICE_TYPE_ALL, NULL, NULL);
    EQUAL(INFO(cl_device_id, clGetContextInfo, from_type, CL_CONTEXT_DEVICES), s.device);
    cl_context contexts[] = {s.context, from_type};
    for (size_t i = 0; i < COUNT(contexts); i++) {
        typedef struct { cl_context_properties items[COUNT(given)]; } list;
        list answer = INFO(list, clGetContextInfo, contexts[i], CL_CONTEXT_PROPERTIES);
        CHECK(!memcmp(&answer, given, sizeof given));
    }
    size_t size = 1;
    cl_context plain = NEW(clCreateContext, NULL, 1, &s.device, NULL, NULL);
    OK(clGetContextInfo(plain, CL_CONTEXT_PROPERTIES, 0, NULL, &size));
    EQUAL(size, 0);

    cl_int status;
    const cl_context_properties wrong[] = {CL_CONTEXT_PLATFORM, 1, 0};
    EQUAL(clCreateContext(wrong, 1, &s.device, NULL, NULL, &status), NULL);
    EQUAL(status, CL_INVALID_PLATFORM);
    EQUAL(clCreateContextFromType(wrong, CL_DEVICE_TYPE_ALL, NULL, NULL, &status), NULL);
    EQUAL(status, CL_INVALID_PLATFORM);
}

static void held_only_by_the_driver(void) {
    cl_mem parent = new_buffer(s, 256, (cl_int[64]){41});
    cl_mem child = NEW(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 64});
    cl_program program = build_program(s, INCREMENT, NULL);
    cl_kernel kernel = NEW(clCreateKernel, program, "other");
    OK(clReleaseMemObject(parent));
    OK(clReleaseProgram(program));
    OK(clReleaseContext(s.context));
    /* These would take the place of anything freed too early. */
    for (int i = 0; i < 20; i++) new_buffer(s, 4, NULL), NEW(clCreateUserEvent, s.context);

    EQUAL(INFO(cl_context, clGetCommandQueueInfo, s.queue, CL_QUEUE_CONTEXT), s.context);
    EQUAL(INFO(cl_mem, clGetMemObjectInfo, child, CL_MEM_ASSOCIATED_MEMOBJECT), parent);
    EQUAL(INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), program);
    OK(clRetainMemObject(parent));
    OK(clRetainProgram(program));
    OK(clReleaseMemObject(child));
    OK(clReleaseKernel(kernel));
    for (int i = 0; i < 20; i++) new_buffer(s, 4, NULL), NEW(clCreateUserEvent, s.context);
    EQUAL(first_int(parent), 41);
    EQUAL(run_on_41(NEW(clCreateKernel, program, "increment")), 42);
}

static void values_used_again(void) {
    cl_kernel kernel = build_kernel(s, INCREMENT, "increment");
    session other = open_session();
    for (cl_int i = 0; i < 200; i++) {
        cl_mem elsewhere = new_buffer(other, sizeof i, &i);
        EQUAL(INFO(cl_context, clGetMemObjectInfo, elsewhere, CL_MEM_CONTEXT), other.context);
        OK(clReleaseMemObject(elsewhere));
        cl_event event = NEW(clCreateUserEvent, other.context);
        OK(clSetUserEventStatus(event, CL_COMPLETE));
        OK(clReleaseEvent(event));
        cl_mem buffer = new_buffer(s, sizeof i, &i);
        EQUAL(INFO(cl_context, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT), s.context);
        SET_ARG(kernel, 0, buffer);
        launch(s, kernel, 1);
        EQUAL(first_int(buffer), i + 1);
        OK(clReleaseMemObject(buffer));
    }
}

static void wait_lists(void) {
    cl_event events[1000], gate = NEW(clCreateUserEvent, s.context), last;
    for (size_t i = 0; i < COUNT(events); i++) OK(clEnqueueMarkerWithWaitList(s.queue, 1, &gate, &events[i]));
    OK(clEnqueueBarrierWithWaitList(s.queue, COUNT(events), events, &last));
    CHECK(INFO(cl_int, clGetEventInfo, last, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(COUNT(events), events));

    cl_event untouched = last, with_null[] = {last, NULL};
    cl_mem buffer = new_buffer(s, 4, NULL);
#define READ(count, list) clEnqueueReadBuffer(s.queue, buffer, CL_TRUE, 0, 4, &(cl_int){0}, count, list, &untouched)
    EQUAL(READ(2, with_null), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(READ(1, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(READ(0, events), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(untouched, last);
    EQUAL(clWaitForEvents(0, NULL), CL_INVALID_VALUE);
}

static void images_and_samplers(void) {
    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_int pixels[16] = {0, 0, 0, 0, 30};
    cl_mem buffer = new_buffer(s, sizeof pixels, pixels), out = new_buffer(s, sizeof(cl_int), NULL);
    cl_image_desc on_buffer = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4, .buffer = buffer};
    cl_mem line = NEW(clCreateImage, s.context, CL_MEM_READ_ONLY, &format, &on_buffer, NULL);
    EQUAL(on_buffer.buffer, buffer);
    EQUAL(INFO(cl_mem, clGetImageInfo, line, CL_IMAGE_BUFFER), buffer);
    cl_mem square = NEW(clCreateImage2D, s.context, CL_MEM_COPY_HOST_PTR, &format, 2, 2, 0, pixels);
    cl_sampler sampler = NEW(clCreateSampler, s.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    cl_kernel kernel = build_kernel(s,
        "kernel void k(image1d_buffer_t line, image2d_t square, sampler_t sampler, global int *out) {"
        "    *out = read_imagei(line, 1).x + read_imagei(square, sampler, (int2)(9, 0)).x;"
        "}", "k");
    SET_ARG(kernel, 0, line);
    SET_ARG(kernel, 1, square);
    SET_ARG(kernel, 2, sampler);
    SET_ARG(kernel, 3, out);
    launch(s, kernel, 1);
    EQUAL(first_int(out), 60);
}

static void CL_CALLBACK add_natively(void *block) {
    cl_int **words = block;
    *words[3] = *words[1] + (intptr_t)words[0];
}

static void native_kernel(void) {
    cl_mem buffers[] = {new_buffer(s, sizeof(cl_int), &(cl_int){40}), new_buffer(s, sizeof(cl_int), NULL)};
    void *block[] = {(void *)2, buffers[0], NULL, buffers[1]};
    const void *places[] = {&block[1], &block[3]};
    OK(clEnqueueNativeKernel(s.queue, add_natively, block, sizeof block, 2, buffers, places, 0, NULL, NULL));
    CHECK(block[1] == buffers[0] && block[3] == buffers[1]);
    EQUAL(first_int(buffers[1]), 42);
}

static void sub_devices(void) {
    cl_device_id parts[2];
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    OK(clCreateSubDevices(s.device, one_unit, COUNT(parts), parts, NULL));
    EQUAL(INFO(cl_device_id, clGetDeviceInfo, parts[0], CL_DEVICE_PARENT_DEVICE), s.device);
    EQUAL(INFO(cl_platform_id, clGetDeviceInfo, parts[0], CL_DEVICE_PLATFORM), s.platform);
    session part = {s.platform, parts[0], NEW(clCreateContext, NULL, 1, parts, NULL, NULL), NULL};
    part.queue = NEW(clCreateCommandQueue, part.context, parts[0], 0);
    EQUAL(INFO(cl_device_id, clGetCommandQueueInfo, part.queue, CL_QUEUE_DEVICE), parts[0]);
    run_saxpy(part);
    /* Counting references to a root device does nothing. */
    for (int i = 0; i < 3; i++) OK(clReleaseDevice(s.device));
    run_saxpy(s);
}

static void compile_and_link(void) {
    const char *sources[] = {"int add(int);", "int add(int x) { return x + 2; }",
                             "#include \"add.h\"\nkernel void k(global int *p) { *p = add(*p); }"};
    cl_program parts[3];
    for (size_t i = 0; i < 3; i++) parts[i] = NEW(clCreateProgramWithSource, s.context, 1, &sources[i], NULL);
    OK(clCompileProgram(parts[1], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    OK(clCompileProgram(parts[2], 1, &s.device, NULL, 1, parts, (const char *[]){"add.h"}, NULL, NULL));
    cl_program linked = NEW(clLinkProgram, s.context, 1, &s.device, NULL, 2, &parts[1], NULL, NULL);
    EQUAL(INFO(cl_context, clGetProgramInfo, linked, CL_PROGRAM_CONTEXT), s.context);
    EQUAL(run_on_41(NEW(clCreateKernel, linked, "k")), 43);
}

static void program_from_binary(void) {
    cl_program original = build_program(s, INCREMENT, NULL);
    size_t size = INFO(size_t, clGetProgramInfo, original, CL_PROGRAM_BINARY_SIZES);
    const unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program copy = NEW(clCreateProgramWithBinary, s.context, 1, &s.device, &size, &binary, NULL);
    OK(clBuildProgram(copy, 0, NULL, NULL, NULL, NULL));
    EQUAL(INFO(cl_device_id, clGetProgramInfo, copy, CL_PROGRAM_DEVICES), s.device);
    EQUAL(run_on_41(NEW(clCreateKernel, copy, "increment")), 42);
}

static void *_Atomic reported;

static void wait_for_report(void *expected) {
    EVENTUALLY(reported);
    EQUAL(atomic_exchange(&reported, NULL), expected);
}

static void CL_CALLBACK report_queue(cl_command_queue queue, cl_uint count, void *pointers[], void *unused) {
    CHECK(count == 1 && !unused);
    clSVMFree(s.context, pointers[0]);
    reported = queue;
}

static void shared_memory(void) {
    cl_int *shared = clSVMAlloc(s.context, CL_MEM_READ_WRITE, sizeof *shared, 0), result;
    cl_kernel kernel = build_kernel(s, INCREMENT, "increment");
    OK(clEnqueueSVMMemcpy(s.queue, CL_TRUE, shared, &(cl_int){41}, sizeof *shared, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(kernel, 0, shared));
    launch(s, kernel, 1);
    OK(clEnqueueSVMMemcpy(s.queue, CL_TRUE, &result, shared, sizeof result, 0, NULL, NULL));
    EQUAL(result, 42);
    OK(clEnqueueSVMFree(s.queue, 1, (void **)&shared, report_queue, NULL, 0, NULL, NULL));
    OK(clFinish(s.queue));
    wait_for_report(s.queue);
}

static void command_buffer(void) {
    EXTENSION(s.platform, clCreateCommandBufferKHR);
    EXTENSION(s.platform, clCommandNDRangeKernelKHR);
    EXTENSION(s.platform, clFinalizeCommandBufferKHR);
    EXTENSION(s.platform, clEnqueueCommandBufferKHR);
    EXTENSION(s.platform, clGetCommandBufferInfoKHR);
    cl_mem buffer = new_buffer(s, sizeof(cl_int), &(cl_int){40});
    cl_kernel kernel = build_kernel(s, INCREMENT, "increment");
    SET_ARG(kernel, 0, buffer);
    cl_command_buffer_khr commands = NEW(clCreateCommandBufferKHR, 1, &s.queue, NULL);
    OK(clCommandNDRangeKernelKHR(commands, NULL, NULL, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL, NULL));
    OK(clFinalizeCommandBufferKHR(commands));
    EQUAL(INFO(cl_uint, clGetCommandBufferInfoKHR, commands, CL_COMMAND_BUFFER_NUM_QUEUES_KHR), 1);
    for (cl_uint queues = 0; queues < 2; queues++) {
        cl_event done;
        OK(clEnqueueCommandBufferKHR(queues, queues ? &s.queue : NULL, commands, 0, NULL, &done));
        EQUAL(INFO(cl_command_queue, clGetEventInfo, done, CL_EVENT_COMMAND_QUEUE), s.queue);
        OK(clFinish(s.queue));
        EVENTUALLY(INFO(cl_uint, clGetCommandBufferInfoKHR, commands, CL_COMMAND_BUFFER_STATE_KHR) ==
                   CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
    }
    EQUAL(first_int(buffer), 42);
}

static void CL_CALLBACK report_event(cl_event event, cl_int status, void *queue) {
    EQUAL(status, CL_COMPLETE);
    EQUAL(queue, s.queue);
    reported = event;
}

static void CL_CALLBACK report_buffer(cl_mem buffer, void *expected) {
    EQUAL(buffer, expected);
    reported = buffer;
}

static void callbacks_after_release(void) {
    cl_event gate = NEW(clCreateUserEvent, s.context), marker;
    OK(clEnqueueMarkerWithWaitList(s.queue, 1, &gate, &marker));
    OK(clSetEventCallback(marker, CL_COMPLETE, report_event, s.queue));
    OK(clReleaseEvent(marker));
    for (int i = 0; i < 20; i++) NEW(clCreateUserEvent, s.context);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    wait_for_report(marker);

    cl_mem buffer = new_buffer(s, 4, NULL);
    gate = NEW(clCreateUserEvent, s.context);
    OK(clSetMemObjectDestructorCallback(buffer, report_buffer, buffer));
    OK(clEnqueueFillBuffer(s.queue, buffer, "", 1, 0, 4, 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    CHECK(!reported);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(s.queue));
    wait_for_report(buffer);
}

int main(int argc, char **argv) {
    s = open_session();
    RUN_CASE(CASE(queries), CASE(answer_sizes), CASE(context_properties), CASE(held_only_by_the_driver),
             CASE(values_used_again), CASE(wait_lists), CASE(images_and_samplers), CASE(native_kernel),
             CASE(sub_devices), CASE(compile_and_link), CASE(program_from_binary), CASE(shared_memory),
             CASE(command_buffer), CASE(callbacks_after_release));
    OK(clFinish(s.queue));
}
