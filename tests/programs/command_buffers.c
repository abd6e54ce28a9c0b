/* The emulation of cl_khr_command_buffer. */
#include "command_buffer.h"
#include <pthread.h>

static session s;
static const size_t ONE = 1;

/* Appends a digit to a number, which so tells the order of the launches. */
static const char *const APPEND = "kernel void append(global long *x, int digit) { *x = *x * 10 + digit; }";

static cl_mem new_number(void) { return new_buffer(s, 8, &(cl_long){0}); }

static cl_long number_in(cl_mem buffer) {
    cl_long number;
    read_buffer(s, buffer, 8, &number);
    return number;
}

static cl_uint record_append(commands buffer, cl_kernel kernel, cl_mem number, cl_int digit, cl_uint after) {
    cl_uint point;
    SET_ARG(kernel, 0, number);
    SET_ARG(kernel, 1, digit);
    cl_uint *list = after ? &after : NULL;
    OK(khr.CommandNDRangeKernel(buffer, NULL, NULL, kernel, 1, NULL, &ONE, NULL, !!after, list, &point, NULL));
    return point;
}

static cl_command_queue queue_with(cl_command_queue_properties properties) {
    return NEW(clCreateCommandQueue, s.context, s.device, properties);
}

static cl_uint type(cl_event event) { return INFO(cl_uint, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE); }
static cl_ulong when(cl_event event, cl_uint what) { return INFO(cl_ulong, clGetEventProfilingInfo, event, what); }

static void captures_arguments(void) {
    cl_kernel kernel = build_kernel(s, APPEND, "append");
    cl_mem first = new_number(), second = new_number();
    commands buffer = new_commands(s.queue);
    record_append(buffer, kernel, first, 1, 0);
    record_append(buffer, kernel, second, 7, 0);
    record_append(buffer, kernel, first, 2, 0);
    OK(khr.FinalizeCommandBuffer(buffer));
    EQUAL(number_in(first), 0);
    cl_int nine = 9;
    SET_ARG(kernel, 1, nine);
    replay(buffer);
    launch(s, kernel, 1);
    replay(buffer);
    EQUAL(number_in(first), 12912);
    EQUAL(number_in(second), 77);
}

static _Atomic int destroyed;
static void CL_CALLBACK count_destruction(cl_mem memory, void *unused) { (void)memory, (void)unused, destroyed++; }

static void retains_objects(void) {
    cl_command_queue queue = queue_with(0);
    cl_kernel kernel = build_kernel(s, APPEND, "append");
    cl_mem source = new_buffer(s, 8, &(cl_long){5}), number = new_number();
    OK(clSetMemObjectDestructorCallback(source, count_destruction, NULL));
    commands buffer = new_commands(queue);
    OK(RECORD(CopyBuffer, buffer, source, number, 0, 0, 8));
    record_append(buffer, kernel, number, 6, 0);
    OK(clReleaseMemObject(source));
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(queue));
    OK(khr.FinalizeCommandBuffer(buffer));
    OK(khr.RetainCommandBuffer(buffer));
    OK(khr.ReleaseCommandBuffer(buffer));
    EQUAL(destroyed, 0);
    EQUAL(INFO(cl_command_queue, khr.GetCommandBufferInfo, buffer, BUFFER_QUEUES), queue);

    /* A replay outlives its command buffer. */
    cl_event gate = NEW(clCreateUserEvent, s.context), done;
    OK(khr.EnqueueCommandBuffer(1, &s.queue, buffer, 1, &gate, &done));
    OK(khr.ReleaseCommandBuffer(buffer));
    EQUAL(khr.RetainCommandBuffer(buffer), INVALID_COMMAND_BUFFER);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &done));
    OK(clReleaseEvent(done));
    EQUAL(number_in(number), 56);
    EVENTUALLY(destroyed);
}

static void orders_commands(void) {
    cl_command_queue loose = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), queues[] = {s.queue, loose};
    cl_kernel kernel = build_kernel(s, APPEND, "append");

    /* No replay may wait for this command, which is no part of it. PoCL 3.1's own markers wait for all earlier
       commands whatever their list, so this is tried only on 1.1, where the markers are clshim's. */
    cl_event never = NEW(clCreateUserEvent, s.context);
    if (strstr(TEXT(clGetPlatformInfo, s.platform, CL_PLATFORM_VERSION), "OpenCL 1.1"))
        OK(clEnqueueCopyBuffer(loose, new_number(), new_number(), 0, 0, 8, 1, &never, NULL));

    for (int recorded_on = 0; recorded_on < 2; recorded_on++)
        for (int replayed_on = 0; replayed_on < 2; replayed_on++) {
            cl_mem a = new_number(), b = new_number();
            commands buffer = new_commands(queues[recorded_on]);
            OK(khr.CommandBarrierWithWaitList(buffer, NULL, NULL, 0, NULL, NULL, NULL));
            cl_uint last_a = 0, last_b = 0;
            for (int digit = 1; digit <= 5; digit++) {
                last_a = record_append(buffer, kernel, a, digit, last_a);
                last_b = record_append(buffer, kernel, b, 10 - digit, last_b);
            }
            OK(khr.CommandBarrierWithWaitList(buffer, NULL, NULL, 1, &last_a, NULL, NULL));
            record_append(buffer, kernel, a, 6, 0);
            OK(khr.CommandBarrierWithWaitList(buffer, NULL, NULL, 0, NULL, NULL, NULL));
            record_append(buffer, kernel, a, 7, 0);
            record_append(buffer, kernel, b, 4, 0);
            OK(khr.FinalizeCommandBuffer(buffer));

            cl_event gate = NEW(clCreateUserEvent, s.context), first, second;
            OK(khr.EnqueueCommandBuffer(1, &queues[replayed_on], buffer, 1, &gate, &first));
            OK(khr.EnqueueCommandBuffer(1, &queues[replayed_on], buffer, 1, &first, &second));
            OK(clFlush(queues[replayed_on]));
            usleep(20000);
            CHECK(INFO(cl_int, clGetEventInfo, first, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_RUNNING);
            OK(clSetUserEventStatus(gate, CL_COMPLETE));
            OK(clWaitForEvents(1, &second));
            EQUAL(type(second), COMMAND_BUFFER_EVENT);
            EQUAL(number_in(a), 12345671234567);
            EQUAL(number_in(b), 987654987654);
        }
    OK(clSetUserEventStatus(never, CL_COMPLETE));
    OK(clFinish(loose));
}

static _Atomic cl_uint type_in_callback;
static void CL_CALLBACK note_type(cl_event event, cl_int status, void *unused) {
    (void)status, (void)unused, type_in_callback = type(event);
}

static void has_one_event(void) {
    cl_kernel slow = build_kernel(s,
        "kernel void spin(global volatile long *x) { for (int i = 0; i < 3000000; i++) *x += i; }", "spin");
    cl_mem number = new_number(), other = new_number();
    SET_ARG(slow, 0, number);
    for (int loose = 0; loose < 2; loose++) {
        cl_command_queue queue = queue_with(CL_QUEUE_PROFILING_ENABLE | loose);
        commands buffer = new_commands(queue);
        OK(RECORD(NDRangeKernel, buffer, slow, 1, NULL, &ONE, NULL));
        OK(khr.CommandBarrierWithWaitList(buffer, NULL, NULL, 0, NULL, NULL, NULL));
        OK(RECORD(FillBuffer, buffer, other, "x", 1, 0, 8));
        OK(khr.FinalizeCommandBuffer(buffer));

        cl_event gate = NEW(clCreateUserEvent, s.context), event;
        cl_ulong time;
        OK(khr.EnqueueCommandBuffer(0, NULL, buffer, 1, &gate, &event));
        EQUAL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &time, NULL),
            CL_PROFILING_INFO_NOT_AVAILABLE);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clRetainEvent(event));
        OK(clReleaseEvent(event));
        OK(clWaitForEvents(1, &event));
        EQUAL(type(event), COMMAND_BUFFER_EVENT);
        EQUAL(INFO(cl_command_queue, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE), queue);
        for (cl_uint what = CL_PROFILING_COMMAND_QUEUED; what < CL_PROFILING_COMMAND_END; what++)
            CHECK(when(event, what) <= when(event, what + 1));
        /* Three million dependent stores take more than this on any processor, so the span has the first command. */
        CHECK(when(event, CL_PROFILING_COMMAND_END) - when(event, CL_PROFILING_COMMAND_START) > 300000);
        OK(clReleaseEvent(event));

        gate = NEW(clCreateUserEvent, s.context);
        type_in_callback = 0;
        OK(khr.EnqueueCommandBuffer(0, NULL, buffer, 1, &gate, &event));
        OK(clSetEventCallback(event, CL_COMPLETE, note_type, NULL));
        OK(clReleaseEvent(event));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(queue));
        EVENTUALLY(type_in_callback);
        EQUAL(type_in_callback, COMMAND_BUFFER_EVENT);
    }
}

static void states_and_errors(void) {
    cl_ulong simultaneous[] = {BUFFER_FLAGS, 1, 0}, mutable[] = {BUFFER_FLAGS, 2, 0}, given[3];
    cl_int error;
    CHECK(!khr.CreateCommandBuffer(1, &s.queue, mutable, &error) && error == CL_INVALID_VALUE);
    CHECK(!khr.CreateCommandBuffer(1, &(cl_command_queue){0}, NULL, &error) && error == CL_INVALID_COMMAND_QUEUE);
    commands buffer = NEW(khr.CreateCommandBuffer, 1, &s.queue, simultaneous);
    OK(khr.GetCommandBufferInfo(buffer, BUFFER_PROPERTIES, sizeof given, given, NULL));
    CHECK(!memcmp(given, simultaneous, sizeof given));
    EQUAL(INFO(cl_context, khr.GetCommandBufferInfo, buffer, BUFFER_CONTEXT), s.context);
    EQUAL(INFO(cl_uint, khr.GetCommandBufferInfo, buffer, BUFFER_REFERENCES), 1);
    EQUAL(INFO(cl_uint, khr.GetCommandBufferInfo, buffer, BUFFER_STATE), 0);
    EQUAL(khr.EnqueueCommandBuffer(0, NULL, buffer, 0, NULL, NULL), CL_INVALID_OPERATION);
    EQUAL(khr.FinalizeCommandBuffer((commands)s.queue), INVALID_COMMAND_BUFFER);
    EQUAL(khr.FinalizeCommandBuffer((commands)8), INVALID_COMMAND_BUFFER);
    EQUAL(khr.CommandBarrierWithWaitList(buffer, NULL, NULL, 1, &(cl_uint){1}, NULL, NULL), INVALID_SYNC_POINTS);
    EQUAL(khr.CommandBarrierWithWaitList(buffer, s.queue, NULL, 0, NULL, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
    EQUAL(RECORD(FillBuffer, buffer, new_buffer(open_session(), 4, NULL), "x", 1, 0, 4), CL_INVALID_CONTEXT);

    /* Parts of one buffer overlap where the whole would. */
    size_t step = INFO(cl_uint, clGetDeviceInfo, s.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    cl_mem whole = new_buffer(s, 2 * step, NULL);
    cl_mem half = NEW(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){step, step});
    EQUAL(RECORD(CopyBuffer, buffer, whole, half, step - 1, 0, 2), CL_MEM_COPY_OVERLAP);
    OK(RECORD(CopyBuffer, buffer, whole, half, 0, 0, step));
    OK(RECORD(CopyBuffer, buffer, whole, half, 0, 0, 0));

    cl_kernel pairs = build_kernel(s, "__attribute__((reqd_work_group_size(2, 1, 1))) kernel void k() {}", "k");
    size_t two = 2, four = 4;
    EQUAL(RECORD(NDRangeKernel, buffer, NULL, 1, NULL, &four, &two), CL_INVALID_KERNEL);
    EQUAL(RECORD(NDRangeKernel, buffer, pairs, 0, NULL, &four, &two), CL_INVALID_WORK_DIMENSION);
    EQUAL(RECORD(NDRangeKernel, buffer, pairs, 1, NULL, &four, &four), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(RECORD(NDRangeKernel, buffer, pairs, 1, &(size_t){-1}, &four, &two), CL_INVALID_GLOBAL_OFFSET);
    OK(RECORD(NDRangeKernel, buffer, pairs, 1, NULL, &four, NULL));

    OK(khr.FinalizeCommandBuffer(buffer));
    EQUAL(INFO(cl_uint, khr.GetCommandBufferInfo, buffer, BUFFER_STATE), 1);
    EQUAL(khr.FinalizeCommandBuffer(buffer), CL_INVALID_OPERATION);
    EQUAL(RECORD(NDRangeKernel, buffer, pairs, 1, NULL, &four, &two), CL_INVALID_OPERATION);
    EQUAL(khr.EnqueueCommandBuffer(0, NULL, buffer, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(khr.EnqueueCommandBuffer(1, (cl_command_queue[]){open_session().queue}, buffer, 0, NULL, NULL),
        CL_INVALID_CONTEXT);
    replay(buffer);

    /* A launch with an argument missing is refused when recorded or, where only the driver can tell, when replayed. */
    buffer = new_commands(s.queue);
    error = RECORD(NDRangeKernel, buffer, build_kernel(s, APPEND, "append"), 1, NULL, &ONE, NULL);
    OK(khr.FinalizeCommandBuffer(buffer));
    EQUAL(error ? error : khr.EnqueueCommandBuffer(0, NULL, buffer, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
}

static void moves_shared_memory(void) {
    char *from = clSVMAlloc(s.context, CL_MEM_READ_WRITE, 8, 0), *to = clSVMAlloc(s.context, CL_MEM_READ_WRITE, 8, 0);
    commands buffer = new_commands(s.queue);
    EQUAL(RECORD(SVMMemcpy, buffer, from + 1, from, 4), CL_MEM_COPY_OVERLAP);
    EQUAL(RECORD(SVMMemFill, buffer, from + 1, "ab", 2, 4), CL_INVALID_VALUE);
    OK(RECORD(SVMMemFill, buffer, from, "ab", 2, 8));
    OK(RECORD(SVMMemcpy, buffer, to, from, 8));
    OK(khr.FinalizeCommandBuffer(buffer));
    replay(buffer);
    OK(clEnqueueSVMMap(s.queue, CL_TRUE, CL_MAP_READ, to, 8, 0, NULL, NULL));
    CHECK(!memcmp(to, "abababab", 8));
}

enum { THREADS = 4, ROUNDS = 100 };
static commands shared;
static cl_mem total, spare;
static cl_program adding;

static void *record_additions(void *unused) {
    cl_kernel kernel = NEW(clCreateKernel, adding, "add");
    SET_ARG(kernel, 0, total);
    SET_ARG(kernel, 1, spare);
    for (int i = 0; i < ROUNDS; i++) OK(RECORD(NDRangeKernel, shared, kernel, 1, NULL, &ONE, NULL));
    OK(clReleaseKernel(kernel));
    return unused;
}

static void *replay_often(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        cl_event event;
        OK(khr.EnqueueCommandBuffer(0, NULL, shared, 0, NULL, &event));
        EQUAL(type(event), COMMAND_BUFFER_EVENT);
        OK(clReleaseEvent(event));
    }
    return unused;
}

static void in_threads(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, work, NULL));
    for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
}

static void serves_threads(void) {
    adding = build_program(s, "kernel void add(global long *to, global long *from) { *to += *from + 1; }", NULL);
    total = new_number(), spare = new_number();
    shared = new_commands(s.queue);
    in_threads(record_additions);
    OK(khr.FinalizeCommandBuffer(shared));
    replay(shared);
    EQUAL(number_in(total), THREADS * ROUNDS);

    /* Adds one by way of a second number, which loses count if two replays mingle. */
    cl_kernel add = NEW(clCreateKernel, adding, "add");
    SET_ARG(add, 0, spare);
    SET_ARG(add, 1, total);
    shared = new_commands(s.queue);
    OK(RECORD(FillBuffer, shared, spare, "", 1, 0, 8));
    OK(RECORD(NDRangeKernel, shared, add, 1, NULL, &ONE, NULL));
    OK(RECORD(CopyBuffer, shared, spare, total, 0, 0, 8));
    OK(khr.FinalizeCommandBuffer(shared));
    in_threads(replay_often);
    EQUAL(number_in(total), 2 * THREADS * ROUNDS);
}

/* Prints what the device and the platform say of the extension. */
static void advertises(void) {
    const char *name = "cl_khr_command_buffer";
    printf("device %d, platform %d", !!strstr(TEXT(clGetDeviceInfo, s.device, CL_DEVICE_EXTENSIONS), name),
           !!strstr(TEXT(clGetPlatformInfo, s.platform, CL_PLATFORM_EXTENSIONS), name));
    cl_name_version list[128] = {0};
    clGetDeviceInfo(s.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, NULL);
    for (cl_name_version *e = list; e->name[0]; e++)
        if (!strcmp(e->name, name)) printf(", revision 0.%d.%d", CL_VERSION_MINOR(e->version),
            CL_VERSION_PATCH(e->version));
    puts("");
}

static void answers_device_queries(void) {
    EQUAL(INFO(cl_ulong, clGetDeviceInfo, s.device, DEVICE_CAPABILITIES), 5);
    EQUAL(INFO(cl_ulong, clGetDeviceInfo, s.device, DEVICE_REQUIRED_QUEUES), 0);
    EQUAL(INFO(cl_ulong, clGetDeviceInfo, s.device, DEVICE_SUPPORTED_QUEUES),
          CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

int main(int argc, char **argv) {
    s = open_session();
    if (argc < 2 || strcmp(argv[1], "advertises")) find_command_buffers(s.platform);
    RUN_CASE(CASE(captures_arguments), CASE(retains_objects), CASE(orders_commands), CASE(has_one_event),
             CASE(states_and_errors), CASE(moves_shared_memory), CASE(serves_threads), CASE(advertises),
             CASE(answers_device_queries));
    OK(clFinish(s.queue));
}
