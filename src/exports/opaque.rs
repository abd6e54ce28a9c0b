//! Exports for vendors' functions that are not in the list, because their signatures are not public or, as with
//! Qualcomm's ML interface, because they hand out more functions. Each is a jump to the driver's own.

use std::arch::naked_asm;
use std::ffi::CStr;

use crate::api::*;
use crate::dispatch::route;
use crate::loader;
use crate::stages::overrides::function_for;
use crate::sync::OnceLock;

/// What a function returns, which is all that we need to know to refuse a call.
#[derive(Clone, Copy)]
enum Returns {
    Status,
    Pointer,
}

macro_rules! export_opaque {
    ($($name:ident -> $returns:ident;)*) => {
        #[allow(non_camel_case_types, clippy::enum_variant_names, reason = "names follow the C API")]
        enum Index { $($name),* }

        const FUNCTIONS: &[(&str, Returns)] = &[$((concat!(stringify!($name), "\0"), Returns::$returns)),*];

        $(
            // SAFETY: the code keeps every register and stack word that can hold an argument, and never returns itself.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                jump_to_target!(Index::$name as usize)
            }
        )*
    };
}

/// Calls `target` with `$index` and the caller's first argument, puts the arguments back, and jumps to the result.
#[cfg(target_arch = "x86_64")]
macro_rules! jump_to_target {
    ($index:expr) => {
        naked_asm!(
            ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax; push \\r; .endr",
            "sub rsp, 128",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups [rsp + 16 * \\n], xmm\\n; .endr",
            "mov esi, {index}",
            "call {target}",
            "mov r11, rax",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups xmm\\n, [rsp + 16 * \\n]; .endr",
            "add rsp, 128",
            ".irp r, rax, r9, r8, rcx, rdx, rsi, rdi; pop \\r; .endr",
            "jmp r11",
            index = const $index, target = sym target,
        )
    };
}

#[cfg(target_arch = "x86")]
macro_rules! jump_to_target {
    ($index:expr) => {
        naked_asm!(
            "sub esp, 4; push {index}; push dword ptr [esp + 12]",
            "call {target}",
            "add esp, 12",
            "jmp eax",
            index = const $index, target = sym target,
        )
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! jump_to_target {
    ($index:expr) => {
        naked_asm!(
            "stp x8, x30, [sp, #-208]!",
            "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]",
            "stp q0, q1, [sp, #80]; stp q2, q3, [sp, #112]; stp q4, q5, [sp, #144]; stp q6, q7, [sp, #176]",
            "mov x1, #{index}",
            "bl {target}",
            "mov x16, x0",
            "ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]; ldp x6, x7, [sp, #64]",
            "ldp q0, q1, [sp, #80]; ldp q2, q3, [sp, #112]; ldp q4, q5, [sp, #144]; ldp q6, q7, [sp, #176]",
            "ldp x8, x30, [sp], #208",
            "br x16",
            index = const $index, target = sym target,
        )
    };
}

#[cfg(target_arch = "arm")]
macro_rules! jump_to_target {
    ($index:expr) => {
        naked_asm!(
            ".fpu vfpv2",
            "push {{r0-r4, lr}}; vpush {{d0-d7}}",
            "movs r1, #{index}",
            "bl {target}",
            "mov ip, r0",
            "vpop {{d0-d7}}; pop {{r0-r4, lr}}",
            "bx ip",
            index = const $index, target = sym target,
        )
    };
}

export_opaque! {
    clCreateFromEGLImageIMG -> Pointer;
    clDataExtensionQCOM -> Pointer;
    clEnqueueXNDRangeKernelQCOM -> Status;
    clEventWaitForSubmissionQCOM -> Status;
    clGetSyncObjFromCLEventQCOM -> Status;

    // cl_qcom_ml_ops
    clGetMLInterfaceQCOM -> Pointer;
    clQueryMLInterfaceVersionsQCOM -> Status;

    // Qualcomm's performance monitors
    clCreatePerfMonitorQCOM -> Pointer;
    clRetainPerfMonitorQCOM -> Status;
    clReleasePerfMonitorQCOM -> Status;
    clEnqueueBeginPerfMonitorQCOM -> Status;
    clEnqueueEndPerfMonitorQCOM -> Status;
    clEnqueueReadPerfMonitorQCOM -> Status;
    clGetPerfMonitorInfoQCOM -> Status;
    clGetPerfMonitorGroupInfoQCOM -> Status;
    clGetPerfMonitorCounterInfoQCOM -> Status;
}

/// The function of the first driver that has it and whose handles pass through, or else a refusal.
extern "C" fn target(first_argument: usize, index: usize) -> Function {
    static FOUND: [OnceLock<Option<Function>>; FUNCTIONS.len()] = [const { OnceLock::new() }; _];
    static REPORTED: [OnceLock<()>; FUNCTIONS.len()] = [const { OnceLock::new() }; _];
    let (name, returns) = FUNCTIONS[index];
    let name = || CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
    let of_driver = || {
        let chains = loader::started_chains()?;
        *FOUND[index].get_or_init(|| {
            chains.iter().find_map(|chain| function_for(chain, name(), chain.platform.function(name())))
        })
    };
    // Another loader in this process may have given out wrappers, even while we pass handles through.
    (!route::is_our_handle(first_argument)).then(of_driver).flatten().unwrap_or_else(|| {
        REPORTED[index].get_or_init(|| {
            log::warn!(
                "{} is not available with this driver, or with wrapped handles",
                name().to_string_lossy()
            );
        });
        Function::of(match returns {
            Returns::Status => refuse::<{ CL_INVALID_OPERATION as isize }> as *const (),
            Returns::Pointer => refuse::<0> as *const (),
        })
    })
}

/// C lets it ignore the arguments.
extern "C" fn refuse<const RESULT: isize>() -> isize {
    RESULT
}
