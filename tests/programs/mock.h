/* For programs that run on the mock driver: its own queries, and every kind of object in one table. */
#pragma once
#include "test.h"

enum { MOCK_OWN_HANDLE = 0x7F00, MOCK_SERIAL, MOCK_LIVE_OBJECTS, MOCK_LAST_ARGUMENT };

#define LIVE_OBJECTS(platform) INFO(size_t, clGetPlatformInfo, platform, MOCK_LIVE_OBJECTS)

/* Newer than Debian 12's headers, or renamed since. */
enum { MEM_DEVICE_LIST = 0x2051, SEMAPHORE_DEVICE_LIST = 0x2053, COMMAND_BUFFER_CONTEXT = 0x1299 };

enum kind {
    ROOT_DEVICE, SUB_DEVICE, CONTEXT, QUEUE, BUFFER, SUB_BUFFER, IMAGE, SAMPLER, PROGRAM, KERNEL, USER_EVENT,
    MARKER, COMMAND_BUFFER, SEMAPHORE, KINDS
};

typedef cl_int (*info_function)(void *, cl_uint, size_t, void *, size_t *);
typedef cl_int (*count_function)(void *);

static struct {
    enum kind parent;
    cl_uint parent_query, count_query;
    info_function info;
    count_function retain, release;
} kinds[KINDS];

static clCreateCommandBufferKHR_fn create_command_buffer;
static clCreateSemaphoreWithPropertiesKHR_fn create_semaphore;

/* Returns false if the platform lacks an extension function. */
static inline int learn_kinds(cl_platform_id platform) {
#define CORE(kind, parent, parent_query, count_query, name, info)                                            \
    kinds[kind] = (__typeof__(*kinds)){parent, parent_query, count_query, (info_function)info,               \
                                       (count_function)clRetain##name, (count_function)clRelease##name}
#define LOOK_UP(name) clGetExtensionFunctionAddressForPlatform(platform, name)
#define EXTENDED(kind, parent, parent_query, count_query, name)                                              \
    kinds[kind] = (__typeof__(*kinds)){parent, parent_query, count_query, LOOK_UP("clGet" name "InfoKHR"),   \
                                       LOOK_UP("clRetain" name "KHR"), LOOK_UP("clRelease" name "KHR")}
    CORE(ROOT_DEVICE, KINDS, 0, CL_DEVICE_REFERENCE_COUNT, Device, clGetDeviceInfo);
    CORE(SUB_DEVICE, ROOT_DEVICE, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_REFERENCE_COUNT, Device, clGetDeviceInfo);
    CORE(CONTEXT, SUB_DEVICE, CL_CONTEXT_DEVICES, CL_CONTEXT_REFERENCE_COUNT, Context, clGetContextInfo);
    CORE(QUEUE, CONTEXT, CL_QUEUE_CONTEXT, CL_QUEUE_REFERENCE_COUNT, CommandQueue, clGetCommandQueueInfo);
    CORE(BUFFER, CONTEXT, CL_MEM_CONTEXT, CL_MEM_REFERENCE_COUNT, MemObject, clGetMemObjectInfo);
    CORE(SUB_BUFFER, BUFFER, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_REFERENCE_COUNT, MemObject, clGetMemObjectInfo);
    CORE(IMAGE, BUFFER, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_REFERENCE_COUNT, MemObject, clGetMemObjectInfo);
    CORE(SAMPLER, CONTEXT, CL_SAMPLER_CONTEXT, CL_SAMPLER_REFERENCE_COUNT, Sampler, clGetSamplerInfo);
    CORE(PROGRAM, CONTEXT, CL_PROGRAM_CONTEXT, CL_PROGRAM_REFERENCE_COUNT, Program, clGetProgramInfo);
    CORE(KERNEL, PROGRAM, CL_KERNEL_PROGRAM, CL_KERNEL_REFERENCE_COUNT, Kernel, clGetKernelInfo);
    CORE(USER_EVENT, CONTEXT, CL_EVENT_CONTEXT, CL_EVENT_REFERENCE_COUNT, Event, clGetEventInfo);
    CORE(MARKER, QUEUE, CL_EVENT_COMMAND_QUEUE, CL_EVENT_REFERENCE_COUNT, Event, clGetEventInfo);
    EXTENDED(COMMAND_BUFFER, QUEUE, CL_COMMAND_BUFFER_QUEUES_KHR, CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR,
             "CommandBuffer");
    EXTENDED(SEMAPHORE, CONTEXT, CL_SEMAPHORE_CONTEXT_KHR, CL_SEMAPHORE_REFERENCE_COUNT_KHR, "Semaphore");
    create_command_buffer = LOOK_UP("clCreateCommandBufferKHR");
    create_semaphore = LOOK_UP("clCreateSemaphoreWithPropertiesKHR");
    for (enum kind kind = 0; kind < KINDS; kind++)
        if (!kinds[kind].info || !kinds[kind].retain || !kinds[kind].release) return 0;
    return create_command_buffer && create_semaphore;
}

/* Makes an object from one of its parent's kind. On an error, sets `status` and returns NULL. */
static inline void *make(enum kind kind, void *parent, cl_int *status) {
    const char *source = "kernel void k(global int *buffer) {}";
    void *made[2] = {NULL, NULL};
    switch (kind) {
    case SUB_DEVICE:
        *status = clCreateSubDevices(parent, (cl_device_partition_property[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0},
                                     2, (cl_device_id *)made, NULL);
        if (*status == CL_SUCCESS) *status = clReleaseDevice(made[1]);
        break;
    case CONTEXT: return clCreateContext(NULL, 1, (cl_device_id *)&parent, NULL, NULL, status);
    case QUEUE:
        if ((*status = clGetContextInfo(parent, CL_CONTEXT_DEVICES, sizeof *made, made, NULL))) break;
        return clCreateCommandQueueWithProperties(parent, made[0], NULL, status);
    case BUFFER: return clCreateBuffer(parent, 0, 256, NULL, status);
    case SUB_BUFFER:
        return clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 64}, status);
    case IMAGE:
        if ((*status = clGetMemObjectInfo(parent, CL_MEM_CONTEXT, sizeof *made, made, NULL))) break;
        cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 16, .buffer = parent};
        return clCreateImage(made[0], 0, &(cl_image_format){CL_R, CL_FLOAT}, &desc, NULL, status);
    case SAMPLER: return clCreateSampler(parent, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, status);
    case PROGRAM:
        made[0] = clCreateProgramWithSource(parent, 1, &source, NULL, status);
        if (made[0]) *status = clBuildProgram(made[0], 0, NULL, NULL, NULL, NULL);
        break;
    case KERNEL: return clCreateKernel(parent, "k", status);
    case USER_EVENT: return clCreateUserEvent(parent, status);
    case MARKER: *status = clEnqueueMarkerWithWaitList(parent, 0, NULL, (cl_event *)made); break;
    case COMMAND_BUFFER: return create_command_buffer(1, (cl_command_queue *)&parent, NULL, status);
    case SEMAPHORE:
        return create_semaphore(
            parent, (cl_semaphore_properties_khr[]){CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0}, status);
    default: FAIL("no such kind");
    }
    return *status == CL_SUCCESS ? made[0] : NULL;
}

static inline void *parent_of(enum kind kind, void *object) {
    return INFO(void *, kinds[kind].info, object, kinds[kind].parent_query);
}

static inline size_t serial_of(enum kind kind, void *object) {
    return INFO(size_t, kinds[kind].info, object, MOCK_SERIAL);
}

/* A number below `limit`, from a seeded xorshift. */
static inline unsigned roll(cl_ulong *state, unsigned limit) {
    *state ^= *state << 13, *state ^= *state >> 7, *state ^= *state << 17;
    return (*state >> 20) % limit;
}

static inline long resident_kilobytes(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

#define CHECK_FLAT(before, slack_kilobytes)                                                                  \
    ({                                                                                                       \
        long growth_ = resident_kilobytes() - (before);                                                      \
        if (growth_ > (slack_kilobytes)) FAIL("memory grew by %ld KB", growth_);                             \
    })
