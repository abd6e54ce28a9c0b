//! The Adreno-like driver with Qualcomm's recordable queues. Each of their functions prints its arguments.

use test_drivers::adreno::Adreno;

macro_rules! printing {
    ($($name:ident($($argument:ident)*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: usize),*) -> usize {
            println!("{} {:?}", stringify!($name), [$($argument),*].map(|argument| argument as u32));
            0
        }
    )*};
}

printing! {
    clNewRecordingQCOM(queue error);
    clEndRecordingQCOM(recording);
    clRetainRecordingQCOM(recording);
    clReleaseRecordingQCOM(recording);
    clEnqueueRecordingQCOM(queue recording a b c d e f g h waits wait_list event);
    clEnqueueRecordingSVMQCOM(queue recording a b c d e f g h i j k l waits wait_list event);
}

test_drivers::export_adreno!(Adreno: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 deprecated);
