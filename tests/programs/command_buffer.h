/* cl_khr_command_buffer 0.9.8, whose signatures older headers get wrong. Functions are members of `khr`. */
#pragma once
#include "test.h"

typedef struct emulated_commands *commands;

enum {
    INVALID_COMMAND_BUFFER = -1138, INVALID_SYNC_POINTS = -1139,
    BUFFER_FLAGS = 0x1293, BUFFER_QUEUES, BUFFER_NUM_QUEUES, BUFFER_REFERENCES, BUFFER_STATE, BUFFER_PROPERTIES,
    BUFFER_CONTEXT, DEVICE_SUPPORTED_QUEUES, COMMAND_BUFFER_EVENT = 0x12A8, DEVICE_CAPABILITIES, DEVICE_REQUIRED_QUEUES,
};

typedef const size_t *sizes;

#define BEFORE commands, cl_command_queue, const cl_ulong *
#define AFTER cl_uint, const cl_uint *, cl_uint *, void *
#define FUNCTIONS(X)                                                                                         \
    X(commands, CreateCommandBuffer, cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *)          \
    X(cl_int, FinalizeCommandBuffer, commands)                                                               \
    X(cl_int, RetainCommandBuffer, commands)                                                                 \
    X(cl_int, ReleaseCommandBuffer, commands)                                                                \
    X(cl_int, GetCommandBufferInfo, commands, cl_uint, size_t, void *, size_t *)                             \
    X(cl_int, EnqueueCommandBuffer, cl_uint, cl_command_queue *, commands, cl_uint, const cl_event *, cl_event *) \
    X(cl_int, CommandBarrierWithWaitList, BEFORE, AFTER)                                                     \
    X(cl_int, CommandCopyBuffer, BEFORE, cl_mem, cl_mem, size_t, size_t, size_t, AFTER)                      \
    X(cl_int, CommandCopyBufferRect, BEFORE, cl_mem, cl_mem, sizes, sizes, sizes, size_t, size_t, size_t, size_t, AFTER) \
    X(cl_int, CommandCopyBufferToImage, BEFORE, cl_mem, cl_mem, size_t, sizes, sizes, AFTER)                 \
    X(cl_int, CommandCopyImage, BEFORE, cl_mem, cl_mem, sizes, sizes, sizes, AFTER)                          \
    X(cl_int, CommandCopyImageToBuffer, BEFORE, cl_mem, cl_mem, sizes, sizes, size_t, AFTER)                 \
    X(cl_int, CommandFillBuffer, BEFORE, cl_mem, const void *, size_t, size_t, size_t, AFTER)                \
    X(cl_int, CommandFillImage, BEFORE, cl_mem, const void *, sizes, sizes, AFTER)                           \
    X(cl_int, CommandNDRangeKernel, BEFORE, cl_kernel, cl_uint, sizes, sizes, sizes, AFTER)                  \
    X(cl_int, CommandSVMMemcpy, BEFORE, void *, const void *, size_t, AFTER)                                 \
    X(cl_int, CommandSVMMemFill, BEFORE, void *, const void *, size_t, size_t, AFTER)

#define MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
static struct { FUNCTIONS(MEMBER) } khr;

static inline void find_command_buffers(cl_platform_id platform) {
#define FIND(result, name, ...) CHECK(khr.name = clGetExtensionFunctionAddressForPlatform(platform, "cl" #name "KHR"));
    FUNCTIONS(FIND)
}

static inline commands new_commands(cl_command_queue queue) { return NEW(khr.CreateCommandBuffer, 1, &queue, NULL); }

/* Records a command with no sync points. */
#define RECORD(name, buffer, ...) khr.Command##name(buffer, NULL, NULL, __VA_ARGS__, 0, NULL, NULL, NULL)

static inline void replay(commands buffer) { OK(khr.EnqueueCommandBuffer(0, NULL, buffer, 0, NULL, NULL)); }
