/* Handles in the queries and lists that only the mock driver has, and which extensions are offered. */
#include "mock.h"

#include <CL/cl_gl.h>

static session s;
static cl_device_id devices[2];

#define SAME_LIST(function, object, query, list)                                                             \
    ({                                                                                                       \
        typedef struct { char bytes[sizeof list]; } answer;                                                  \
        answer got = INFO(answer, function, object, query);                                                  \
        CHECK(!memcmp(&got, list, sizeof list));                                                             \
    })

static void device_lists(void) {
    EXTENSION(s.platform, clCreateSemaphoreWithPropertiesKHR);
    EXTENSION(s.platform, clGetSemaphoreInfoKHR);
    cl_context context = NEW(clCreateContext, NULL, 2, devices, NULL, NULL);
    SAME_LIST(clGetContextInfo, context, CL_CONTEXT_DEVICES, devices);

    /* The value before each list is that list's key, and the one after it looks like a device. */
    cl_properties a = (uintptr_t)devices[0], b = (uintptr_t)devices[1];
    const cl_mem_properties of_memory[] = {0x7001, MEM_DEVICE_LIST, MEM_DEVICE_LIST, b, a, 0, 0x7002, a, 0};
    cl_mem buffer = NEW(clCreateBufferWithProperties, context, of_memory, 0, 64, NULL);
    SAME_LIST(clGetMemObjectInfo, buffer, CL_MEM_PROPERTIES, of_memory);
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 16};
    cl_mem image =
        NEW(clCreateImageWithProperties, context, of_memory, 0, &(cl_image_format){CL_R, CL_FLOAT}, &desc, NULL);
    SAME_LIST(clGetMemObjectInfo, image, CL_MEM_PROPERTIES, of_memory);

    const cl_semaphore_properties_khr of_semaphore[] = {
        CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
        CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, 0, SEMAPHORE_DEVICE_LIST, b, 0, 0};
    cl_semaphore_khr semaphore = NEW(clCreateSemaphoreWithPropertiesKHR, context, of_semaphore);
    SAME_LIST(clGetSemaphoreInfoKHR, semaphore, CL_SEMAPHORE_PROPERTIES_KHR, of_semaphore);
    EQUAL(INFO(cl_device_id, clGetSemaphoreInfoKHR, semaphore, SEMAPHORE_DEVICE_LIST), devices[1]);

    enum { SVM_ALLOC_DEVICE = 0x2078 };
    void *(*allocate)(cl_context, const cl_properties *, cl_uint, size_t, cl_int *) =
        clGetExtensionFunctionAddressForPlatform(s.platform, "clSVMAllocWithPropertiesKHR");
    NEW(allocate, context, (cl_properties[]){SVM_ALLOC_DEVICE, b, 0}, 0, 64);
}

static void devices_in_answers(void) {
    const cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, 1, CL_CONTEXT_PLATFORM, (intptr_t)s.platform, 0};
    SAME_LIST(clGetGLContextInfoKHR, properties, CL_DEVICES_FOR_GL_CONTEXT_KHR, devices);
    EQUAL(INFO(cl_device_id, clGetGLContextInfoKHR, properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR), s.device);

    enum { COMMAND_BUFFER_SYNC_DEVICES = 0x12AC };
    SAME_LIST(clGetDeviceInfo, s.device, COMMAND_BUFFER_SYNC_DEVICES, devices);

    EXTENSION(s.platform, clGetMemAllocInfoINTEL);
    EQUAL(INFO(cl_device_id, clGetMemAllocInfoINTEL, s.context, (void *)0x5000, CL_MEM_ALLOC_DEVICE_INTEL), s.device);

    cl_device_id parts[2];
    const cl_device_partition_property_ext equally[] = {CL_DEVICE_PARTITION_EQUALLY_EXT, 1, 0};
    OK(clCreateSubDevicesEXT(devices[1], equally, 2, parts, NULL));
    EQUAL(INFO(cl_device_id, clGetDeviceInfo, parts[1], CL_DEVICE_PARENT_DEVICE_EXT), devices[1]);

    cl_context all = NEW(clCreateContextFromType, NULL, CL_DEVICE_TYPE_ALL, NULL, NULL);
    SAME_LIST(clGetContextInfo, all, CL_CONTEXT_DEVICES, devices);
    cl_program program = NEW(clCreateProgramWithBuiltInKernels, all, 1, &devices[1], "k");
    EQUAL(INFO(cl_device_id, clGetProgramInfo, program, CL_PROGRAM_DEVICES), devices[1]);
}

static void default_device_queue(void) {
    EQUAL(INFO(cl_command_queue, clGetCommandQueueInfo, s.queue, CL_QUEUE_DEVICE_DEFAULT), NULL);
    const cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    for (int i = 0; i < 2; i++) {
        cl_command_queue queue = NEW(clCreateCommandQueueWithProperties, s.context, s.device, on_device);
        OK(clSetDefaultDeviceCommandQueue(s.context, s.device, queue));
        EQUAL(INFO(cl_command_queue, clGetCommandQueueInfo, s.queue, CL_QUEUE_DEVICE_DEFAULT), queue);
    }
}

static void default_queue_made_twice(void) {
    const cl_bitfield flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, 0};
    cl_command_queue queue = NEW(clCreateCommandQueueWithProperties, s.context, s.device, properties);
    EQUAL(NEW(clCreateCommandQueueWithProperties, s.context, s.device, properties), queue);
    OK(clReleaseCommandQueue(queue));
    EQUAL(INFO(cl_command_queue, clGetCommandQueueInfo, s.queue, CL_QUEUE_DEVICE_DEFAULT), queue);
    OK(clReleaseCommandQueue(queue));
}

static void mutable_commands(void) {
    EXTENSION(s.platform, clCreateCommandBufferKHR);
    EXTENSION(s.platform, clCommandNDRangeKernelKHR);
    EXTENSION(s.platform, clGetCommandBufferInfoKHR);
    EXTENSION(s.platform, clGetMutableCommandInfoKHR);
    EXTENSION(s.platform, clReleaseCommandBufferKHR);
    cl_kernel kernel = build_kernel(s, "kernel void k() {}", "k");
    cl_command_queue queues[] = {NEW(clCreateCommandQueue, s.context, s.device, 0), s.queue};
    long before = 0;
    for (int round = 0; round < 60000; round++) {
        if (round == 1000) before = resident_kilobytes();
        cl_command_buffer_khr commands = NEW(clCreateCommandBufferKHR, 2, queues, NULL);
        SAME_LIST(clGetCommandBufferInfoKHR, commands, CL_COMMAND_BUFFER_QUEUES_KHR, queues);
        EQUAL(INFO(cl_context, clGetCommandBufferInfoKHR, commands, COMMAND_BUFFER_CONTEXT), s.context);
        cl_mutable_command_khr command;
        OK(clCommandNDRangeKernelKHR(commands, *queues, NULL, kernel, 1, NULL, NULL, NULL, 0, NULL, NULL, &command));
        EQUAL(INFO(void *, clGetMutableCommandInfoKHR, command, CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR), commands);
        EQUAL(INFO(void *, clGetMutableCommandInfoKHR, command, CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR), queues[0]);
        EQUAL(INFO(void *, clGetMutableCommandInfoKHR, command, CL_MUTABLE_DISPATCH_KERNEL_KHR), kernel);
        OK(clReleaseCommandBufferKHR(commands));
    }
    CHECK_FLAT(before, 512);
}

/* One variable may be both the wait list and the place for the new event. */
static void event_in_and_out(void) {
    cl_event first = NEW(clCreateUserEvent, s.context), event = first;
    OK(clEnqueueMarkerWithWaitList(s.queue, 1, &event, &event));
    CHECK(event != first);
    EQUAL(INFO(cl_command_queue, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE), s.queue);
}

static int has_word(const char *text, const char *word) {
    size_t length = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return 1;
    return 0;
}

static int has_entry(const cl_name_version *list, const char *name) {
    while (*list->name && strcmp(list->name, name)) list++;
    return *list->name != 0;
}

/* Prints whether an extension is listed, and whether its function is the driver's own, another or none. */
static void describe(const char *extension, const char *function) {
    cl_name_version of_platform[128] = {0}, of_device[128] = {0};
    OK(clGetPlatformInfo(s.platform, CL_PLATFORM_EXTENSIONS_WITH_VERSION, sizeof of_platform, of_platform, NULL));
    OK(clGetDeviceInfo(s.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof of_device, of_device, NULL));
    int listed = has_word(TEXT(clGetPlatformInfo, s.platform, CL_PLATFORM_EXTENSIONS), extension);
    EQUAL(has_entry(of_platform, extension), listed);
    if (strncmp(extension, "cl_khr_icd", 10)) {
        EQUAL(has_word(TEXT(clGetDeviceInfo, s.device, CL_DEVICE_EXTENSIONS), extension), listed);
        EQUAL(has_entry(of_device, extension), listed);
    }
    void *(*from_driver)(const char *) =
        dlsym(dlopen(getenv("CLSHIM_DRIVER"), RTLD_NOW), "clGetExtensionFunctionAddress");
    void *address = clGetExtensionFunctionAddressForPlatform(s.platform, function);
    void *without_platform = clGetExtensionFunctionAddress(function);
    if (address != from_driver(function)) CHECK(!without_platform || without_platform != from_driver(function));
    printf("%s %s\n", listed ? "listed" : "hidden",
           !address ? "none" : address == from_driver(function) ? "driver's" : "translated");
}

int main(int argc, char **argv) {
    s = open_session();
    OK(clGetDeviceIDs(s.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    if (argc == 3) return describe(argv[1], argv[2]), 0;
    RUN_CASE(CASE(device_lists), CASE(devices_in_answers), CASE(default_device_queue), CASE(mutable_commands),
             CASE(default_queue_made_twice), CASE(event_in_and_out));
}
