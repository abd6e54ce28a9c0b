/* Programs whose traces are known: see tests/suite/trace.rs. */
#include "test.h"
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

static const char *const SOURCE = "kernel void fill(global int *x, int n) { x[get_global_id(0)] = n; }";
static char *program_path;

/* Three launches and a read. One launch fails, and one buffer is never released. */
static void known(void) {
    session s = open_session();
    cl_program program = build_program(s, SOURCE, "-DNOTE=\"a\\b\033[0m\"");
    cl_kernel kernel = NEW(clCreateKernel, program, "fill");
    cl_int numbers[256], seven = 7;
    cl_mem buffer = NEW(clCreateBuffer, s.context, CL_MEM_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR, sizeof numbers, NULL);
    new_buffer(s, 4096, NULL);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, seven);
    size_t global = COUNT(numbers), uneven = 100;
    EQUAL(clEnqueueNDRangeKernel(s.queue, kernel, 1, NULL, &global, &uneven, 0, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
    cl_event event;
    OK(clEnqueueNDRangeKernel(s.queue, kernel, 1, NULL, &global, NULL, 0, NULL, &event));
    OK(clReleaseEvent(event));
    launch(s, kernel, global);
    launch(s, kernel, global);
    read_buffer(s, buffer, sizeof numbers, numbers);
    EQUAL(numbers[255], 7);
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clReleaseMemObject(buffer));
    close_session(s);
}

/* Prints all that could tell a program that its commands are being timed. */
static void looks_for_profiling(void) {
    session s = open_session();
    cl_queue_properties none[] = {0}, plain[] = {CL_QUEUE_PROPERTIES, 0, 0};
    cl_command_queue queues[] = {
        s.queue,
        NEW(clCreateCommandQueue, s.context, s.device, CL_QUEUE_PROFILING_ENABLE),
        NEW(clCreateCommandQueueWithProperties, s.context, s.device, NULL),
        NEW(clCreateCommandQueueWithProperties, s.context, s.device, none),
        NEW(clCreateCommandQueueWithProperties, s.context, s.device, plain),
    };
    cl_mem buffer = new_buffer(s, 4, NULL);
    for (size_t i = 0; i < COUNT(queues); i++) {
        cl_queue_properties list[8] = {0};
        size_t size = 0;
        cl_int listed = clGetCommandQueueInfo(queues[i], CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
        cl_ulong flags = INFO(cl_ulong, clGetCommandQueueInfo, queues[i], CL_QUEUE_PROPERTIES), time;
        printf("flags %d, list %d %zu %d %d", (int)flags, listed, size, (int)list[0], (int)list[1]);

        cl_event gate = NEW(clCreateUserEvent, s.context), event;
        OK(clEnqueueWriteBuffer(queues[i], buffer, CL_FALSE, 0, 4, &i, 1, &gate, &event));
        printf(", %u references", INFO(cl_uint, clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(queues[i]));
        printf(", marker %d", clEnqueueMarker(queues[i], NULL));
        OK(clReleaseCommandQueue(queues[i]));
        printf(", times %d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    }
}

static void CL_CALLBACK raise_in_callback(cl_program program, void *signal) {
    INFO(cl_uint, clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    raise((int)(size_t)signal);
}

static void die_in_a_build(size_t signal) {
    session s = open_session();
    cl_program program = NEW(clCreateProgramWithSource, s.context, 1, (const char **)&SOURCE, NULL);
    clBuildProgram(program, 0, NULL, "-DLAST", raise_in_callback, (void *)signal);
    FAIL("it lived");
}

static void crash(void) { die_in_a_build(SIGSEGV); }

static void killed(void) { die_in_a_build(SIGKILL); }

static void wait_until_trace_has(const char *words) {
    static char text[1 << 16];
    for (; !strstr(text, words); usleep(1000)) {
        FILE *file = fopen(getenv("CLSHIM_TRACE"), "r");
        CHECK(fread(text, 1, sizeof text - 1, file));
        fclose(file);
    }
}

static void *stop_the_command(void *unused) {
    wait_until_trace_has("\"name\":\"clWaitForEvents\"");
    usleep(100 * 1000);
    kill(getppid(), SIGTERM);
    return unused;
}

/* Waits for ever, until `clshim trace` passes on the signal that it gets. */
static void hang(void) {
    session s = open_session();
    cl_event never = NEW(clCreateUserEvent, s.context);
    pthread_t thread;
    OK(pthread_create(&thread, NULL, stop_the_command, NULL));
    clWaitForEvents(1, &never);
}

/* An app: it is killed once its trace has caught up by itself. */
static void never_exits(void) {
    OK(clFinish(open_session().queue));
    wait_until_trace_has("\"name\":\"clFinish\",\"cat\"");
    raise(SIGKILL);
}

static void *flush_often(void *queue) {
    for (int i = 0; i < 1000; i++) OK(clFlush(queue));
    return NULL;
}

static void child(void) { flush_often(open_session().queue); }

/* 1000 flushes in each of 22 threads: this one's 20, a forked child's, and a new program's. */
static void family(void) {
    cl_command_queue queue = open_session().queue;
    for (int round = 0; round < 5; round++) {
        pthread_t threads[4];
        for (size_t i = 0; i < COUNT(threads); i++) OK(pthread_create(&threads[i], NULL, flush_often, queue));
        for (size_t i = 0; i < COUNT(threads); i++) OK(pthread_join(threads[i], NULL));
    }
    if (!fork()) exit(!!flush_often(queue));
    if (!fork()) exit(execl(program_path, program_path, "child", NULL));
    for (int i = 0, status; i < 2; i++) CHECK(wait(&status) > 0 && status == 0);
}

/* Fills the journal with a few large records, and then ends in a way that is easy to find. */
static void flood(void) {
    static char options[5000];
    memset(options, ' ', sizeof options - 1);
    session s = open_session();
    cl_program program = NEW(clCreateProgramWithSource, s.context, 1, (const char **)&SOURCE, NULL);
    for (int i = 0; i < 20000; i++) OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    OK(clFinish(s.queue));
}

int main(int argc, char **argv) {
    program_path = argv[0];
    RUN_CASE(CASE(known), CASE(looks_for_profiling), CASE(crash), CASE(killed), CASE(hang), CASE(never_exits),
             CASE(child), CASE(family), CASE(flood));
}
