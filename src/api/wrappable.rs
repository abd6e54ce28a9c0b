//! The extensions that work while handles are wrapped.
//!
//! A name does not say whether its extension has functions, and one that the list of entry points lacks cannot be given
//! wrappers. So an extension is shown only if it is named here. The names come from the Khronos registry and from
//! makers' drivers.

/// All their functions are in `list.rs`, and are translated.
const WITH_FUNCTIONS: &str = "
    cl_arm_import_memory cl_arm_shared_virtual_memory cl_exp_defined_builtin_kernels cl_ext_buffer_device_address
    cl_ext_device_fission cl_ext_image_requirements_info cl_ext_migrate_memobject cl_img_cancel_command
    cl_img_generate_mipmap cl_img_use_gralloc_ptr cl_intel_accelerator cl_intel_concurrent_dispatch
    cl_intel_create_buffer_with_properties cl_intel_function_pointers cl_intel_program_scope_host_pipe
    cl_intel_sharing_format_query_gl cl_intel_sharing_format_query_va_api cl_intel_unified_shared_memory
    cl_intel_unified_shared_memory_preview cl_intel_va_api_media_sharing cl_khr_command_buffer
    cl_khr_command_buffer_multi_device cl_khr_command_buffer_mutable_dispatch cl_khr_create_command_queue
    cl_khr_egl_event cl_khr_egl_image cl_khr_external_memory cl_khr_external_semaphore
    cl_khr_external_semaphore_sync_fd cl_khr_gl_event cl_khr_gl_sharing cl_khr_icd cl_khr_il_program cl_khr_semaphore
    cl_khr_subgroups cl_khr_suggested_local_work_size cl_khr_terminate_context cl_khr_unified_svm cl_nv_create_buffer
    cl_pocl_command_buffer_host_buffer cl_pocl_command_buffer_svm cl_pocl_content_size cl_pocl_svm_rect
    cl_qcom_create_buffer_from_image cl_qcom_ext_host_ptr cl_qcom_extended_query_image_info cl_qcom_perf_hint
";

/// They add only to the language, or queries, properties and formats.
const WITHOUT_FUNCTIONS: &str = "
    cl_altera_compiler_mode cl_altera_device_temperature cl_amd_device_attribute_query cl_amd_event_callback
    cl_amd_fp16 cl_amd_fp64 cl_amd_image2d_from_buffer_read_only cl_amd_media_ops cl_amd_media_ops2
    cl_amd_offline_devices cl_amd_popcnt cl_amd_printf cl_amd_vec3 cl_arm_controlled_kernel_termination cl_arm_core_id
    cl_arm_get_core_id cl_arm_job_slot_selection cl_arm_matrix_multiply cl_arm_non_uniform_work_group_size
    cl_arm_printf cl_arm_protected_memory_allocation cl_arm_scheduling_controls cl_arm_thread_limit_hint
    cl_clang_storage_class_specifiers cl_exp_tensor cl_ext_atomic_counters_32
    cl_ext_atomic_counters_64 cl_ext_cxx_for_opencl
    cl_ext_float_atomics cl_ext_image_drm_format_modifier cl_ext_image_from_buffer cl_ext_image_raw10_raw12
    cl_ext_image_tiling_control cl_ext_image_unorm_int_2_101010 cl_ext_image_unsigned_10x6_12x4_14x2
    cl_ext_immutable_memory_objects cl_img_bitwise_ops cl_img_cached_allocations cl_img_matrix_multiply
    cl_img_mem_properties cl_img_memory_management cl_img_mipmap_image cl_img_safety_mechanisms
    cl_img_scheduling_controls cl_img_swap_ops cl_img_unified_svm_external_memory_dma_buf cl_img_yuv_image
    cl_intel_advanced_motion_estimation cl_intel_command_queue_families cl_intel_create_mem_object_properties
    cl_intel_device_attribute_query cl_intel_device_partition_by_names cl_intel_device_side_avc_motion_estimation
    cl_intel_devicelib_assert cl_intel_dot_accumulate cl_intel_driver_diagnostics cl_intel_egl_image_yuv
    cl_intel_exec_by_local_thread cl_intel_kernel_allocations_info cl_intel_media_block_io
    cl_intel_mem_alloc_buffer_location cl_intel_mem_channel_property cl_intel_mem_force_host_memory
    cl_intel_motion_estimation cl_intel_packed_yuv cl_intel_planar_yuv cl_intel_queue_no_sync_operations
    cl_intel_required_subgroup_size cl_intel_sharing_format_query cl_intel_sigmoid cl_intel_simultaneous_sharing
    cl_intel_split_work_group_barrier cl_intel_thread_local_exec cl_intel_variable_eu_thread_count
    cl_intel_vec_len_hint cl_khr_3d_image_writes cl_khr_async_work_group_copy_fence cl_khr_byte_addressable_store
    cl_khr_depth_images cl_khr_device_enqueue_local_arg_types cl_khr_device_uuid cl_khr_expect_assume
    cl_khr_extended_async_copies cl_khr_extended_bit_ops cl_khr_extended_versioning
    cl_khr_external_memory_android_hardware_buffer cl_khr_external_memory_dma_buf cl_khr_external_memory_opaque_fd
    cl_khr_external_memory_win32 cl_khr_external_semaphore_dx_fence cl_khr_external_semaphore_opaque_fd
    cl_khr_external_semaphore_win32 cl_khr_fp16 cl_khr_fp64 cl_khr_gl_depth_images cl_khr_gl_msaa_sharing
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_image2d_from_buffer
    cl_khr_initialize_memory cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_integer_dot_product
    cl_khr_kernel_clock cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_mipmap_image
    cl_khr_mipmap_image_writes cl_khr_pci_bus_info cl_khr_priority_hints cl_khr_select_fprounding_mode cl_khr_spir
    cl_khr_srgb_image_writes cl_khr_throttle_hints cl_khr_work_group_uniform_arithmetic cl_nv_compiler_options
    cl_nv_copy_opts cl_nv_device_attribute_query cl_nv_kernel_attribute cl_nv_pragma_unroll
    cl_qcom_accelerated_image_ops cl_qcom_ahardwarebuffer_direct_import cl_qcom_android_ahardwarebuffer_host_ptr
    cl_qcom_android_native_buffer_host_ptr cl_qcom_bfloat16_product cl_qcom_bitreverse cl_qcom_compressed_image
    cl_qcom_compressed_yuv_image_read cl_qcom_dmabuf_host_ptr cl_qcom_dot_product8 cl_qcom_ext_host_ptr_iocoherent
    cl_qcom_extended_images cl_qcom_extract_image_plane cl_qcom_filter_bicubic cl_qcom_ion_host_ptr
    cl_qcom_large_buffer cl_qcom_limited_printf cl_qcom_onchip_global_memory cl_qcom_other_image cl_qcom_priority_hint
    cl_qcom_protected_context cl_qcom_read_image_2x2 cl_qcom_reqd_sub_group_size cl_qcom_vector_image_ops
    cles_khr_2d_image_array_writes cles_khr_int64
";

/// How the names of whole families of those begin. Makers add to them with each GPU.
const FAMILIES: &str = "
    __opencl_c_ cl_arm_import_memory_ cl_arm_integer_dot_product_ cl_intel_bfloat16 cl_intel_spirv_ cl_intel_subgroup
    cl_khr_spirv_ cl_khr_subgroup_ cl_qcom_subgroup_
";

pub fn is_wrappable(extension: &[u8]) -> bool {
    let words = |list: &'static str| list.split_ascii_whitespace().map(str::as_bytes);
    words(WITH_FUNCTIONS).chain(words(WITHOUT_FUNCTIONS)).any(|name| name == extension)
        || words(FAMILIES).any(|start| extension.starts_with(start))
}
