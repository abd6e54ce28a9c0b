/* Uses Qualcomm's recordable queues as MNN does, by dlsym, whether or not the extension is listed. */
#include "test.h"

#define CALL(type, name, ...)                                                                                \
    ({                                                                                                       \
        type (*function_)() = opencl_symbol(name);                                                           \
        CHECK(function_);                                                                                    \
        function_(__VA_ARGS__);                                                                              \
    })

int main(void) {
    session s = open_session();
    const char *extensions = TEXT(clGetDeviceInfo, s.device, CL_DEVICE_EXTENSIONS);
    void *recording = (void *)77;
    cl_int created = CL_SUCCESS;
    CALL(void *, "clNewRecordingQCOM", s.queue, &created);
    cl_int results[] = {
        created,
        CALL(cl_int, "clEndRecordingQCOM", recording),
        CALL(cl_int, "clRetainRecordingQCOM", recording),
        CALL(cl_int, "clEnqueueRecordingQCOM", s.queue, recording, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 0L, 0L, 0L),
        CALL(cl_int, "clEnqueueRecordingSVMQCOM", s.queue, recording, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 10L,
             11L, 12L, 0L, 0L, 0L),
        CALL(cl_int, "clReleaseRecordingQCOM", recording),
    };
    size_t failed = 0;
    for (size_t i = 0; i < COUNT(results); i++) failed += results[i] != CL_SUCCESS;
    printf("%s, %zu failed\n", strstr(extensions, "cl_qcom_recordable_queues") ? "listed" : "hidden", failed);
}
