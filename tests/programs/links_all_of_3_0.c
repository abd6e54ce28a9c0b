/* Binds every function of OpenCL 3.0 as it starts, and then works with some of the newest. */
#include "test.h"

void *const volatile FUNCTIONS[] = {
    clGetPlatformIDs, clGetPlatformInfo, clGetDeviceIDs, clGetDeviceInfo, clCreateContext, clCreateContextFromType,
    clRetainContext, clReleaseContext, clGetContextInfo, clRetainCommandQueue, clReleaseCommandQueue,
    clGetCommandQueueInfo, clCreateBuffer, clRetainMemObject, clReleaseMemObject, clGetSupportedImageFormats,
    clGetMemObjectInfo, clGetImageInfo, clRetainSampler, clReleaseSampler, clGetSamplerInfo,
    clCreateProgramWithSource, clCreateProgramWithBinary, clRetainProgram, clReleaseProgram, clBuildProgram,
    clGetProgramInfo, clGetProgramBuildInfo, clCreateKernel, clCreateKernelsInProgram, clRetainKernel,
    clReleaseKernel, clSetKernelArg, clGetKernelInfo, clGetKernelWorkGroupInfo, clWaitForEvents, clGetEventInfo,
    clRetainEvent, clReleaseEvent, clGetEventProfilingInfo, clFlush, clFinish, clEnqueueReadBuffer,
    clEnqueueWriteBuffer, clEnqueueCopyBuffer, clEnqueueReadImage, clEnqueueWriteImage, clEnqueueCopyImage,
    clEnqueueCopyImageToBuffer, clEnqueueCopyBufferToImage, clEnqueueMapBuffer, clEnqueueMapImage,
    clEnqueueUnmapMemObject, clEnqueueNDRangeKernel, clEnqueueNativeKernel, clSetEventCallback, clCreateSubBuffer,
    clSetMemObjectDestructorCallback, clCreateUserEvent, clSetUserEventStatus, clEnqueueReadBufferRect,
    clEnqueueWriteBufferRect, clEnqueueCopyBufferRect, clCreateSubDevices, clRetainDevice, clReleaseDevice,
    clCreateImage, clCreateProgramWithBuiltInKernels, clCompileProgram, clLinkProgram, clUnloadPlatformCompiler,
    clGetKernelArgInfo, clEnqueueFillBuffer, clEnqueueFillImage, clEnqueueMigrateMemObjects,
    clEnqueueMarkerWithWaitList, clEnqueueBarrierWithWaitList, clGetExtensionFunctionAddressForPlatform,
    clCreateCommandQueueWithProperties, clCreatePipe, clGetPipeInfo, clSVMAlloc, clSVMFree, clEnqueueSVMFree,
    clEnqueueSVMMemcpy, clEnqueueSVMMemFill, clEnqueueSVMMap, clEnqueueSVMUnmap, clCreateSamplerWithProperties,
    clSetKernelArgSVMPointer, clSetKernelExecInfo, clCloneKernel, clCreateProgramWithIL, clEnqueueSVMMigrateMem,
    clGetDeviceAndHostTimer, clGetHostTimer, clGetKernelSubGroupInfo, clSetDefaultDeviceCommandQueue,
    clSetProgramReleaseCallback, clSetProgramSpecializationConstant, clCreateBufferWithProperties,
    clCreateImageWithProperties, clSetContextDestructorCallback, clCreateCommandQueue, clSetCommandQueueProperty,
    clCreateImage2D, clCreateImage3D, clCreateSampler, clUnloadCompiler, clEnqueueTask, clEnqueueMarker,
    clEnqueueWaitForEvents, clEnqueueBarrier, clGetExtensionFunctionAddress,
};

int main(void) {
    for (size_t i = 0; i < COUNT(FUNCTIONS); i++) CHECK(FUNCTIONS[i]);
    session s = open_session();
    s.queue = NEW(clCreateCommandQueueWithProperties, s.context, s.device, NULL);
    cl_int number = 21;
    cl_mem buffer = NEW(clCreateBufferWithProperties, s.context, NULL, CL_MEM_COPY_HOST_PTR, 4, &number);
    cl_kernel kernel = build_kernel(s, "kernel void twice(global int *x) { *x *= 2; }", "twice");
    SET_ARG(kernel, 0, buffer);
    launch(s, NEW(clCloneKernel, kernel), 1);
    read_buffer(s, buffer, 4, &number);
    printf("%.10s: %d\n", TEXT(clGetPlatformInfo, s.platform, CL_PLATFORM_VERSION), number);
}
