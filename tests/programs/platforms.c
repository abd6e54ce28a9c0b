/* Prints what a loader offers: `platforms CASE`. */
#include "mock.h"

static cl_platform_id platforms[16];
static cl_uint count;

#define EACH_PLATFORM for (cl_platform_id *each = platforms, platform; (platform = *each); each++)
#define NAME(platform) TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME)

static void names(void) { EACH_PLATFORM puts(NAME(platform)); }

/* Each way of leaving the platform out must give the same one. */
static void default_platform(void) {
    cl_device_id device;
    cl_int status = clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    if (status != CL_SUCCESS) {
        printf("error %d\n", status);
        return;
    }
    cl_context context = NEW(clCreateContextFromType, NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL);
    EQUAL(INFO(cl_device_id, clGetContextInfo, context, CL_CONTEXT_DEVICES), device);
    const char *name = NAME(INFO(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM));
    CHECK(!strcmp(NAME(NULL), name));
    puts(name);
}

static void suffixes(void) { EACH_PLATFORM puts(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_ICD_SUFFIX_KHR)); }

/* For mocks: whether the application has the driver's own handles. */
static void handles(void) {
    EACH_PLATFORM {
        session s = open_platform(platform);
        int own = INFO(void *, clGetPlatformInfo, platform, MOCK_OWN_HANDLE) == platform;
        EQUAL(INFO(void *, clGetCommandQueueInfo, s.queue, MOCK_OWN_HANDLE) == s.queue, own);
        printf("%s %s\n", NAME(platform), own ? "own" : "wrapped");
    }
}

/* For mocks: uses every kind of object on all the platforms at once. */
static void use(void) {
    void *made[COUNT(platforms)][KINDS];
    for (enum kind kind = 0; kind < KINDS; kind++)
        for (cl_uint i = 0; i < count; i++) {
            CHECK(learn_kinds(platforms[i]));
            if (kind == ROOT_DEVICE) {
                made[i][kind] = open_platform(platforms[i]).device;
                continue;
            }
            made[i][kind] = NEW(make, kind, made[i][kinds[kind].parent]);
            EQUAL(parent_of(kind, made[i][kind]), made[i][kinds[kind].parent]);
        }
    for (cl_uint i = 0; i < count; i++) {
        SET_ARG(made[i][KERNEL], 0, made[i][BUFFER]);
        OK(clWaitForEvents(1, (cl_event *)&made[i][MARKER]));
    }
    names();
}

/* Uses a function of OpenCL 2.0 on the last platform. */
static void pipe_on_last(void) {
    OK(clReleaseMemObject(NEW(clCreatePipe, open_platform(platforms[count - 1]).context, 0, 4, 4, NULL)));
}

/* Uses functions of OpenCL 1.2, whatever version the platform reports. */
static void compile_and_link(void) {
    session s = open_session();
    const char *source = "kernel void linked(global int *x) { *x = 1; }";
    cl_program object = NEW(clCreateProgramWithSource, s.context, 1, &source, NULL);
    OK(clCompileProgram(object, 1, &s.device, NULL, 0, NULL, NULL, NULL, NULL));
    cl_program linked = NEW(clLinkProgram, s.context, 1, &s.device, NULL, 1, &object, NULL, NULL);
    EQUAL(INFO(cl_uint, clGetKernelInfo, NEW(clCreateKernel, linked, "linked"), CL_KERNEL_NUM_ARGS), 1);
    printf("%.10s\n", TEXT(clGetPlatformInfo, s.platform, CL_PLATFORM_VERSION));
}

/* For two mocks whose handles are wrapped: one's object must not reach the other's driver. */
static void mixed_up(void) {
    session a = open_platform(platforms[0]), b = open_platform(platforms[1]);
    cl_mem buffer = new_buffer(b, 4, NULL);
    cl_event events[] = {NEW(clCreateUserEvent, a.context), NEW(clCreateUserEvent, b.context)};
    cl_kernel kernel = build_kernel(a, "kernel void k(global int *buffer) {}", "k");
    cl_int status;
    CHECK(clEnqueueReadBuffer(a.queue, buffer, CL_TRUE, 0, 4, &status, 0, NULL, NULL) < 0);
    CHECK(clEnqueueMarkerWithWaitList(a.queue, 2, events, NULL) < 0);
    CHECK(clWaitForEvents(2, events) < 0);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer) < 0);
    CHECK(!clCreateCommandQueue(a.context, b.device, 0, &status) && status == CL_INVALID_DEVICE);
    CHECK(!clCreateContext(NULL, 2, (cl_device_id[]){a.device, b.device}, NULL, NULL, &status) && status < 0);
    EQUAL(clFinish((cl_command_queue)buffer), CL_INVALID_COMMAND_QUEUE);
    OK(clReleaseMemObject(buffer));
    EQUAL(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
}

/* A wrapper's table as any loader, of today or to come, may use it. */
static void table(void) {
    cl_int (**slots)(void) = *(void **)platforms[0];
    Dl_info place;
    for (int slot = 0; slot < 200; slot++)
        if (!dladdr(slots[slot], &place) || !strstr(place.dli_fname, "clshim")) FAIL("slot %d is not ours", slot);
    EQUAL(slots[150](), CL_INVALID_OPERATION);
}

static void loader_info(void) {
    cl_int (*info)(cl_uint, size_t, void *, size_t *) = clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
    CHECK(info);
    for (cl_uint query = 1; query <= 4; query++) puts(TEXT(info, query));
    EQUAL(info(99, 0, NULL, &(size_t){0}), CL_INVALID_VALUE);
    EQUAL(info(1, 1, &(char){0}, NULL), CL_INVALID_VALUE);
}

int main(int argc, char **argv) {
    count = 99;
    cl_int status = clGetPlatformIDs(0, NULL, &count);
    if (status != CL_SUCCESS) {
        EQUAL(count, 0);
        EQUAL(clGetPlatformIDs(1, platforms, NULL), status);
        EQUAL(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 0, NULL, &count), CL_INVALID_PLATFORM);
        cl_int error = CL_SUCCESS;
        CHECK(!clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &error) && error < 0);
        printf("error %d\n", status);
        return 0;
    }
    EQUAL(clGetPlatformIDs(0, platforms, NULL), CL_INVALID_VALUE);
    EQUAL(clGetPlatformIDs(1, NULL, NULL), CL_INVALID_VALUE);
    OK(clGetPlatformIDs(1, platforms, NULL));
    EQUAL(platforms[1], NULL);
    OK(clGetPlatformIDs(COUNT(platforms) - 1, platforms, NULL));
    CHECK(platforms[count - 1] && !platforms[count]);
    RUN_CASE(CASE(names), CASE(default_platform), CASE(suffixes), CASE(handles), CASE(use), CASE(mixed_up),
             CASE(pipe_on_last), CASE(compile_and_link), CASE(table), CASE(loader_info));
}
