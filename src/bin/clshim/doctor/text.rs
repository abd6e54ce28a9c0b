//! The report as text that fits a phone held upright.

use clshim::driver::Rejection;
use clshim::driver::search::Source;
use textwrap::{Options, WordSplitter};

use super::report::{Attempt, Candidate, Device, Report, Status};

const COLUMNS: usize = 44;

#[derive(Default)]
struct Page(String);

impl Page {
    /// Writes a paragraph after `prefix`, and lines its rest up under its start. Paths are never broken.
    fn say(&mut self, prefix: &str, text: impl AsRef<str>) {
        // Drivers' and users' strings must not steer the terminal.
        let text = text.as_ref().trim().replace(char::is_control, " ");
        let indent = " ".repeat(prefix.len());
        let layout = Options::new(COLUMNS).break_words(false).word_splitter(WordSplitter::NoHyphenation);
        self.0 += &textwrap::fill(&text, layout.initial_indent(prefix).subsequent_indent(&indent));
        self.0.push('\n');
    }

    fn section(&mut self, title: impl AsRef<str>) {
        self.0.push('\n');
        self.say("", title);
    }

    fn candidate(&mut self, candidate: &Candidate, verbose: bool) {
        let source = match candidate.source {
            Source::Setting => " (CLSHIM_DRIVER)",
            Source::Registered => " (registered)",
            Source::Vendor => " (.icd)",
            Source::Search => "",
        };
        let name = candidate.file_name();
        self.say("  ", format!("{name}{source}"));
        if verbose {
            candidate.failed_attempts.iter().for_each(|attempt| self.attempt(attempt, Some(&attempt.file)));
        }
        if !(verbose && candidate.failed_attempts.contains(&candidate.attempt)) {
            if let Some(loader) = &candidate.loader {
                self.say("    ", loader);
                self.say("    ", "is a loader for");
            }
            let file = candidate.path.as_ref().unwrap_or(&candidate.attempt.file);
            self.attempt(&candidate.attempt, Some(file).filter(|file| *file != name));
        }
        if candidate.attempt.status == Status::Works && !candidate.reached {
            self.say("    ", "but is not in use");
        }
    }

    fn attempt(&mut self, attempt: &Attempt, file: Option<&String>) {
        file.iter().for_each(|file| self.say("    ", file));
        let route = if attempt.sphal { "through sphal: " } else { "" };
        match &attempt.status {
            Status::Works => self.say("    ", format!("{route}works")),
            Status::Rejected(rejection) => self.say("    ", format!("{route}{rejection}")),
        }
    }

    fn device(&mut self, device: &Device) {
        self.section(&device.description.name);
        device.adreno.iter().for_each(|model| self.say("  Model:   ", model));
        self.say("  Version: ", &device.description.version);
        self.say("  Driver:  ", &device.description.driver_version);
        self.say("  Kernel:  ", device.kernel_error.as_deref().unwrap_or("ran, with the right result"));
        self.say("  ggml:    ", format!("{}, by the policy of whisper.cpp's packagers", device.backend));
    }
}

pub fn render(report: &Report, verbose: bool) -> String {
    let mut page = Page::default();
    page.say("", format!("clshim {} on {}", report.version, report.system));

    page.section("Drivers");
    let is_absent = |candidate: &&Candidate| {
        !verbose
            && candidate.source == Source::Search
            && candidate.attempt.status == Status::Rejected(Rejection::Absent)
    };
    let (absent, present): (Vec<_>, Vec<_>) = report.candidates.iter().partition(is_absent);
    present.iter().for_each(|candidate| page.candidate(candidate, verbose));
    if !absent.is_empty() {
        page.say("  absent: ", absent.iter().map(|candidate| &*candidate.name).collect::<Vec<_>>().join(" "));
    }

    for candidate in present.iter().filter(|candidate| !candidate.devices.is_empty()) {
        candidate.devices.iter().for_each(|device| page.device(device));
        page.say("  ", if candidate.faults.is_empty() { "Faults:  none" } else { "Faults:" });
        for fault in &candidate.faults {
            page.say("  - ", &fault.fault);
            page.say("    ", &fault.remedy);
        }
    }

    page.section("Settings");
    for (heading, given) in report.settings.groups() {
        page.say("  ", heading);
        for given in given {
            page.say("    ", format!("{}={}", given.name, given.value));
            page.say("      from ", &given.origin);
        }
    }
    report.settings.mistakes.iter().for_each(|mistake| page.say("  Mistake: ", mistake));

    page.section(if report.usable { "OpenCL is usable." } else { "OpenCL is not usable." });
    // A command stands on a line of its own, unbroken, so that it can be copied.
    let (advice, command) = report.next_step.split_once(": clshim ").unwrap_or((&report.next_step, ""));
    page.say("Next: ", format!("{advice}{}", if command.is_empty() { "" } else { ":" }));
    if !command.is_empty() {
        page.0 += &format!("  clshim {}\n", command.replace(char::is_control, " "));
    }
    page.0
}
