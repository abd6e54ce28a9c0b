use super::table::expand;
use super::*;
use crate::driver::Rejection::*;

/// What opening something gives: its device's name, which is empty for a platform without one.
type Opened = Result<&'static str, Rejection>;

/// A folder tree with a linker. A location is written as its file, or as `sphal:FILE`.
struct Fake {
    files: Vec<(String, Opened)>,
    tried: Vec<String>,
}

fn written(location: &Location) -> String {
    format!("{}{}", if location.sphal { "sphal:" } else { "" }, location.file.display())
}

impl Machine for Fake {
    type Driver = &'static str;

    fn has_root(&mut self, root: &str) -> bool {
        self.files.iter().any(|(file, _)| Path::new(file.trim_start_matches("sphal:")).starts_with(root))
    }

    fn may_have(&mut self, location: &Location) -> bool {
        is_bare(&location.file)
            || self.files.iter().any(|(file, _)| file.ends_with(&*location.file.to_string_lossy()))
    }

    fn open(&mut self, location: &Location, _: Source) -> Opened {
        self.tried.push(written(location));
        self.files
            .iter()
            .find(|(file, _)| *file == written(location))
            .map_or(Err(Absent), |(_, opened)| opened.clone())
    }

    fn devices(&self, name: &&str) -> Vec<Description> {
        Vec::from_iter(
            (!name.is_empty()).then(|| Description { name: name.to_string(), ..Default::default() }),
        )
    }

    fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        let folders = self.files.iter().filter_map(|(file, _)| Path::new(file).parent());
        folders.filter(|inner| inner.parent() == Some(folder)).map(PathBuf::from).collect()
    }
}

struct Run {
    findings: Vec<Finding<&'static str>>,
    tried: Vec<String>,
}

fn run_with(named: Named, files: &[(&str, Opened)]) -> Run {
    let files = files.iter().map(|(file, opened)| (expand(file), opened.clone())).collect();
    let mut fake = Fake { files, tried: Vec::new() };
    Run { findings: survey(&named, &mut fake), tried: fake.tried }
}

fn run(files: &[(&str, Opened)]) -> Run {
    run_with(Named::default(), files)
}

fn naming(library: &str, source: Source) -> Named {
    Named { libraries: vec![(expand(library).into(), source)], one_vendor: false }
}

impl Run {
    #[track_caller]
    fn finds(&self, expected: &[&str]) {
        let found = self.findings.iter().filter_map(|finding| finding.found.as_ref());
        let found: Vec<_> = found.map(|(location, _)| written(location)).collect();
        assert_eq!(found, expected.iter().map(|file| expand(file)).collect::<Vec<_>>());
    }

    fn reason(&self, name: &str) -> &Rejection {
        &self.findings.iter().find(|finding| finding.name == Path::new(name)).unwrap().rejection().unwrap().1
    }
}

#[test]
fn finds_every_family_where_its_maker_puts_it() {
    for file in [
        "/vendor/$LIB/libOpenCL.so",
        "/system/vendor/$LIB/libOpenCL.so",
        "/system/$LIB/libOpenCL.so",
        "sphal:libOpenCL.so",
        "sphal:/odm/$LIB/libOpenCL.so",
        "sphal:/vendor/$LIB/egl/libOpenCL.so",
        "sphal:/vendor/$LIB/hw/libOpenCL.so",
        "/vendor/$LIB/libOpenCL_adreno.so",
        "/system_ext/$LIB/libOpenCL_system.so",
        "/system/$LIB/libOpenCL_system.so",
        "/vendor/$LIB/egl/libGLES_mali.so",
        "/vendor/$LIB/egl/mt6877/libGLES_mali.so",
        "/vendor/$LIB/egl/libmali.so",
        "libMaliOpenCL.so.1",
        "/vendor/$LIB/libPVROCL.so",
        "/system/vendor/$LIB/libPVROCL.so",
        "/vendor/$LIB/libSGPUOpenCL.so",
        "libOpenCL-pixel.so",
        "libOpenCL-car.so",
        "/vendor/$LIB/chipsetsdk/libhvgr_v200.so",
        "/vendor/$LIB/chipsetsdk/libGLES_mali.so",
        "/usr/lib/libOpenCL.so.1",
    ] {
        run(&[(file, Ok("GPU"))]).finds(&[file]);
    }
}

#[test]
fn goes_on_past_what_does_not_work_and_keeps_each_reason() {
    let run = run(&[
        ("/vendor/$LIB/libOpenCL.so", Err(Refused)),
        ("sphal:libOpenCL.so", Err(NoPlatforms)),
        ("libOpenCL-pixel.so", Ok("")),
        ("/vendor/$LIB/libOpenCL-car.so", Err(MissingDependency("libgsl.so".into()))),
        ("/system_ext/$LIB/libOpenCL_system.so", Ok("Adreno 830")),
    ]);
    run.finds(&["/system_ext/$LIB/libOpenCL_system.so"]);
    assert_eq!(*run.reason("libOpenCL.so"), NoPlatforms);
    assert_eq!(*run.reason("libOpenCL-pixel.so"), NoDevices);
    assert_eq!(*run.reason("libOpenCL-car.so"), MissingDependency("libgsl.so".into()));
}

#[test]
fn a_vendors_path_is_given_to_dlopen_only_if_sphal_cannot_load_it() {
    let (path, in_sphal) = ("/vendor/$LIB/libOpenCL.so", "sphal:/vendor/$LIB/libOpenCL.so");
    for loaded in [Ok("Mali"), Err(NoPlatforms)] {
        let run = run(&[(path, Err(Refused)), (in_sphal, loaded)]);
        assert!(run.tried.contains(&expand(in_sphal)) && !run.tried.contains(&expand(path)));
    }
    run(&[(path, Ok("Mali")), (in_sphal, Err(MissingDependency("libui.so".into())))]).finds(&[path]);
}

#[test]
fn a_named_driver_is_tried_through_sphal_too() {
    let files = [("/vendor/libGpu.so", Err(Refused)), ("sphal:/vendor/libGpu.so", Ok("GPU"))];
    run_with(naming("/vendor/libGpu.so", Source::Setting), &files).finds(&["sphal:/vendor/libGpu.so"]);
}

#[test]
fn the_loaders_own_names_are_never_opened_bare() {
    run(&[("libOpenCL.so", Ok("ourselves")), ("libOpenCL.so.1", Ok("ourselves"))]).finds(&[]);
}

#[test]
fn nothing_is_opened_after_a_driver_that_works() {
    let run = run(&[("/vendor/$LIB/libOpenCL.so", Ok("Adreno")), ("libOpenCL_adreno.so", Ok("Adreno"))]);
    assert_eq!(run.tried.last(), Some(&expand("/vendor/$LIB/libOpenCL.so")));
}

#[test]
fn there_is_no_search_once_the_choice_is_made() {
    let files =
        [("/opt/libGpu.so", Ok("GPU")), ("/opt/libmali.so.1.9", Ok("Mali")), ("libmali.so.1", Ok("Mali"))];
    for named in [
        naming("/opt/libAbsent.so", Source::Setting),
        naming("/opt/libGpu.so", Source::Registered),
        naming("/opt/libmali.so.1.9", Source::Vendor),
        Named { one_vendor: true, ..naming("/opt/libGpu.so", Source::Vendor) },
    ] {
        assert_eq!(run_with(named, &files).findings.len(), 1);
    }
}

#[test]
fn the_search_adds_to_other_vendors_and_stands_in_for_stale_ones() {
    let files = [("libpocl.so.2", Ok("CPU")), ("libmali.so.1", Ok("Mali"))];
    run_with(naming("libpocl.so.2", Source::Vendor), &files).finds(&["libpocl.so.2", "libmali.so.1"]);
    run_with(naming("/opt/libOpenCL.so", Source::Vendor), &files).finds(&["libmali.so.1"]);
    run_with(naming("/opt/libGone.so", Source::Registered), &files).finds(&["libmali.so.1"]);
}

#[test]
fn a_gpu_that_a_vendor_has_under_another_name_is_shown_once() {
    let files =
        [("libmali-g610.so", Ok("Mali")), ("libMaliOpenCL.so.1", Ok("Mali")), ("libmali.so.1", Ok("Mali"))];
    let run = run_with(naming("libmali-g610.so", Source::Vendor), &files);
    run.finds(&["libmali-g610.so"]);
    assert_eq!(run.tried.last().unwrap(), "libMaliOpenCL.so.1");
}

#[test]
fn the_advice_is_about_the_cause_rather_than_the_loader_that_found_nothing() {
    let run =
        run(&[("sphal:libOpenCL.so", Err(NoPlatforms)), ("/vendor/$LIB/libOpenCL_adreno.so", Err(Refused))]);
    assert!(next_step(&run.findings).starts_with(&expand("Android keeps /vendor/$LIB/libOpenCL_adreno.so")));
}

#[test]
fn only_an_app_is_told_to_edit_its_manifest() {
    let run = run(&[("/vendor/$LIB/libOpenCL.so", Err(Refused))]);
    let [in_app, in_termux] = [true, false].map(|in_app| advice::next_step_in(&run.findings, in_app));
    assert!(in_app.contains("manifest") && !in_app.contains("libvndksupport"), "{in_app}");
    assert!(!in_termux.contains("manifest"), "{in_termux}");
}

#[test]
fn the_manifest_declares_every_android_name() {
    let manifest = include_str!("../../../packaging/android/AndroidManifest.xml");
    let names = CANDIDATES.iter().map(|candidate| candidate.name).filter(|name| name.ends_with(".so"));
    for name in names {
        let line = format!(r#"<uses-native-library android:name="{name}" android:required="false" />"#);
        assert!(manifest.contains(&line), "{name}");
    }
}
