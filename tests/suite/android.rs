//! Phones' folders, namespaces and loaders, on a stand-in for Android's linker.

use std::fs;
use std::os::unix::fs::symlink;

use test_support::{Deployment, Sandbox, driver, library, ocl_icd, shared_object};

use crate::doctor::doctor;
use crate::phone::{Clshim, Phone, RAN, plain_machine, stub};

fn each_phone() -> impl Iterator<Item = Sandbox> {
    Sandbox::each_deployment().map(|sandbox| sandbox.adreno("830").android())
}

/// A real loader as a maker would ship it: ocl-icd, with a vendors folder of its own that names `test_driver`.
fn behind_a_loader(sandbox: Sandbox, test_driver: &str) -> Sandbox {
    let mut loader = fs::read(ocl_icd()).unwrap();
    let at = memchr::memmem::find(&loader, b"/etc/OpenCL/vendors\0").unwrap();
    loader[at..][..19].copy_from_slice(b"./makers-own-folder");
    fs::create_dir(sandbox.path("makers-own-folder")).unwrap();
    fs::write(sandbox.path("makers-own-folder/gpu.icd"), driver(test_driver).to_str().unwrap()).unwrap();
    let file = sandbox.path("libmakers.so");
    fs::write(&file, loader).unwrap();
    sandbox.installed("/vendor/$LIB/libOpenCL.so", file)
}

#[test]
fn a_healthy_run_is_silent_in_each_folder_that_sphal_searches() {
    for folder in ["/vendor/$LIB", "/odm/$LIB", "/vendor/$LIB/egl", "/vendor/$LIB/hw"] {
        for sandbox in [Deployment::Preload, Deployment::Icd].map(Sandbox::new) {
            let phone = sandbox.adreno("830").android();
            phone
                .installed(&format!("{folder}/libOpenCL.so"), driver("qualcomm"))
                .run("saxpy", &[])
                .prints(RAN);
        }
    }
}

#[test]
fn a_run_is_silent_past_a_makers_loader_that_finds_nothing() {
    for phone in each_phone() {
        let phone = phone.installed("/vendor/$LIB/libOpenCL.so", driver("empty_loader"));
        phone.with("libOpenCL_system.so", "qualcomm").run("saxpy", &[]).prints(RAN);
    }
}

#[test]
fn neither_clshim_nor_the_loader_above_it_is_taken_for_a_driver() {
    for impostor in [library(), ocl_icd()] {
        for phone in each_phone() {
            let phone = phone.installed("/vendor/$LIB/libOpenCL.so", &impostor).with("libmali.so", "adreno");
            phone.run("saxpy", &[]).prints(RAN);
        }
    }
}

#[test]
fn a_vendor_file_that_only_sphal_can_follow_is_served_by_the_icd() {
    let phone = Sandbox::new(Deployment::Icd).android().installed("/vendor/libgpu.so", driver("mock_icd"));
    let outcome = phone.vendor("gpu", "/vendor/libgpu.so").run("platforms", &["names"]);
    assert_eq!(outcome.logs_once("not accessible"), "mock_icd\n", "ocl-icd's own attempt is refused");
}

/// A driver in MediaTek's layout: `libGLES_mali.so` needs `libged.so`, which needs `libgpud.so`.
fn mediatek(sandbox: Sandbox, gpud_folder: &str) -> Sandbox {
    let gpud = stub("gpud", &driver("adreno"));
    let ged = stub("ged", &gpud);
    (sandbox.android())
        .installed("/vendor/$LIB/egl/mt6877/libGLES_mali.so", stub("GLES_mali", &ged))
        .installed("/vendor/$LIB/mt6877/libged.so", ged)
        .installed(&format!("{gpud_folder}/libgpud.so"), gpud)
}

#[test]
fn dependencies_are_found_in_the_socs_own_folders() {
    for sandbox in Sandbox::each_route() {
        mediatek(sandbox.adreno("830"), "/vendor/$LIB/egl/mt6877").run("saxpy", &[]).prints(RAN);
    }
}

#[test]
fn doctor_names_a_dependency_that_is_missing_inside_sphal() {
    let report = doctor(&mediatek(plain_machine(), "/vendor/$LIB/mt6789"), &[]);
    let candidate = report.candidate("libGLES_mali.so");
    assert_eq!([&candidate["status"], &candidate["detail"]], ["missing_dependency", "libgpud.so"]);
    report.says(false, "libGLES_mali.so needs libgpud.so");
}

#[test]
fn doctor_gives_a_terminals_user_no_advice_about_manifests() {
    let phone = plain_machine().android().installed("/vendor/$LIB/libOpenCL.so", driver("adreno"));
    let report = doctor(&phone.env("ANDROID_NO_SPHAL", "1"), &[]);
    assert_eq!(report.candidate("libOpenCL.so")["status"], "refused");
    report.says(false, "from this process, and offers it no libvndksupport.so");
}

#[test]
fn the_name_that_doctor_shows_for_a_makers_library_is_one_that_commands_take() {
    let phone = plain_machine().android().installed("/vendor/$LIB/libOpenCL.so", driver("adreno"));
    let (clshim, saxpy) = (Clshim::new(), phone.program("saxpy"));
    let saxpy = saxpy.to_str().unwrap();
    clshim.run(&phone, &["run", "--driver", "libOpenCL.so", saxpy]).prints(RAN);
    clshim.run(&phone, &["register", "--driver", "libOpenCL.so"]).passes();
    clshim.run(&phone, &["run", saxpy]).prints(RAN);
    clshim.run(&phone, &["unregister"]).passes();
    doctor(&phone.env("CLSHIM_DRIVER", driver("crash_at_load")), &[]).says(false, "CLSHIM_DRIVER=/");

    let refusal = clshim.run(&plain_machine(), &["run", "--driver", "libOpenCL.so.1", "true"]);
    assert!(!refusal.status.success() && refusal.stderr.contains("the system's loader"), "{refusal}");
}

#[test]
fn an_empty_slot_behind_a_makers_loader_is_refused_or_emulated() {
    for phone in each_phone() {
        let phone = behind_a_loader(phone, "mock_icd")
            .env("MOCK_MISSING", "clGetHostTimer clCreateBufferWithProperties");
        let outcome = phone.run("vendor_functions", &["newer_calls"]);
        assert_eq!(outcome.logs_once("clGetHostTimer is not available"), "-59 0\n");
        let phone = phone.env("MOCK_MISSING", "clCreateSubDevicesEXT");
        phone.run("vendor_functions", &["look_up", "clCreateSubDevicesEXT"]).prints("found\n");
    }
}

#[test]
fn a_makers_loader_starts_no_layer() {
    for test_driver in ["mock_icd", "mock_icd2"] {
        for phone in Sandbox::each_route().map(Sandbox::android) {
            let phone = behind_a_loader(phone, test_driver).env("OPENCL_LAYERS", shared_object("layer"));
            phone
                .run("platforms", &["use"])
                .prints(&format!("liblayer.so saw clCreateBuffer\n{test_driver}\n"));
        }
    }
}

#[test]
fn a_driver_that_is_named_and_behind_a_loader_too_is_shown_once() {
    for phone in Sandbox::each_route().map(Sandbox::android) {
        let phone = behind_a_loader(phone, "mock_icd").vendor("gpu", driver("mock_icd"));
        let loader = phone.path("libmakers.so");
        let shown = phone.vendor("loader", loader).run("platforms", &["names"]).passes();
        assert_eq!(shown, "mock_icd\n");
    }
}

#[test]
fn doctor_judges_the_driver_and_not_its_loader() {
    let phone = behind_a_loader(plain_machine().android(), "null");
    let report = doctor(&phone, &[]);
    let candidate = report.candidate("libOpenCL.so");
    assert_eq!(candidate["path"], driver("null").to_str().unwrap());
    assert!(!candidate["faults"].to_string().contains("ICD"), "{candidate:#}");
    assert!(Clshim::new().run(&phone, &["doctor"]).stdout.contains("libOpenCL.so\n    is a loader for\n"));
}

#[test]
fn termux_has_its_layers_under_its_prefix() {
    let termux = Sandbox::new(Deployment::Linked)
        .unset("OPENCL_LAYER_PATH")
        .driver(driver("mock"))
        .env("TERMUX_VERSION", "1")
        .env("PREFIX", ".");
    fs::create_dir_all(termux.path("etc/OpenCL/layers")).unwrap();
    symlink(shared_object("layer"), termux.path("lib/liblayer.so")).unwrap();
    fs::write(termux.path("etc/OpenCL/layers/mine.lay"), "liblayer.so").unwrap();
    termux.run("platforms", &["use"]).prints("liblayer.so saw clCreateBuffer\nmock\n");
}
