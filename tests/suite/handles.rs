//! Handles on real drivers, wherever they travel: see `tests/programs/handles.c`.

use test_support::{Deployment, POCL, Sandbox, cases, driver};

fn run(case: &str) {
    Sandbox::new(Deployment::OclIcd).driver(POCL).run("handles", &[case]).passes();
    Sandbox::new(Deployment::Preload).wrapped().driver(POCL).run("handles", &[case]).passes();
    for sandbox in [Sandbox::new(Deployment::Bare)].into_iter().chain(Sandbox::each_route()) {
        sandbox.driver(driver("adreno")).run("handles", &[case]).passes();
    }
}

cases!(run: queries answer_sizes context_properties held_only_by_the_driver values_used_again wait_lists);
cases!(run: images_and_samplers native_kernel sub_devices compile_and_link program_from_binary shared_memory);
cases!(run: command_buffer callbacks_after_release);
