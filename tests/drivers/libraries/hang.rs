//! A driver that never answers its first call.

#[unsafe(no_mangle)]
extern "C" fn clGetPlatformIDs() -> i32 {
    loop {
        std::thread::park();
    }
}
