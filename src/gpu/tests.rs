use proptest::prelude::*;

use super::Adreno::{Numbered, X};
use super::Backend::{CpuOnly, OpenCl, VulkanOrCpu};
use super::Vendor::{Arm, Huawei, Imagination, Qualcomm, Samsung, Vivante};
use super::*;

const fn x(generation: u32, tier: u32) -> Adreno {
    X { generation, tier: Some(tier) }
}

/// Strings from public bug reports: device name, device version and driver version where the report had them, or the
/// one string of Vulkan or GL.
#[rustfmt::skip]
const REAL_DEVICES: &[(&[&str], Vendor, Option<Adreno>, Backend)] = &[
    (&["QUALCOMM Adreno(TM)", "OpenCL 2.0 Adreno(TM) 642L", "OpenCL 2.0 QUALCOMM build: commit Compiler E031.38.01.08"],
        Qualcomm, Some(Numbered(642)), CpuOnly),
    (&["QUALCOMM ", "OpenCL 3.0 ", "commit unknown Compiler E031.42.20.00"], Qualcomm, None, VulkanOrCpu),
    (&["QUALCOMM Adreno(TM) 663", "OpenCL 3.0 QUALCOMM build: 0855.2"], Qualcomm, Some(Numbered(663)), CpuOnly),
    (&["OpenCL 3.0 Adreno(TM) 730", "compiler E031.38.11.14"], Qualcomm, Some(Numbered(730)), OpenCl),
    (&["QUALCOMM Adreno(TM) 740", "OpenCL 3.0 QUALCOMM build: 0676.77.1 Compiler E031.41.03.64"],
        Qualcomm, Some(Numbered(740)), OpenCl),
    (&["QUALCOMM Adreno(TM) 830", "OpenCL 3.0 Adreno(TM) 830", "OpenCL 3.0 QUALCOMM build: 0800.46 Compiler E031.47.18.23"],
        Qualcomm, Some(Numbered(830)), OpenCl),
    (&["QUALCOMM Adreno(TM) 840", "OpenCL 3.0 Adreno(TM) 840", "OpenCL 3.0 QUALCOMM build: 0842.27.1 Compiler E031.50.19.18"],
        Qualcomm, Some(Numbered(840)), OpenCl),
    (&["Qualcomm(R) Adreno(TM) X1-85 GPU", "OpenCL 3.0 Qualcomm(R) Adreno(TM) X1-85 GPU", "build: 827.0 Compiler DX.18.05.00"],
        Qualcomm, Some(x(1, 85)), OpenCl),
    (&["Qualcomm(R) Adreno(TM) X2-90 GPU"], Qualcomm, Some(x(2, 90)), OpenCl),
    (&["Mali-G71", "OpenCL 2.0 v1.r9p0-01rel0.37c12a13", "2.0"], Arm, None, VulkanOrCpu),
    (&["Mali-LODX r0p0"], Arm, None, VulkanOrCpu),
    (&["Mali-G610 r0p0", "OpenCL 3.0 v1.g13p0-01eac0.37c12a13", "3.0"], Arm, None, VulkanOrCpu),
    (&["Mali-G610 MC6 r0p0", "OpenCL 3.0 v1.r32p1-01eac0.37c12a13"], Arm, None, VulkanOrCpu),
    (&["Mali-G710 r0p0", "OpenCL 3.0 v1.r51p0-00eac0.37c12a13"], Arm, None, VulkanOrCpu),
    (&["Mali-G310 r0p0", "OpenCL 3.0 r54p1-11eac0.37c12a13", "3.0"], Arm, None, VulkanOrCpu),
    (&["Mali-G720-Immortalis MC12 r0p0"], Arm, None, VulkanOrCpu),
    (&["Mali-G925-Immortalis MC12 r0p1", "OpenCL 3.0 v1.r49p1-03bet0.37c12a13", "3.0"], Arm, None, VulkanOrCpu),
    (&["PowerVR B-Series BXE-4-32", "1.19@6345021"], Imagination, None, VulkanOrCpu),
    (&["Samsung Xclipse 940", "OpenCL 3.0"], Samsung, None, VulkanOrCpu),
    (&["Vivante OpenCL Device GC7000L.6214.0000", "OpenCL 1.2 ", "OpenCL 1.2 V6.2.4.p1.150331"], Vivante, None, VulkanOrCpu),
    (&["Adreno (TM) 750"], Qualcomm, Some(Numbered(750)), OpenCl),
    (&["Qualcomm(R) Adreno(TM) X2-45 GPU"], Qualcomm, Some(x(2, 45)), OpenCl),
    (&["Mali-G1-Ultra MC12"], Arm, None, VulkanOrCpu),
    (&["PowerVR Rogue GE8320"], Imagination, None, VulkanOrCpu),
    (&["ANGLE (Samsung Xclipse 920) on Vulkan 1.1.179"], Samsung, None, VulkanOrCpu),
    (&["Maleoon 910"], Huawei, None, VulkanOrCpu),
];

fn backend(gpus: &[&str]) -> Backend {
    Backend::for_gpus(gpus.iter().map(|description| Gpu::parse(&[description])))
}

#[test]
fn real_devices_are_read_in_any_letter_case() {
    for &(strings, vendor, adreno, backend) in REAL_DEVICES {
        for recase in [str::to_owned, str::to_uppercase, str::to_lowercase] {
            let strings: Vec<_> = strings.iter().map(|text| recase(text)).collect();
            let gpu = Gpu::parse(&strings);
            assert_eq!(gpu, Gpu { vendor: Some(vendor), adreno }, "{strings:?}");
            assert_eq!(Backend::for_gpus([gpu]), backend, "{strings:?}");
        }
    }
}

#[test]
fn opencl_starts_above_700() {
    assert_eq!(backend(&["Adreno (TM) 1"]), CpuOnly);
    assert_eq!(backend(&["Adreno (TM) 700"]), CpuOnly);
    assert_eq!(backend(&["Adreno (TM) 701"]), OpenCl);
}

#[test]
fn the_oldest_adreno_decides() {
    assert_eq!(backend(&["Adreno 830", "Mali-G71", "Adreno 610"]), CpuOnly);
    assert_eq!(backend(&["Adreno X1-85", "Adreno 690"]), CpuOnly);
    assert_eq!(backend(&["llvmpipe (LLVM 15.0.6, 256 bits)", "Adreno 740"]), OpenCl);
    assert_eq!(backend(&[]), VulkanOrCpu);
}

#[test]
fn each_backend_is_a_row_of_the_table() {
    let row = |backend: Backend| (backend.loads_opencl(), backend.unloads_vulkan());
    assert_eq!([VulkanOrCpu, OpenCl, CpuOnly].map(row), [(false, false), (true, false), (false, true)]);
}

#[test]
fn the_model_is_found_wherever_it_is_written() {
    for (description, model) in [
        ("ANGLE (Qualcomm, Vulkan 1.3.128 (Adreno (TM) 740 (0x43050A01)), Qualcomm-512.676.0)", "Adreno 740"),
        ("Turnip Adreno (TM) 650", "Adreno 650"),
        ("QUALCOMM Adreno(TM) OpenCL 2.0 Adreno(TM) 642L", "Adreno 642"),
        ("Qualcomm® Adreno™ 830", "Adreno 830"),
        ("adreno730v3", "Adreno 730"),
        ("Adreno X1", "Adreno X1"),
        ("Adreno X1-45", "Adreno X1-45"),
    ] {
        assert_eq!(Gpu::parse(&[description]).adreno.unwrap().to_string(), model);
    }
}

#[test]
fn other_digits_are_no_model() {
    for description in [
        "QUALCOMM Adreno(TM) OpenCL 3.0",
        "Adreno 3.0",
        "Qualcomm(R) Adreno(TM) 8cx Gen 3",
        "Adreno 0",
        "Adreno 99999999999999999999",
    ] {
        assert_eq!(Gpu::parse(&[description]), Gpu { vendor: Some(Qualcomm), adreno: None }, "{description}");
    }
}

#[test]
fn vendors_are_whole_words() {
    assert_eq!(Gpu::parse(&["OpenHarmony normalized intelligent device"]), Gpu::default());
    assert_eq!(Gpu::parse(&["Samsung Mali-G78"]).vendor, Some(Arm));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(4), ..Default::default() })]

    #[test]
    fn surrounding_text_changes_nothing(before in "\\PC*", model in 1..2000_u32, after in "\\PC*") {
        let gpu = Gpu::parse(&[format!("{before} Adreno (TM) {model} {after}")]);
        prop_assert_eq!(gpu, Gpu { vendor: Some(Qualcomm), adreno: Some(Numbered(model)) });
    }
}
