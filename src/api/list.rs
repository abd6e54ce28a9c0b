//! Every entry point, once. The table, the exports, name lookup, routing, wrapping and the answer for a
//! missing function are all made from this list.
//!
//! An entry reads `VISIBILITY fn NAME(PARAMETERS) -> RESULT = WRAPPING;`.
//!
//! | Visibility | |
//! |---|---|
//! | `"1.2"` | exported under that version node, as by the system loaders |
//! | `exported` | exported with no version: all of Khronos, and of the makers of phones' and boards' GPUs |
//! | `hidden` | reached only by name lookup |
//!
//! | Wrapping | |
//! |---|---|
//! | none given | the types say how each value travels; a list's length is the `u32` before it |
//! | `retain`, `release` | also counts a reference on the wrapper |
//! | `query` | the answer may hold handles |
//! | `by_hand` | written out in `handles` |
//! | `never` | not translated, so missing while wrapping |
//!
//! The first 150 entries are the ICD dispatch table, in its order. A new extension also goes into `wrappable.rs`.
//! Functions whose signatures are not public are in `src/exports/opaque.rs`.

/// Hands the whole list to the macro `$make`.
#[rustfmt::skip]
macro_rules! for_each_entry_point { ($make:ident) => { $make! {
    // OpenCL 1.0
    "1.0" fn clGetPlatformIDs(room: u32, platforms: *mut Platform, num_platforms: *mut u32) -> cl_int = never;
    "1.0" fn clGetPlatformInfo(platform: Platform, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int;
    "1.0" fn clGetDeviceIDs(platform: Platform, device_type: u64, room: u32, devices: *mut Device,
        num_devices: *mut u32) -> cl_int = by_hand;
    "1.0" fn clGetDeviceInfo(device: Device, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clCreateContext(properties: *const ContextProperty, num_devices: u32, devices: *const Device,
        notify: Option<ContextNotify>, user_data: *mut c_void, error: ErrorOut) -> Context = by_hand;
    "1.0" fn clCreateContextFromType(properties: *const ContextProperty, device_type: u64,
        notify: Option<ContextNotify>, user_data: *mut c_void, error: ErrorOut) -> Context = by_hand;
    "1.0" fn clRetainContext(context: Context) -> cl_int = retain;
    "1.0" fn clReleaseContext(context: Context) -> cl_int = release;
    "1.0" fn clGetContextInfo(context: Context, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clCreateCommandQueue(context: Context, device: Device, properties: u64,
        error: ErrorOut) -> Queue = by_hand;
    "1.0" fn clRetainCommandQueue(queue: Queue) -> cl_int = retain;
    "1.0" fn clReleaseCommandQueue(queue: Queue) -> cl_int = release;
    "1.0" fn clGetCommandQueueInfo(queue: Queue, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clSetCommandQueueProperty(queue: Queue, properties: u64, enable: u32, old_properties: *mut u64) -> cl_int;
    "1.0" fn clCreateBuffer(context: Context, flags: u64, size: usize, host_ptr: *mut c_void, error: ErrorOut) -> Mem;
    "1.0" fn clCreateImage2D(context: Context, flags: u64, format: *const cl_image_format, width: usize, height: usize,
        row_pitch: usize, host_ptr: *mut c_void, error: ErrorOut) -> Mem;
    "1.0" fn clCreateImage3D(context: Context, flags: u64, format: *const cl_image_format, width: usize, height: usize,
        depth: usize, row_pitch: usize, slice_pitch: usize, host_ptr: *mut c_void, error: ErrorOut) -> Mem;
    "1.0" fn clRetainMemObject(mem: Mem) -> cl_int = retain;
    "1.0" fn clReleaseMemObject(mem: Mem) -> cl_int = release;
    "1.0" fn clGetSupportedImageFormats(context: Context, flags: u64, image_type: u32, room: u32,
        image_formats: *mut cl_image_format, num_image_formats: *mut u32) -> cl_int;
    "1.0" fn clGetMemObjectInfo(mem: Mem, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clGetImageInfo(image: Mem, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clCreateSampler(context: Context, normalized_coords: u32, addressing_mode: u32, filter_mode: u32,
        error: ErrorOut) -> Sampler;
    "1.0" fn clRetainSampler(sampler: Sampler) -> cl_int = retain;
    "1.0" fn clReleaseSampler(sampler: Sampler) -> cl_int = release;
    "1.0" fn clGetSamplerInfo(sampler: Sampler, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clCreateProgramWithSource(context: Context, count: u32, strings: *const *const c_char,
        lengths: *const usize, error: ErrorOut) -> Program;
    "1.0" fn clCreateProgramWithBinary(context: Context, num_devices: u32, devices: *const Device,
        lengths: *const usize, binaries: *const *const u8, binary_status: *mut i32, error: ErrorOut) -> Program;
    "1.0" fn clRetainProgram(program: Program) -> cl_int = retain;
    "1.0" fn clReleaseProgram(program: Program) -> cl_int = release;
    "1.0" fn clBuildProgram(program: Program, num_devices: u32, devices: *const Device, options: *const c_char,
        notify: Option<Notify<Program>>, user_data: *mut c_void) -> cl_int = by_hand;
    "1.0" fn clUnloadCompiler() -> cl_int = never;
    "1.0" fn clGetProgramInfo(program: Program, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clGetProgramBuildInfo(program: Program, device: Device, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = by_hand;
    "1.0" fn clCreateKernel(program: Program, kernel_name: *const c_char, error: ErrorOut) -> Kernel;
    "1.0" fn clCreateKernelsInProgram(program: Program, num_kernels: u32, kernels: *mut Kernel,
        num_kernels_ret: *mut u32) -> cl_int = by_hand;
    "1.0" fn clRetainKernel(kernel: Kernel) -> cl_int = retain;
    "1.0" fn clReleaseKernel(kernel: Kernel) -> cl_int = release;
    "1.0" fn clSetKernelArg(kernel: Kernel, index: u32, size: usize, value: *const c_void) -> cl_int = by_hand;
    "1.0" fn clGetKernelInfo(kernel: Kernel, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clGetKernelWorkGroupInfo(kernel: Kernel, device: Device, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int;
    "1.0" fn clWaitForEvents(num_events: u32, events: *const Event) -> cl_int = by_hand;
    "1.0" fn clGetEventInfo(event: Event, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "1.0" fn clRetainEvent(event: Event) -> cl_int = retain;
    "1.0" fn clReleaseEvent(event: Event) -> cl_int = release;
    "1.0" fn clGetEventProfilingInfo(event: Event, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int;
    "1.0" fn clFlush(queue: Queue) -> cl_int;
    "1.0" fn clFinish(queue: Queue) -> cl_int;
    "1.0" fn clEnqueueReadBuffer(queue: Queue, buffer: Mem, blocking: u32, offset: usize, size: usize, ptr: *mut c_void,
        waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueWriteBuffer(queue: Queue, buffer: Mem, blocking: u32, offset: usize, size: usize,
        ptr: *const c_void, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueCopyBuffer(queue: Queue, src: Mem, dst: Mem, src_offset: usize, dst_offset: usize, size: usize,
        waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueReadImage(queue: Queue, image: Mem, blocking: u32, origin: *const usize, region: *const usize,
        row_pitch: usize, slice_pitch: usize, ptr: *mut c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueWriteImage(queue: Queue, image: Mem, blocking: u32, origin: *const usize, region: *const usize,
        input_row_pitch: usize, input_slice_pitch: usize, ptr: *const c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueCopyImage(queue: Queue, src: Mem, dst: Mem, src_origin: *const usize, dst_origin: *const usize,
        region: *const usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueCopyImageToBuffer(queue: Queue, src: Mem, dst: Mem, src_origin: *const usize,
        region: *const usize, dst_offset: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueCopyBufferToImage(queue: Queue, src: Mem, dst: Mem, src_offset: usize, dst_origin: *const usize,
        region: *const usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueMapBuffer(queue: Queue, buffer: Mem, blocking: u32, map_flags: u64, offset: usize, size: usize,
        waits: u32, wait_list: *const Event, event: *mut Event, error: ErrorOut) -> *mut c_void;
    "1.0" fn clEnqueueMapImage(queue: Queue, image: Mem, blocking: u32, map_flags: u64, origin: *const usize,
        region: *const usize, row_pitch: *mut usize, slice_pitch: *mut usize, waits: u32, wait_list: *const Event,
        event: *mut Event, error: ErrorOut) -> *mut c_void;
    "1.0" fn clEnqueueUnmapMemObject(queue: Queue, mem: Mem, mapped_ptr: *mut c_void, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueNDRangeKernel(queue: Queue, kernel: Kernel, dimensions: u32, offset: *const usize,
        global: *const usize, local: *const usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueTask(queue: Queue, kernel: Kernel, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueNativeKernel(queue: Queue, function: Option<NativeKernel>, args: *mut c_void, cb_args: usize,
        count: u32, mem_list: *const Mem, args_mem_loc: *const *const c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int = by_hand;
    "1.0" fn clEnqueueMarker(queue: Queue, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueWaitForEvents(queue: Queue, num_events: u32, events: *const Event) -> cl_int = by_hand;
    "1.0" fn clEnqueueBarrier(queue: Queue) -> cl_int;
    "1.0" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void = never;

    // cl_khr_gl_sharing
    "1.0" fn clCreateFromGLBuffer(context: Context, flags: u64, bufobj: u32, error: ErrorOut) -> Mem;
    "1.0" fn clCreateFromGLTexture2D(context: Context, flags: u64, target: u32, miplevel: i32, texture: u32,
        error: ErrorOut) -> Mem;
    "1.0" fn clCreateFromGLTexture3D(context: Context, flags: u64, target: u32, miplevel: i32, texture: u32,
        error: ErrorOut) -> Mem;
    "1.0" fn clCreateFromGLRenderbuffer(context: Context, flags: u64, renderbuffer: u32, error: ErrorOut) -> Mem;
    "1.0" fn clGetGLObjectInfo(mem: Mem, gl_object_type: *mut u32, gl_object_name: *mut u32) -> cl_int;
    "1.0" fn clGetGLTextureInfo(mem: Mem, name: u32, size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
    "1.0" fn clEnqueueAcquireGLObjects(queue: Queue, count: u32, mems: *const Mem, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueReleaseGLObjects(queue: Queue, count: u32, mems: *const Mem, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.0" fn clGetGLContextInfoKHR(properties: *const ContextProperty, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = by_hand;

    // Slots that only Windows uses
    hidden fn clGetDeviceIDsFromD3D10KHR() -> cl_int = never;
    hidden fn clCreateFromD3D10BufferKHR() -> cl_int = never;
    hidden fn clCreateFromD3D10Texture2DKHR() -> cl_int = never;
    hidden fn clCreateFromD3D10Texture3DKHR() -> cl_int = never;
    hidden fn clEnqueueAcquireD3D10ObjectsKHR() -> cl_int = never;
    hidden fn clEnqueueReleaseD3D10ObjectsKHR() -> cl_int = never;

    // OpenCL 1.1
    "1.1" fn clSetEventCallback(event: Event, status: i32, notify: Option<EventNotify>,
        user_data: *mut c_void) -> cl_int = by_hand;
    "1.1" fn clCreateSubBuffer(buffer: Mem, flags: u64, buffer_create_type: u32, buffer_create_info: *const c_void,
        error: ErrorOut) -> Mem;
    "1.1" fn clSetMemObjectDestructorCallback(mem: Mem, notify: Option<Notify<Mem>>,
        user_data: *mut c_void) -> cl_int = by_hand;
    "1.1" fn clCreateUserEvent(context: Context, error: ErrorOut) -> Event;
    "1.1" fn clSetUserEventStatus(event: Event, execution_status: i32) -> cl_int;
    "1.1" fn clEnqueueReadBufferRect(queue: Queue, buffer: Mem, blocking: u32, buffer_origin: *const usize,
        host_origin: *const usize, region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize,
        host_row_pitch: usize, host_slice_pitch: usize, ptr: *mut c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.1" fn clEnqueueWriteBufferRect(queue: Queue, buffer: Mem, blocking: u32, buffer_origin: *const usize,
        host_origin: *const usize, region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize,
        host_row_pitch: usize, host_slice_pitch: usize, ptr: *const c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.1" fn clEnqueueCopyBufferRect(queue: Queue, src: Mem, dst: Mem, src_origin: *const usize,
        dst_origin: *const usize, region: *const usize, src_row_pitch: usize, src_slice_pitch: usize,
        dst_row_pitch: usize, dst_slice_pitch: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.1" fn clCreateSubDevicesEXT(device: Device, properties: *const u64, room: u32, out_devices: *mut Device,
        num_devices: *mut u32) -> cl_int = by_hand;
    "1.1" fn clRetainDeviceEXT(device: Device) -> cl_int = retain;
    "1.1" fn clReleaseDeviceEXT(device: Device) -> cl_int = release;
    "1.1" fn clCreateEventFromGLsyncKHR(context: Context, sync: *mut c_void, error: ErrorOut) -> Event;

    // OpenCL 1.2
    "1.2" fn clCreateSubDevices(device: Device, properties: *const isize, num_devices: u32, out_devices: *mut Device,
        num_devices_ret: *mut u32) -> cl_int = by_hand;
    "1.2" fn clRetainDevice(device: Device) -> cl_int = retain;
    "1.2" fn clReleaseDevice(device: Device) -> cl_int = release;
    "1.2" fn clCreateImage(context: Context, flags: u64, format: *const cl_image_format, desc: *const ImageDesc,
        host_ptr: *mut c_void, error: ErrorOut) -> Mem;
    "1.2" fn clCreateProgramWithBuiltInKernels(context: Context, num_devices: u32, devices: *const Device,
        kernel_names: *const c_char, error: ErrorOut) -> Program;
    "1.2" fn clCompileProgram(program: Program, num_devices: u32, devices: *const Device, options: *const c_char,
        num_input_headers: u32, input_headers: *const Program, header_include_names: *const *const c_char,
        notify: Option<Notify<Program>>, user_data: *mut c_void) -> cl_int = by_hand;
    "1.2" fn clLinkProgram(context: Context, num_devices: u32, devices: *const Device, options: *const c_char,
        num_input_programs: u32, input_programs: *const Program, notify: Option<Notify<Program>>,
        user_data: *mut c_void, error: ErrorOut) -> Program = by_hand;
    "1.2" fn clUnloadPlatformCompiler(platform: Platform) -> cl_int;
    "1.2" fn clGetKernelArgInfo(kernel: Kernel, index: u32, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int;
    "1.2" fn clEnqueueFillBuffer(queue: Queue, buffer: Mem, pattern: *const c_void, pattern_size: usize, offset: usize,
        size: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.2" fn clEnqueueFillImage(queue: Queue, image: Mem, fill_color: *const c_void, origin: *const usize,
        region: *const usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.2" fn clEnqueueMigrateMemObjects(queue: Queue, count: u32, mems: *const Mem, flags: u64, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.2" fn clEnqueueMarkerWithWaitList(queue: Queue, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.2" fn clEnqueueBarrierWithWaitList(queue: Queue, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "1.2" fn clGetExtensionFunctionAddressForPlatform(platform: Platform, name: *const c_char) -> *mut c_void = never;
    "1.2" fn clCreateFromGLTexture(context: Context, flags: u64, target: u32, miplevel: i32, texture: u32,
        error: ErrorOut) -> Mem;

    // Slots that only Windows uses
    hidden fn clGetDeviceIDsFromD3D11KHR() -> cl_int = never;
    hidden fn clCreateFromD3D11BufferKHR() -> cl_int = never;
    hidden fn clCreateFromD3D11Texture2DKHR() -> cl_int = never;
    hidden fn clCreateFromD3D11Texture3DKHR() -> cl_int = never;
    hidden fn clCreateFromDX9MediaSurfaceKHR() -> cl_int = never;
    hidden fn clEnqueueAcquireD3D11ObjectsKHR() -> cl_int = never;
    hidden fn clEnqueueReleaseD3D11ObjectsKHR() -> cl_int = never;
    hidden fn clGetDeviceIDsFromDX9MediaAdapterKHR() -> cl_int = never;
    hidden fn clEnqueueAcquireDX9MediaSurfacesKHR() -> cl_int = never;
    hidden fn clEnqueueReleaseDX9MediaSurfacesKHR() -> cl_int = never;

    // cl_khr_egl_image, cl_khr_egl_event
    "1.0" fn clCreateFromEGLImageKHR(context: Context, egldisplay: *mut c_void, eglimage: *mut c_void, flags: u64,
        properties: *const isize, error: ErrorOut) -> Mem;
    "1.0" fn clEnqueueAcquireEGLObjectsKHR(queue: Queue, count: u32, mems: *const Mem, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clEnqueueReleaseEGLObjectsKHR(queue: Queue, count: u32, mems: *const Mem, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    "1.0" fn clCreateEventFromEGLSyncKHR(context: Context, sync: *mut c_void, display: *mut c_void,
        error: ErrorOut) -> Event;

    // OpenCL 2.0
    "2.0" fn clCreateCommandQueueWithProperties(context: Context, device: Device, properties: *const u64,
        error: ErrorOut) -> Queue = by_hand;
    "2.0" fn clCreatePipe(context: Context, flags: u64, pipe_packet_size: u32, pipe_max_packets: u32,
        properties: *const isize, error: ErrorOut) -> Mem;
    "2.0" fn clGetPipeInfo(pipe: Mem, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    "2.0" fn clSVMAlloc(context: Context, flags: u64, size: usize, alignment: u32) -> *mut c_void;
    "2.0" fn clSVMFree(context: Context, svm_pointer: *mut c_void) -> ();
    "2.0" fn clEnqueueSVMFree(queue: Queue, num_svm_pointers: u32, svm_pointers: *mut *mut c_void,
        free: Option<SvmFree>, user_data: *mut c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int = by_hand;
    "2.0" fn clEnqueueSVMMemcpy(queue: Queue, blocking: u32, dst: *mut c_void, src: *const c_void, size: usize,
        waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "2.0" fn clEnqueueSVMMemFill(queue: Queue, svm_ptr: *mut c_void, pattern: *const c_void, pattern_size: usize,
        size: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "2.0" fn clEnqueueSVMMap(queue: Queue, blocking: u32, flags: u64, svm_ptr: *mut c_void, size: usize, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    "2.0" fn clEnqueueSVMUnmap(queue: Queue, svm_ptr: *mut c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    "2.0" fn clCreateSamplerWithProperties(context: Context, properties: *const u64, error: ErrorOut) -> Sampler;
    "2.0" fn clSetKernelArgSVMPointer(kernel: Kernel, index: u32, value: *const c_void) -> cl_int;
    "2.0" fn clSetKernelExecInfo(kernel: Kernel, name: u32, size: usize, value: *const c_void) -> cl_int;
    "2.0" fn clGetKernelSubGroupInfoKHR(kernel: Kernel, device: Device, name: u32, input_value_size: usize,
        input_value: *const c_void, size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;

    // OpenCL 2.1
    "2.1" fn clCloneKernel(source_kernel: Kernel, error: ErrorOut) -> Kernel = by_hand;
    "2.1" fn clCreateProgramWithIL(context: Context, il: *const c_void, length: usize, error: ErrorOut) -> Program;
    "2.1" fn clEnqueueSVMMigrateMem(queue: Queue, num_svm_pointers: u32, svm_pointers: *const *const c_void,
        sizes: *const usize, flags: u64, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    "2.1" fn clGetDeviceAndHostTimer(device: Device, device_timestamp: *mut u64, host_timestamp: *mut u64) -> cl_int;
    "2.1" fn clGetHostTimer(device: Device, host_timestamp: *mut u64) -> cl_int;
    "2.1" fn clGetKernelSubGroupInfo(kernel: Kernel, device: Device, name: u32, input_value_size: usize,
        input_value: *const c_void, size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
    "2.1" fn clSetDefaultDeviceCommandQueue(context: Context, device: Device, queue: Queue) -> cl_int;

    // OpenCL 2.2
    "2.2" fn clSetProgramReleaseCallback(program: Program, notify: Option<Notify<Program>>,
        user_data: *mut c_void) -> cl_int = by_hand;
    "2.2" fn clSetProgramSpecializationConstant(program: Program, spec_id: u32, spec_size: usize,
        spec_value: *const c_void) -> cl_int;

    // OpenCL 3.0
    "3.0" fn clCreateBufferWithProperties(context: Context, properties: *const Property, flags: u64, size: usize,
        host_ptr: *mut c_void, error: ErrorOut) -> Mem;
    "3.0" fn clCreateImageWithProperties(context: Context, properties: *const Property, flags: u64,
        format: *const cl_image_format, desc: *const ImageDesc, host_ptr: *mut c_void, error: ErrorOut) -> Mem;
    "3.0" fn clSetContextDestructorCallback(context: Context, notify: Option<Notify<Context>>,
        user_data: *mut c_void) -> cl_int = by_hand;

    // OpenCL 3.1
    "3.1" fn clGetKernelSuggestedLocalWorkSize(queue: Queue, kernel: Kernel, dimensions: u32, offset: *const usize,
        global: *const usize, local: *mut usize) -> cl_int;

    // cl_khr_command_buffer
    exported fn clCreateCommandBufferKHR(num_queues: u32, queues: *const Queue, properties: *const u64,
        error: ErrorOut) -> CommandBuffer = by_hand;
    exported fn clFinalizeCommandBufferKHR(commands: CommandBuffer) -> cl_int;
    exported fn clRetainCommandBufferKHR(commands: CommandBuffer) -> cl_int = retain;
    exported fn clReleaseCommandBufferKHR(commands: CommandBuffer) -> cl_int = release;
    exported fn clEnqueueCommandBufferKHR(num_queues: u32, queues: *const Queue, commands: CommandBuffer, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int = by_hand;
    exported fn clCommandBarrierWithWaitListKHR(commands: CommandBuffer, queue: Queue, properties: *const u64,
        waits: WideCount, wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandCopyBufferKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, src: Mem,
        dst: Mem, src_offset: usize, dst_offset: usize, size: usize, waits: WideCount, wait_list: *const u32,
        sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandCopyBufferRectKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, src: Mem,
        dst: Mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, src_row_pitch: usize,
        src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize, waits: WideCount, wait_list: *const u32,
        sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandCopyBufferToImageKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, src: Mem,
        dst: Mem, src_offset: usize, dst_origin: *const usize, region: *const usize, waits: WideCount,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandCopyImageKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, src: Mem, dst: Mem,
        src_origin: *const usize, dst_origin: *const usize, region: *const usize, waits: WideCount,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandCopyImageToBufferKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, src: Mem,
        dst: Mem, src_origin: *const usize, region: *const usize, dst_offset: usize, waits: WideCount,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandFillBufferKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, buffer: Mem,
        pattern: *const c_void, pattern_size: usize, offset: usize, size: usize, waits: WideCount,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandFillImageKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, image: Mem,
        fill_color: *const c_void, origin: *const usize, region: *const usize, waits: WideCount, wait_list: *const u32,
        sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandNDRangeKernelKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, kernel: Kernel,
        dimensions: u32, offset: *const usize, global: *const usize, local: *const usize, waits: WideCount,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    exported fn clGetCommandBufferInfoKHR(commands: CommandBuffer, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    exported fn clCommandSVMMemcpyKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, dst: *mut c_void,
        src: *const c_void, size: usize, waits: WideCount, wait_list: *const u32, sync_point: *mut u32,
        mutable: *mut MutableCommand) -> cl_int;
    exported fn clCommandSVMMemFillKHR(commands: CommandBuffer, queue: Queue, properties: *const u64,
        svm_ptr: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize, waits: WideCount,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;

    // cl_khr_command_buffer_multi_device
    exported fn clRemapCommandBufferKHR(commands: CommandBuffer, automatic: u32, num_queues: u32, queues: *const Queue,
        num_handles: u32, handles: *const MutableCommand, handles_ret: *mut MutableCommand,
        error: ErrorOut) -> CommandBuffer = by_hand;

    // cl_khr_command_buffer_mutable_dispatch
    exported fn clUpdateMutableCommandsKHR(commands: CommandBuffer, num_configs: WideCount, config_types: *const u32,
        configs: *const *const c_void) -> cl_int = by_hand;
    exported fn clGetMutableCommandInfoKHR(command: MutableCommand, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;

    // cl_khr_create_command_queue
    exported fn clCreateCommandQueueWithPropertiesKHR(context: Context, device: Device, properties: *const u64,
        error: ErrorOut) -> Queue = by_hand;

    // cl_khr_external_memory
    exported fn clEnqueueAcquireExternalMemObjectsKHR(queue: Queue, count: u32, mems: *const Mem, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    exported fn clEnqueueReleaseExternalMemObjectsKHR(queue: Queue, count: u32, mems: *const Mem, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;

    // cl_khr_external_semaphore
    exported fn clGetSemaphoreHandleForTypeKHR(semaphore: Semaphore, device: Device, handle_type: u32,
        handle_size: usize, handle_ptr: *mut c_void, handle_size_ret: *mut usize) -> cl_int;

    // cl_khr_external_semaphore_sync_fd
    exported fn clReImportSemaphoreSyncFdKHR(semaphore: Semaphore, reimport_props: *mut u64, fd: i32) -> cl_int;

    // cl_khr_il_program
    exported fn clCreateProgramWithILKHR(context: Context, il: *const c_void, length: usize,
        error: ErrorOut) -> Program;

    // cl_khr_semaphore
    exported fn clCreateSemaphoreWithPropertiesKHR(context: Context, properties: *const Property,
        error: ErrorOut) -> Semaphore;
    exported fn clEnqueueWaitSemaphoresKHR(queue: Queue, count: u32, semaphores: *const Semaphore, payloads: *const u64,
        waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    exported fn clEnqueueSignalSemaphoresKHR(queue: Queue, count: u32, semaphores: *const Semaphore,
        payloads: *const u64, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    exported fn clGetSemaphoreInfoKHR(semaphore: Semaphore, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    exported fn clReleaseSemaphoreKHR(semaphore: Semaphore) -> cl_int = release;
    exported fn clRetainSemaphoreKHR(semaphore: Semaphore) -> cl_int = retain;

    // cl_khr_suggested_local_work_size
    exported fn clGetKernelSuggestedLocalWorkSizeKHR(queue: Queue, kernel: Kernel, dimensions: u32,
        offset: *const usize, global: *const usize, local: *mut usize) -> cl_int;

    // cl_khr_terminate_context
    exported fn clTerminateContextKHR(context: Context) -> cl_int;

    // cl_khr_unified_svm
    exported fn clSVMAllocWithPropertiesKHR(context: Context, properties: *const Property, svm_type_index: u32,
        size: usize, error: ErrorOut) -> *mut c_void;
    exported fn clSVMFreeWithPropertiesKHR(context: Context, properties: *const u64, flags: u64,
        ptr: *mut c_void) -> cl_int;
    exported fn clGetSVMPointerInfoKHR(context: Context, device: Device, ptr: *const c_void, name: u32, size: usize,
        value: *mut c_void, size_ret: *mut usize) -> cl_int = by_hand;
    exported fn clGetSVMSuggestedTypeIndexKHR(context: Context, required_capabilities: u64, desired_capabilities: u64,
        properties: *const Property, size: usize, suggested_svm_type_index: *mut u32) -> cl_int;

    // cl_ext_buffer_device_address
    exported fn clSetKernelArgDevicePointerEXT(kernel: Kernel, index: u32, value: u64) -> cl_int;

    // cl_ext_image_requirements_info
    exported fn clGetImageRequirementsInfoEXT(context: Context, properties: *const Property, flags: u64,
        format: *const cl_image_format, desc: *const ImageDesc, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int;

    // cl_ext_migrate_memobject
    exported fn clEnqueueMigrateMemObjectEXT(queue: Queue, count: u32, mems: *const Mem, flags: u64, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;

    // cl_exp_defined_builtin_kernels
    hidden fn clCreateProgramWithDefinedBuiltInKernelsEXP(context: Context, num_devices: u32, devices: *const Device,
        num_kernels: u32, ids: *const c_void, names: *const *const c_char, attributes: *const *const c_void,
        device_support: *mut i32, error: ErrorOut) -> Program;

    // cl_arm_import_memory
    exported fn clImportMemoryARM(context: Context, flags: u64, properties: *const isize, memory: *mut c_void,
        size: usize, error: ErrorOut) -> Mem;

    // cl_arm_shared_virtual_memory
    exported fn clSVMAllocARM(context: Context, flags: u64, size: usize, alignment: u32) -> *mut c_void;
    exported fn clSVMFreeARM(context: Context, svm_pointer: *mut c_void) -> ();
    exported fn clEnqueueSVMFreeARM(queue: Queue, num_svm_pointers: u32, svm_pointers: *mut *mut c_void,
        free: Option<SvmFree>, user_data: *mut c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int = by_hand;
    exported fn clEnqueueSVMMemcpyARM(queue: Queue, blocking: u32, dst: *mut c_void, src: *const c_void, size: usize,
        waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    exported fn clEnqueueSVMMemFillARM(queue: Queue, svm_ptr: *mut c_void, pattern: *const c_void, pattern_size: usize,
        size: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    exported fn clEnqueueSVMMapARM(queue: Queue, blocking: u32, flags: u64, svm_ptr: *mut c_void, size: usize,
        waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    exported fn clEnqueueSVMUnmapARM(queue: Queue, svm_ptr: *mut c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    exported fn clSetKernelArgSVMPointerARM(kernel: Kernel, index: u32, value: *const c_void) -> cl_int;
    exported fn clSetKernelExecInfoARM(kernel: Kernel, name: u32, size: usize, value: *const c_void) -> cl_int;

    // cl_img_cancel_command
    exported fn clCancelCommandsIMG(events: *const Event, num_events_in_list: usize) -> cl_int = by_hand;

    // cl_img_generate_mipmap
    exported fn clEnqueueGenerateMipmapIMG(queue: Queue, src: Mem, dst: Mem, mipmap_filter_mode: u32,
        array_region: *const usize, mip_region: *const usize, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;

    // cl_img_use_gralloc_ptr
    exported fn clEnqueueAcquireGrallocObjectsIMG(queue: Queue, count: u32, mems: *const Mem, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    exported fn clEnqueueReleaseGrallocObjectsIMG(queue: Queue, count: u32, mems: *const Mem, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;

    // cl_intel_accelerator
    hidden fn clCreateAcceleratorINTEL(context: Context, accelerator_type: u32, descriptor_size: usize,
        descriptor: *const c_void, error: ErrorOut) -> Accelerator;
    hidden fn clGetAcceleratorInfoINTEL(accelerator: Accelerator, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = query;
    hidden fn clRetainAcceleratorINTEL(accelerator: Accelerator) -> cl_int = retain;
    hidden fn clReleaseAcceleratorINTEL(accelerator: Accelerator) -> cl_int = release;

    // cl_intel_concurrent_dispatch
    hidden fn clGetKernelMaxConcurrentWorkGroupCountINTEL(queue: Queue, kernel: Kernel, dimensions: u32,
        offset: *const usize, local: *const usize, count: *mut usize) -> cl_int;

    // cl_intel_create_buffer_with_properties
    hidden fn clCreateBufferWithPropertiesINTEL(context: Context, properties: *const u64, flags: u64, size: usize,
        host_ptr: *mut c_void, error: ErrorOut) -> Mem;

    // Intel's, and not in the registry. They look into a program, so they must be led to its twin.
    hidden fn clGetDeviceFunctionPointerINTEL(device: Device, program: Program, name: *const c_char,
        pointer: *mut u64) -> cl_int;
    hidden fn clGetDeviceGlobalVariablePointerINTEL(device: Device, program: Program, name: *const c_char,
        size: *mut usize, pointer: *mut *mut c_void) -> cl_int;
    hidden fn clEnqueueReadGlobalVariableINTEL(queue: Queue, program: Program, name: *const c_char, blocking: u32,
        size: usize, offset: usize, ptr: *mut c_void, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    hidden fn clEnqueueWriteGlobalVariableINTEL(queue: Queue, program: Program, name: *const c_char, blocking: u32,
        size: usize, offset: usize, ptr: *const c_void, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;

    // cl_intel_program_scope_host_pipe
    hidden fn clEnqueueReadHostPipeINTEL(queue: Queue, program: Program, pipe_symbol: *const c_char, blocking: u32,
        ptr: *mut c_void, size: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    hidden fn clEnqueueWriteHostPipeINTEL(queue: Queue, program: Program, pipe_symbol: *const c_char, blocking: u32,
        ptr: *const c_void, size: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;

    // cl_intel_sharing_format_query_gl
    hidden fn clGetSupportedGLTextureFormatsINTEL(context: Context, flags: u64, image_type: u32, room: u32,
        gl_formats: *mut u32, num_texture_formats: *mut u32) -> cl_int;

    // cl_intel_sharing_format_query_va_api
    hidden fn clGetSupportedVA_APIMediaSurfaceFormatsINTEL(context: Context, flags: u64, image_type: u32, plane: u32,
        room: u32, va_api_formats: *mut c_void, num_surface_formats: *mut u32) -> cl_int;

    // cl_intel_unified_shared_memory
    hidden fn clHostMemAllocINTEL(context: Context, properties: *const u64, size: usize, alignment: u32,
        error: ErrorOut) -> *mut c_void;
    hidden fn clDeviceMemAllocINTEL(context: Context, device: Device, properties: *const u64, size: usize,
        alignment: u32, error: ErrorOut) -> *mut c_void;
    hidden fn clSharedMemAllocINTEL(context: Context, device: Device, properties: *const u64, size: usize,
        alignment: u32, error: ErrorOut) -> *mut c_void;
    hidden fn clMemFreeINTEL(context: Context, ptr: *mut c_void) -> cl_int;
    hidden fn clMemBlockingFreeINTEL(context: Context, ptr: *mut c_void) -> cl_int;
    hidden fn clGetMemAllocInfoINTEL(context: Context, ptr: *const c_void, name: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> cl_int = by_hand;
    hidden fn clSetKernelArgMemPointerINTEL(kernel: Kernel, index: u32, value: *const c_void) -> cl_int;
    hidden fn clEnqueueMemFillINTEL(queue: Queue, dst: *mut c_void, pattern: *const c_void, pattern_size: usize,
        size: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    hidden fn clEnqueueMemcpyINTEL(queue: Queue, blocking: u32, dst: *mut c_void, src: *const c_void, size: usize,
        waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;
    hidden fn clEnqueueMemAdviseINTEL(queue: Queue, ptr: *const c_void, size: usize, advice: u32, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    hidden fn clEnqueueMigrateMemINTEL(queue: Queue, ptr: *const c_void, size: usize, flags: u64, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    hidden fn clEnqueueMemsetINTEL(queue: Queue, dst: *mut c_void, value: i32, size: usize, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;

    // cl_intel_va_api_media_sharing
    hidden fn clGetDeviceIDsFromVA_APIMediaAdapterINTEL(platform: Platform, media_adapter_type: u32,
        media_adapter: *mut c_void, media_adapter_set: u32, room: u32, devices: *mut Device,
        num_devices: *mut u32) -> cl_int = by_hand;
    hidden fn clCreateFromVA_APIMediaSurfaceINTEL(context: Context, flags: u64, surface: *mut u32, plane: u32,
        error: ErrorOut) -> Mem;
    hidden fn clEnqueueAcquireVA_APIMediaSurfacesINTEL(queue: Queue, count: u32, mems: *const Mem, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;
    hidden fn clEnqueueReleaseVA_APIMediaSurfacesINTEL(queue: Queue, count: u32, mems: *const Mem, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int;

    // cl_pocl_command_buffer_host_buffer
    hidden fn clCommandReadBufferPOCL(commands: CommandBuffer, queue: Queue, buffer: Mem, offset: usize, size: usize,
        ptr: *mut c_void, waits: u32, wait_list: *const u32, sync_point: *mut u32,
        mutable: *mut MutableCommand) -> cl_int;
    hidden fn clCommandReadBufferRectPOCL(commands: CommandBuffer, queue: Queue, buffer: Mem,
        buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize,
        buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *mut c_void, waits: u32,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    hidden fn clCommandReadImagePOCL(commands: CommandBuffer, queue: Queue, image: Mem, origin: *const usize,
        region: *const usize, row_pitch: usize, slice_pitch: usize, ptr: *mut c_void, waits: u32, wait_list: *const u32,
        sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    hidden fn clCommandWriteBufferPOCL(commands: CommandBuffer, queue: Queue, buffer: Mem, offset: usize, size: usize,
        ptr: *const c_void, waits: u32, wait_list: *const u32, sync_point: *mut u32,
        mutable: *mut MutableCommand) -> cl_int;
    hidden fn clCommandWriteBufferRectPOCL(commands: CommandBuffer, queue: Queue, buffer: Mem,
        buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize,
        buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *const c_void, waits: u32,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    hidden fn clCommandWriteImagePOCL(commands: CommandBuffer, queue: Queue, image: Mem, origin: *const usize,
        region: *const usize, row_pitch: usize, slice_pitch: usize, ptr: *const c_void, waits: u32,
        wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;

    // cl_pocl_command_buffer_svm
    hidden fn clCommandSVMMemcpyPOCL(commands: CommandBuffer, queue: Queue, dst: *mut c_void, src: *const c_void,
        size: usize, waits: u32, wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    hidden fn clCommandSVMMemcpyRectPOCL(commands: CommandBuffer, queue: Queue, dst: *mut c_void, src: *const c_void,
        dst_origin: *const usize, src_origin: *const usize, region: *const usize, dst_row_pitch: usize,
        dst_slice_pitch: usize, src_row_pitch: usize, src_slice_pitch: usize, waits: u32, wait_list: *const u32,
        sync_point: *mut u32, mutable: *mut MutableCommand) -> cl_int;
    hidden fn clCommandSVMMemfillPOCL(commands: CommandBuffer, queue: Queue, svm_ptr: *mut c_void, size: usize,
        pattern: *const c_void, pattern_size: usize, waits: u32, wait_list: *const u32, sync_point: *mut u32,
        mutable: *mut MutableCommand) -> cl_int;
    hidden fn clCommandSVMMemfillRectPOCL(commands: CommandBuffer, queue: Queue, svm_ptr: *mut c_void,
        origin: *const usize, region: *const usize, row_pitch: usize, slice_pitch: usize, pattern: *const c_void,
        pattern_size: usize, waits: u32, wait_list: *const u32, sync_point: *mut u32,
        mutable: *mut MutableCommand) -> cl_int;

    // cl_pocl_content_size
    hidden fn clSetContentSizeBufferPoCL(buffer: Mem, content_size_buffer: Mem) -> cl_int;

    // cl_pocl_svm_rect
    hidden fn clEnqueueSVMMemcpyRectPOCL(queue: Queue, blocking: u32, dst: *mut c_void, src: *const c_void,
        dst_origin: *const usize, src_origin: *const usize, region: *const usize, dst_row_pitch: usize,
        dst_slice_pitch: usize, src_row_pitch: usize, src_slice_pitch: usize, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int;
    hidden fn clEnqueueSVMMemFillRectPOCL(queue: Queue, svm_ptr: *mut c_void, origin: *const usize,
        region: *const usize, row_pitch: usize, slice_pitch: usize, pattern: *const c_void, pattern_size: usize,
        size: usize, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int;

    // cl_qcom_ext_host_ptr
    exported fn clGetDeviceImageInfoQCOM(device: Device, width: usize, height: usize, format: *const cl_image_format,
        name: u32, size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;

    // cl_qcom_perf_hint
    exported fn clSetPerfHintQCOM(context: Context, perf_hint: u32) -> cl_int;

    // cl_nv_create_buffer
    hidden fn clCreateBufferNV(context: Context, flags: u64, nv_flags: u64, size: usize, host_ptr: *mut c_void,
        error: ErrorOut) -> Mem;

    // cl_qcom_create_buffer_from_image
    exported fn clCreateBufferFromImageQCOM(image: Mem, flags: u64, error: ErrorOut) -> Mem;

    // cl_qcom_extended_query_image_info
    exported fn clQueryImageInfoQCOM(device: Device, flags: u64, format: *const cl_image_format, desc: *const ImageDesc,
        name: u32, size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;

    // cl_qcom_recordable_queues
    exported fn clNewRecordingQCOM(queue: Queue, error: ErrorOut) -> Recording = never;
    exported fn clEndRecordingQCOM(recording: Recording) -> cl_int = never;
    exported fn clRetainRecordingQCOM(recording: Recording) -> cl_int = never;
    exported fn clReleaseRecordingQCOM(recording: Recording) -> cl_int = never;
    exported fn clEnqueueRecordingQCOM(queue: Queue, recording: Recording, num_args: usize, args: *const c_void,
        num_offsets: usize, offsets: *const c_void, num_globals: usize, globals: *const c_void, num_locals: usize,
        locals: *const c_void, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int = never;
    exported fn clEnqueueRecordingSVMQCOM(queue: Queue, recording: Recording, num_args: usize, args: *const c_void,
        num_svm_args: usize, svm_args: *const c_void, num_offsets: usize, offsets: *const c_void, num_globals: usize,
        globals: *const c_void, num_locals: usize, locals: *const c_void, num_exec_infos: usize,
        exec_infos: *const c_void, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int = never;
}}}

pub(crate) use for_each_entry_point;
