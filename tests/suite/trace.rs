//! `clshim trace` and `CLSHIM_TRACE`, on the known programs of `traced.c`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};
use test_support::{Deployment, Outcome, POCL, Sandbox, driver};

use crate::every_call::check_forwarding;
use crate::phone::Clshim;

struct Trace(Vec<Value>);

impl Trace {
    fn read(sandbox: &Sandbox, name: &str) -> Self {
        let file: Value = serde_json::from_slice(&fs::read(sandbox.path(name)).unwrap()).unwrap();
        Self(file["traceEvents"].as_array().unwrap().clone())
    }

    fn all(&self, phase: &str, name: &str) -> Vec<&Value> {
        self.0.iter().filter(|event| event["ph"] == phase && event["name"] == name).collect()
    }

    #[track_caller]
    fn one(&self, phase: &str, name: &str) -> &Value {
        let [event] = *self.all(phase, name) else { panic!("not one {phase} {name} in {:#?}", self.0) };
        event
    }

    fn in_progress(&self) -> Vec<&Value> {
        self.0.iter().filter(|event| event["ph"] == "B").map(|event| &event["name"]).collect()
    }
}

fn traced(sandbox: Sandbox) -> Sandbox {
    sandbox.env("CLSHIM_TRACE", "trace.json")
}

/// Runs a case under `clshim trace`, on a machine where clshim is otherwise not in use.
fn command(driver: impl AsRef<std::ffi::OsStr>, options: &[&str], case: &str) -> (Sandbox, Outcome) {
    let sandbox = Sandbox::new(Deployment::OclIcd).env("CLSHIM_DRIVER", driver);
    let program = sandbox.program("traced");
    let args = [&["trace", "-o", "trace.json"], options, &["--", program.to_str().unwrap(), case]].concat();
    let outcome = Clshim::new().run(&sandbox, &args);
    (sandbox, outcome)
}

fn time(event: &Value) -> f64 {
    event["ts"].as_f64().unwrap()
}

fn end(event: &Value) -> f64 {
    time(event) + event["dur"].as_f64().unwrap()
}

fn check_known(sandbox: &Sandbox) {
    assert!(!sandbox.path("trace.json.journal").exists());
    let trace = Trace::read(sandbox, "trace.json");
    let calls =
        trace.0.iter().filter(|event| event["cat"].as_str().is_some_and(|cat| cat.starts_with("call")));
    let names: Vec<_> = calls
        .map(|call| call["name"].as_str().unwrap())
        .skip_while(|name| *name != "clCreateContext")
        .collect();
    let expected = "clCreateContext clCreateCommandQueue clCreateProgramWithSource clBuildProgram clCreateKernel \
        clCreateBuffer clCreateBuffer clSetKernelArg clSetKernelArg clEnqueueNDRangeKernel clEnqueueNDRangeKernel \
        clReleaseEvent clEnqueueNDRangeKernel clEnqueueNDRangeKernel clEnqueueReadBuffer clReleaseKernel \
        clReleaseProgram clReleaseMemObject clFinish clReleaseCommandQueue clReleaseContext";
    assert_eq!(names.join(" "), expected);
    assert!(trace.in_progress().is_empty());

    assert_eq!(trace.one("X", "clBuildProgram")["args"]["options"], "-DNOTE=\"a\\b\x1b[0m\"");
    let buffer = &trace.all("X", "clCreateBuffer")[0]["args"];
    assert_eq!(
        [&buffer["flags"], &buffer["size"]],
        [&json!("CL_MEM_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR"), &json!(1024)]
    );
    let values: Vec<_> = trace.all("X", "clSetKernelArg").iter().map(|call| &call["args"]["value"]).collect();
    assert_eq!(values, [&buffer["returned"], &json!("0x7")]);

    let launches = trace.all("X", "clEnqueueNDRangeKernel");
    let failed = &launches[0]["args"];
    assert_eq!([&failed["global"], &failed["local"]], [&json!([256]), &json!([100])]);
    assert_eq!(failed["result"], "CL_INVALID_WORK_GROUP_SIZE");
    assert_eq!(failed["cause"], "kernel 'fill': the global size 256 is not a multiple of the local size 100");
    assert_eq!(launches[1]["args"]["event"], trace.one("X", "clReleaseEvent")["args"]["event"]);
    assert!(launches[2]["args"].get("event").is_none());

    // Each kernel runs on the queue's own track, after its call begins, and an arrow joins the two.
    let (kernels, read) = (trace.all("X", "fill"), trace.all("X", "clEnqueueReadBuffer")[0]);
    assert_eq!(kernels.len(), 3);
    for (kernel, call) in kernels.iter().zip(&launches[1..]) {
        assert!(time(call) <= time(kernel) && end(kernel) <= end(read) + 1000.0, "{call} {kernel} {read}");
        let place = |event: &Value| (event["tid"].clone(), event["ts"].clone());
        let arrow = |phase, at| {
            &trace.all(phase, "enqueue").into_iter().find(|arrow| place(arrow) == place(at)).unwrap()["id"]
        };
        assert_eq!(arrow("s", call), arrow("f", kernel));
        let track =
            trace.all("M", "thread_name").into_iter().find(|name| name["tid"] == kernel["tid"]).unwrap();
        assert!(track["args"]["name"].as_str().unwrap().starts_with("queue 1: "));
    }
}

#[test]
fn a_known_program_is_traced_in_each_deployment() {
    for sandbox in Sandbox::each_deployment() {
        let sandbox = traced(sandbox).driver(driver("adreno"));
        sandbox.run("traced", &["known"]).passes();
        check_known(&sandbox);
    }
    let layer = traced(Sandbox::new(Deployment::Layer)).driver(POCL);
    layer.run("traced", &["known"]).passes();
    check_known(&layer);
}

#[test]
fn the_command_prints_a_summary() {
    let (sandbox, outcome) = command(POCL, &[], "known");
    check_known(&sandbox);
    let outcome = outcome.succeeds();
    for (title, row) in [
        ("Kernels", ["3 ×", "ms  fill"]),
        ("Transfers", ["1 ×", "ms  clEnqueueReadBuffer, 1.0 KiB"]),
        ("Builds", ["1 ×", "ms  "]),
        ("Errors", ["1 ×", "CL_INVALID_WORK_GROUP_SIZE: kernel 'fill'"]),
        ("Never released", ["1 ×", "memory object, 4.0 KiB"]),
    ] {
        let section: Vec<_> =
            outcome.stderr.split("\n\n").find(|text| text.starts_with(title)).unwrap().lines().collect();
        assert!(section.len() == 2 && row.iter().all(|words| section[1].contains(words)), "{outcome}");
    }
    assert!(outcome.stderr.contains("\nCalls\n") && outcome.stdout.is_empty(), "{outcome}");
}

#[test]
fn a_build_shows_what_the_cache_and_a_replacement_did() {
    let sandbox = traced(Sandbox::new(Deployment::Linked)).driver(POCL);
    let outcome = |sandbox: &Sandbox| {
        sandbox.run("traced", &["known"]).succeeds();
        let build = Trace::read(sandbox, "trace.json").one("X", "clBuildProgram")["args"].clone();
        json!([build["cache"], build["repair"]])
    };
    let sandbox = sandbox.env("CLSHIM_DUMP", "kernels");
    assert_eq!(outcome(&sandbox), json!(["cache miss", null]));
    let mut dumped = fs::read_dir(sandbox.path("kernels")).unwrap().map(|file| file.unwrap().path());
    let source = dumped.find(|path| path.extension().is_some_and(|ending| ending == "cl")).unwrap();
    fs::write(source, "kernel void fill(global int *x, int n) { x[get_global_id(0)] = 7; }").unwrap();
    let sandbox = sandbox.unset("CLSHIM_DUMP").env("CLSHIM_REPLACE", "kernels");
    assert_eq!(outcome(&sandbox), json!(["cache miss", "1 edit to the source"]));
}

#[test]
fn device_times_can_be_left_out() {
    let (sandbox, outcome) = command(POCL, &["--no-device-times"], "known");
    assert!(outcome.succeeds().stderr.contains("3 ×  fill\n"));
    let trace = Trace::read(&sandbox, "trace.json");
    assert!(trace.all("X", "fill").is_empty() && trace.all("X", "clEnqueueNDRangeKernel").len() == 4);
}

#[test]
fn the_program_cannot_tell_that_it_is_timed() {
    for (sandbox, driver) in
        Sandbox::each_route().into_iter().zip([POCL.into(), driver("adreno_1_2"), POCL.into()])
    {
        let sandbox = sandbox.driver(driver);
        let untraced = sandbox.run("traced", &["looks_for_profiling"]).passes();
        assert_eq!(untraced.matches("times -7").count(), 4, "{untraced}");
        let sandbox = traced(sandbox);
        sandbox.run("traced", &["looks_for_profiling"]).prints(&untraced);
        let trace = Trace::read(&sandbox, "trace.json");
        assert_eq!(
            trace.all("X", "clEnqueueWriteBuffer").iter().filter(|event| event["cat"] == "command").count(),
            5
        );
    }
}

#[test]
fn every_entry_point_reaches_the_driver_and_the_trace() {
    for sandbox in Sandbox::each_route() {
        let (folder, wrapped) = (tempfile::tempdir().unwrap(), sandbox.wraps());
        let file = folder.path().join("trace.json");
        check_forwarding(
            sandbox.env("CLSHIM_TRACE", &file).env("CLSHIM_DEVICE_TIMES", "off"),
            "mock",
            wrapped,
        );
        let trace = Trace::read(&Sandbox::new(Deployment::Linked), file.to_str().unwrap());
        let missing = crate::every_call::forwarded()
            .map(|function| function.name)
            .filter(|name| trace.all("X", name).is_empty());
        assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
    }
}

fn check_died_in_a_build(trace: &Trace) {
    assert_eq!(trace.in_progress(), ["clBuildProgram"]);
    assert_eq!(trace.one("B", "clBuildProgram")["args"]["options"], "-DLAST");
    assert!(time(trace.one("i", "trace ends")) > time(trace.one("X", "clGetProgramInfo")));
    // The callback's call is inside it.
    assert!(time(trace.one("X", "clGetProgramInfo")) > time(trace.one("B", "clBuildProgram")));
}

#[test]
fn the_command_shows_the_call_that_a_crash_or_a_kill_ended() {
    for (case, signal) in [("crash", libc::SIGSEGV), ("killed", libc::SIGKILL)] {
        let (sandbox, outcome) = command(driver("mock"), &[], case);
        assert_eq!(outcome.status.code(), Some(128 + signal), "{outcome}");
        assert!(
            outcome.stderr.split_once("In progress at the end").unwrap().1.contains("-DLAST"),
            "{outcome}"
        );
        check_died_in_a_build(&Trace::read(&sandbox, "trace.json"));
    }
}

#[test]
fn stopping_the_command_shows_where_the_program_hung() {
    let (sandbox, outcome) = command(POCL, &[], "hang");
    assert_eq!(outcome.status.code(), Some(128 + libc::SIGTERM), "{outcome}");
    assert_eq!(Trace::read(&sandbox, "trace.json").in_progress(), ["clWaitForEvents"]);
}

#[test]
fn an_apps_own_trace_outlives_a_crash_in_each_deployment() {
    for (number, sandbox) in Sandbox::each_deployment().enumerate() {
        let sandbox = traced(sandbox).driver(driver("mock"));
        assert!(sandbox.run("traced", &[["crash", "killed"][number % 2]]).status.signal().is_some());
        assert_eq!(Trace::read(&sandbox, "trace.json").in_progress(), ["clBuildProgram"]);
        if number < 4 {
            Clshim::new().run(&sandbox, &["trace", "--finish", "trace.json"]).succeeds();
            check_died_in_a_build(&Trace::read(&sandbox, "trace.json"));
        } else {
            sandbox.run("traced", &["child"]).passes();
            check_died_in_a_build(&Trace::read(&sandbox, "trace.previous.json"));
            assert!(Trace::read(&sandbox, "trace.json").in_progress().is_empty());
        }
        assert!(!sandbox.path("trace.json.journal").exists());
    }
}

#[test]
fn an_app_that_never_exits_has_its_trace_written_as_it_runs() {
    let sandbox = traced(Sandbox::new(Deployment::Private)).driver(driver("null"));
    assert_eq!(sandbox.run("traced", &["never_exits"]).status.signal(), Some(libc::SIGKILL));
    let trace = Trace::read(&sandbox, "trace.json");
    assert!(trace.all("X", "clFinish").len() == 1 && trace.in_progress().is_empty());
}

#[test]
fn threads_and_child_processes_share_one_trace() {
    let inside = traced(Sandbox::new(Deployment::Linked)).driver(driver("null"));
    inside.run("traced", &["family"]).passes();
    for sandbox in [inside, command(driver("null"), &[], "family").0] {
        let trace = Trace::read(&sandbox, "trace.json");
        let flushes = trace.all("X", "clFlush");
        let different = |id| flushes.iter().map(|call| call[id].as_u64()).collect::<BTreeSet<_>>().len();
        assert_eq!([flushes.len(), different("tid"), different("pid")], [22_000, 22, 3]);
    }
}

#[test]
fn a_full_trace_says_so_and_keeps_the_first_and_the_last_calls() {
    let (sandbox, outcome) = command(driver("null"), &[], "flood");
    let text = fs::read_to_string(sandbox.path("trace.json")).unwrap();
    let (before, _) = outcome.stderr.split_once(" calls were dropped").unwrap_or_else(|| panic!("{outcome}"));
    let dropped: usize = before.rsplit('\n').next().unwrap().parse().unwrap();
    assert_eq!(text.matches(r#""name":"clBuildProgram""#).count() + dropped, 20_000);
    assert!(["clCreateContext", "clFinish", "calls were dropped"].iter().all(|words| text.contains(words)));
}

#[test]
fn a_trace_that_cannot_be_written_does_not_stop_the_program() {
    let on_null = || Sandbox::new(Deployment::Linked).driver(driver("null"));
    on_null().env("CLSHIM_TRACE", "missing/trace.json").run("traced", &["child"]).logs_once("No such file");
    on_null().env("CLSHIM_TRACE", "/dev/null").run("traced", &["child"]).logs_once("not a regular file");

    let sandbox = traced(on_null());
    fs::write(sandbox.path("trace.json.journal"), "a diary").unwrap();
    sandbox.run("traced", &["child"]).logs_once("is in the way");
    assert_eq!(fs::read(sandbox.path("trace.json.journal")).unwrap(), b"a diary");

    let sandbox = traced(on_null()).under(&["prlimit", "--fsize=100000"]);
    sandbox.run("traced", &["child"]).logs_once("events were dropped");
    Trace::read(&sandbox, "trace.json");
}

#[test]
fn a_damaged_journal_is_read_as_far_as_it_goes() {
    let sandbox = traced(Sandbox::new(Deployment::Linked)).driver(driver("mock"));
    sandbox.run("traced", &["killed"]);
    let (whole, clshim) = (fs::read(sandbox.path("trace.json.journal")).unwrap(), Clshim::new());
    let used: Vec<_> = (16..whole.len()).filter(|&at| whole[at] != 0).collect();
    for (round, length) in (0..40).zip([whole.len(), whole.len(), whole.len(), 20_000].into_iter().cycle()) {
        let mut damaged = whole.clone();
        used.iter().skip(round).step_by(37).for_each(|&at| damaged[at] = (at * 89 + round) as u8);
        fs::write(sandbox.path("trace.json.journal"), &damaged[..length]).unwrap();
        clshim.run(&sandbox, &["trace", "--finish", "trace.json"]).succeeds();
        Trace::read(&sandbox, "trace.json");
    }
}
