//! The test driver that runs Clspv's SPIR-V, without clshim.

use std::fs;

use test_support::{Deployment, POCL, Sandbox};

use crate::builds::{each, run, with_clspv};

fn bare() -> Sandbox {
    with_clspv(Sandbox::new(Deployment::Bare))
}

fn computes(sandbox: &Sandbox, value: &str, result: u32) {
    let text = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
        kernel void run(global const uint *in, global uint *out) {{ out[get_global_id(0)] = {value}; }}"
    );
    fs::write(sandbox.path("kernel.cl"), text).unwrap();
    run(sandbox, &sandbox.path("kernel.cl"), "").prints(&each(result));
}

#[test]
fn the_numbers_are_those_of_clspvs_code() {
    // PoCL's size_t has 8 bytes, and it has no halves. No half lies between 2048 and 2050.
    computes(&bare(), "sizeof(size_t) + (uint)((half)(2049 + out[get_global_id(0)]))", 4 + 2048);
}

#[test]
fn the_default_language_is_samsungs_or_upstreams() {
    computes(&bare(), "__OPENCL_C_VERSION__", 300);
    computes(&bare().env("ANGLE_UPSTREAM", "1"), "__OPENCL_C_VERSION__", 120);
}

#[test]
fn each_kind_of_argument_gives_what_it_does_on_pocl() {
    let on_pocl = Sandbox::new(Deployment::OclIcd).driver(POCL).run("each_argument", &[]).passes();
    bare().run("each_argument", &[]).prints(&on_pocl);
}
