/* programs CASE SPACE: what an application may do with a program, none of which may show that it has a twin.
 * With SPACE `global` the source is valid; with `constant` it needs repair. */
#include "kernel_case.h"
#include <pthread.h>
#include <semaphore.h>

static session s;
static const char *space;
static char source[512];

#define BUILD_INFO(type, program, name) INFO(type, clGetProgramBuildInfo, program, s.device, name)
#define BUILD_TEXT(program, name) TEXT(clGetProgramBuildInfo, program, s.device, name)
#define SAME_TEXT(actual, expected) CHECK(!strcmp(actual, expected))

static cl_program from_text(const char *text) { return NEW(clCreateProgramWithSource, s.context, 1, &text, NULL); }

static cl_program built(const char *options) { return build_program(s, source, options); }

static cl_uint references(cl_kernel kernel) { return INFO(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT); }

/* Returns when the launch no longer holds the kernel, for which the driver would refuse a rebuild. */
static void expect_kernel(cl_kernel kernel, cl_uint added) {
    cl_uint out[ITEMS], before = references(kernel);
    OK(try_kernel(s, kernel, out));
    for (cl_uint i = 0; i < ITEMS; i++) EQUAL(out[i], input(i + 1) + added);
    EVENTUALLY(references(kernel) == before);
}

static void expect(cl_program program, cl_uint added) {
    cl_kernel kernel = NEW(clCreateKernel, program, "run");
    expect_kernel(kernel, added);
    OK(clReleaseKernel(kernel));
}

/* Prints whatever depends on the driver. */
static void queries(void) {
    const char *options = "-DN=1 -cl-kernel-arg-info";
    cl_program program = built(options);
    SAME_TEXT(TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE), source);
    SAME_TEXT(BUILD_TEXT(program, CL_PROGRAM_BUILD_OPTIONS), options);
    EQUAL(BUILD_INFO(cl_build_status, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_SUCCESS);
    EQUAL(BUILD_INFO(cl_uint, program, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    EQUAL(INFO(cl_context, clGetProgramInfo, program, CL_PROGRAM_CONTEXT), s.context);
    EQUAL(INFO(cl_device_id, clGetProgramInfo, program, CL_PROGRAM_DEVICES), s.device);
    EQUAL(INFO(cl_uint, clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT), 1);
    SAME_TEXT(TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "run");
    char small[2];
    EQUAL(clGetProgramBuildInfo(program, s.device, CL_PROGRAM_BUILD_OPTIONS, sizeof small, small, NULL), CL_INVALID_VALUE);

    cl_kernel kernel = NEW(clCreateKernel, program, "run");
    OK(clRetainProgram(program));
    printf("references: %u\n", INFO(cl_uint, clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT));
    OK(clReleaseProgram(program));
    EQUAL(INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), program);
    printf("attributes: %s\n", TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES));
    for (cl_uint i = 0; i < 2; i++) {
        printf("%s ", TEXT(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME));
        printf("%s ", TEXT(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_NAME));
        printf("%x ", INFO(cl_uint, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
        printf("%x ", INFO(cl_uint, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER));
        printf("%x\n", (unsigned)INFO(cl_bitfield, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER));
    }
    printf("multiple: %zu\n", INFO(size_t, clGetKernelWorkGroupInfo, kernel, s.device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    printf("multiple: %zu\n", INFO(size_t, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    size_t size;
    printf("past the last: %d\n", clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_NAME, 0, NULL, &size));
    EQUAL(clGetKernelArgInfo(kernel, 0, 1, 0, NULL, &size), CL_INVALID_VALUE);
    expect_kernel(kernel, 1);
    printf("log: %s", BUILD_TEXT(program, CL_PROGRAM_BUILD_LOG));
}

static void binaries(void) {
    cl_program program = built("-DN=1");
    expect(program, 1);
    size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    const unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    OK(clReleaseProgram(program));
    program = NEW(clCreateProgramWithBinary, s.context, 1, &s.device, &size, &binary, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    expect(program, 1);
}

static void rebuild(void) {
    cl_program program = built("-DN=1");
    cl_kernel kernel;
    OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    cl_kernel clone = NEW(clCloneKernel, kernel);
    OK(clRetainKernel(clone));
    OK(clReleaseKernel(kernel));
    OK(clReleaseKernel(clone));
    expect_kernel(clone, 1);
    EQUAL(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL), CL_INVALID_OPERATION);
    SAME_TEXT(BUILD_TEXT(program, CL_PROGRAM_BUILD_OPTIONS), "-DN=1");
    OK(clReleaseKernel(clone));
    EQUAL(clBuildProgram(program, 1, NULL, "-DN=2", NULL, NULL), CL_INVALID_VALUE);
    expect(program, 1);

    OK(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
    expect(program, 2);
    EQUAL(clBuildProgram(program, 0, NULL, "-DN=undeclared", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    CHECK(strstr(BUILD_TEXT(program, CL_PROGRAM_BUILD_LOG), "undeclared"));
    CHECK(!strstr(BUILD_TEXT(program, CL_PROGRAM_BUILD_LOG), "clshim: "));
    OK(clBuildProgram(program, 0, NULL, "-DN=1", NULL, NULL));
    expect(program, 1);
}

/* Saving a program must leave no trace in the driver's count of its kernels. */
static void save_and_rebuild(void) {
    cl_program program = built("-DN=1");
    OK(clReleaseKernel(NEW(clCreateKernel, program, "run")));
    OK(clFinish(s.queue));
    OK(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
    expect(program, 2);
}

/* Also uses each handle's value again, on a driver that does so. */
static void lifetime(void) {
    cl_uint before = INFO(cl_uint, clGetContextInfo, s.context, CL_CONTEXT_REFERENCE_COUNT);
    for (int round = 0; round < 4; round++) {
        cl_program program = built(round % 2 ? "-DN=2" : "-DN=1");
        cl_kernel kernel = NEW(clCreateKernel, program, "run");
        OK(clReleaseProgram(program));
        expect_kernel(kernel, 1 + round % 2);
        EQUAL(INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), program);
        OK(clRetainProgram(program));
        OK(clReleaseKernel(kernel));
        SAME_TEXT(TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE), source);
        expect(program, 1 + round % 2);
        OK(clReleaseProgram(program));
        OK(clReleaseProgram(from_text(source)));
    }
    /* Each program holds its context. */
    EVENTUALLY(INFO(cl_uint, clGetContextInfo, s.context, CL_CONTEXT_REFERENCE_COUNT) == before);
}

static struct {
    cl_program program;
    cl_build_status status;
    int calls;
    pthread_t thread;
    sem_t done;
} heard;

static void CL_CALLBACK on_built(cl_program program, void *data) {
    EQUAL(program, heard.program);
    EQUAL(data, &heard);
    heard.status = BUILD_INFO(cl_build_status, program, CL_PROGRAM_BUILD_STATUS);
    heard.thread = pthread_self();
    heard.calls++;
    sem_post(&heard.done);
}

static void callback(void) {
    sem_init(&heard.done, 0, 0);
    heard.program = from_text(source);
    OK(clBuildProgram(heard.program, 0, NULL, "-DN=1", on_built, &heard));
    sem_wait(&heard.done);
    EQUAL(heard.status, CL_BUILD_SUCCESS);
    printf("on %s thread\n", pthread_equal(heard.thread, pthread_self()) ? "the same" : "another");
    expect(heard.program, 1);
    EQUAL(heard.calls, 1);

    heard.program = from_text(source);
    clBuildProgram(heard.program, 0, NULL, "-DN=undeclared", on_built, &heard);
    sem_wait(&heard.done);
    EQUAL(heard.status, CL_BUILD_ERROR);
    EQUAL(heard.calls, 2);
}

/* Only the compiler's verdict shows that this source needs repair. */
static void unforeseen_repair(void) {
    sem_init(&heard.done, 0, 0);
    heard.program = from_text("kernel void run(read_only global const uint *in, global uint *out) {\n"
                              "    out[get_global_id(0)] = in[get_global_id(0) + 1] + 1;\n"
                              "}\n");
    OK(clBuildProgram(heard.program, 0, NULL, NULL, on_built, &heard));
    EQUAL(heard.status, CL_BUILD_SUCCESS);
    CHECK(strstr(BUILD_TEXT(heard.program, CL_PROGRAM_BUILD_LOG), "clshim: repaired"));
    expect(heard.program, 1);
    EQUAL(heard.calls, 1);
}

/* A rebuild that comes too soon may be refused, but must not leave the earlier options in force. */
static void hasty_rebuild(void) {
    sem_init(&heard.done, 0, 0);
    heard.program = from_text(source);
    OK(clBuildProgram(heard.program, 0, NULL, "-DN=1", on_built, &heard));
    sem_wait(&heard.done);
    expect(heard.program, 1);
    cl_int status = clBuildProgram(heard.program, 0, NULL, "-DN=2", NULL, NULL);
    if (status != CL_SUCCESS) EQUAL(status, CL_INVALID_OPERATION);
    expect(heard.program, status == CL_SUCCESS ? 2 : 1);
}

/* The driver refuses the rebuild for a kernel that only a command still holds, and keeps the first executable. */
static void refused_rebuild(void) {
    sem_init(&heard.done, 0, 0);
    heard.program = built("-DN=1");
    cl_kernel kernel = NEW(clCreateKernel, heard.program, "run");
    cl_mem buffer = new_buffer(s, 1024, NULL);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, buffer);
    cl_event gate = NEW(clCreateUserEvent, s.context);
    OK(clEnqueueNDRangeKernel(s.queue, kernel, 1, NULL, &(size_t){1}, NULL, 1, &gate, NULL));
    OK(clReleaseKernel(kernel));
    EQUAL(clBuildProgram(heard.program, 0, NULL, "-DN=2", on_built, &heard), CL_INVALID_OPERATION);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    expect(heard.program, 1);
    expect(built("-DN=2"), 2);
}

/* The fault is once in a unit's source, and once in an embedded header. */
static void linking(void) {
    char text[256];
    sprintf(text, "static uint next(global const uint *in, size_t i) { %s const uint *p = in + 1; return p[i]; }\n", space);
    cl_program header = from_text(text);
    const char *name = "next.h";
    cl_program units[] = {
        from_text(source),
        from_text("#include \"next.h\"\n"
                  "kernel void other(global const uint *in, global uint *out) {\n"
                  "    out[get_global_id(0)] = next(in, get_global_id(0)) + 5;\n"
                  "}\n"),
    };
    OK(clCompileProgram(units[0], 0, NULL, "-DN=3", 0, NULL, NULL, NULL, NULL));
    OK(clCompileProgram(units[1], 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    EQUAL(BUILD_INFO(cl_uint, units[0], CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    SAME_TEXT(TEXT(clGetProgramInfo, header, CL_PROGRAM_SOURCE), text);
    cl_program linked = NEW(clLinkProgram, s.context, 0, NULL, getenv("TEST_LINK_OPTIONS"), 2, units, NULL, NULL);
    OK(clReleaseProgram(units[0]));
    OK(clReleaseProgram(units[1]));
    if (getenv("TEST_LINK_OPTIONS")) SAME_TEXT(BUILD_TEXT(linked, CL_PROGRAM_BUILD_OPTIONS), getenv("TEST_LINK_OPTIONS"));
    expect(linked, 3);
    expect_kernel(NEW(clCreateKernel, linked, "other"), 5);
}

/* Several strings, cut inside a word, with and without lengths and a counted terminator. */
static void strings(void) {
    const char *start = "\xEF\xBB\xBF// caf\xE9\r\n#define N 4\r\n";
    size_t cut = strstr(source, "\n    ") - source + 8;
    const char *parts[] = {start, source, source + cut};
    size_t lengths[] = {0, cut, strlen(source + cut) + 1};
    cl_program program = NEW(clCreateProgramWithSource, s.context, 3, parts, lengths);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    const char *kept = TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    CHECK(!strncmp(kept, start, strlen(start)));
    SAME_TEXT(kept + strlen(start), source);
    expect(program, 4);
}

static void two_devices(void) {
    cl_device_id devices[2];
    OK(clGetDeviceIDs(s.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    s.context = NEW(clCreateContext, NULL, 2, devices, NULL, NULL);
    cl_program program = from_text(source);
    OK(clBuildProgram(program, 0, NULL, "-DN=1", NULL, NULL));
    for (int i = 0; i < 2; i++) {
        s.queue = NEW(clCreateCommandQueue, s.context, devices[i], 0);
        expect(program, 1);
    }
    s.device = devices[1];
    OK(clBuildProgram(program, 1, &s.device, "-DN=2", NULL, NULL));
    expect(program, 2);
    program = built("-DN=3");
    expect(program, 3);
}

static void unset_variable(void) {
    unsetenv("POCL_EXTRA_BUILD_FLAGS");
    expect(built("-DN=1"), 1);
}

static void context_property(void) {
    cl_context_properties properties[] = {CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE, 0};
    s.context = NEW(clCreateContext, properties, 1, &s.device, NULL, NULL);
    s.queue = NEW(clCreateCommandQueue, s.context, s.device, 0);
    queries();
}

static void CL_CALLBACK on_error(const char *text, const void *details, size_t size, void *count) {
    CHECK(*text && (details || !size));
    ++*(int *)count;
}

/* For a driver that reports a failed query about an argument. */
static void notices(void) {
    for (int i = 0; i < 2; i++) {
        int count = 0;
        s.context = i ? NEW(clCreateContextFromType, NULL, CL_DEVICE_TYPE_ALL, on_error, &count)
                      : NEW(clCreateContext, NULL, 1, &s.device, on_error, &count);
        s.queue = NEW(clCreateCommandQueue, s.context, s.device, 0);
        cl_kernel kernel = NEW(clCreateKernel, built(i ? "-DN=2 -cl-kernel-arg-info" : "-DN=1"), "run");
        expect_kernel(kernel, 1 + i);
        EQUAL(count, 0);
        size_t size;
        CHECK(clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_NAME, 0, NULL, &size) != CL_SUCCESS);
        EQUAL(count, 1);
    }
}

static void *build_and_run(void *unused) {
    for (int round = 0; round < 6; round++) {
        cl_program program = built(round % 2 ? "-DN=2" : "-DN=1");
        expect(program, 1 + round % 2);
        OK(clReleaseProgram(program));
    }
    return unused;
}

static void threads(void) {
    pthread_t all[4];
    for (size_t i = 0; i < COUNT(all); i++) pthread_create(&all[i], NULL, build_and_run, NULL);
    for (size_t i = 0; i < COUNT(all); i++) pthread_join(all[i], NULL);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    space = argv[2];
    sprintf(source,
        "kernel __attribute__((vec_type_hint(uint4))) void run(global const uint *restrict in, global uint *out) {\n"
        "    %s const uint *p = in + 1;\n"
        "    out[get_global_id(0)] = p[get_global_id(0)] + N;\n"
        "}\n", space);
    s = open_session();
    RUN_CASE(CASE(queries), CASE(binaries), CASE(rebuild), CASE(lifetime), CASE(callback), CASE(linking),
             CASE(strings), CASE(two_devices), CASE(threads), CASE(save_and_rebuild), CASE(hasty_rebuild),
             CASE(unset_variable), CASE(context_property), CASE(notices), CASE(refused_rebuild),
             CASE(unforeseen_repair));
}
