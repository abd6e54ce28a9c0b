//! The places that settings come from, and which of them wins.

use std::cell::LazyCell;
use std::ffi::CString;
use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{self, Path, PathBuf};
use std::{env, slice, str};

use super::apk::Apk;
use super::process::{self, is_privileged, variable};
use super::profile::{Assignment, DeviceStrings, Origin, Profile};
use super::profile_file;
use super::table::{ROWS, Row, Text};
use super::value::nearest;

const FILE_NAME: &str = "clshim/clshim.toml";
const LARGEST_FILE: usize = 1 << 20;

/// Everything that gives settings to one program.
#[derive(Default)]
pub struct Sources {
    /// Properties, then variables, then the application's own choices. The last wins, and all win over profiles.
    direct: Vec<Assignment>,
    /// Those for this program. The last wins.
    pub(super) profiles: Vec<Profile>,
    /// How many profiles are for other programs.
    pub for_other_programs: usize,
    /// The files of profiles that were found.
    pub files: Vec<PathBuf>,
    /// One line for each mistake.
    pub complaints: Vec<String>,
}

impl Sources {
    /// What a program of this name or path would get, if it were started from this one. With none, no profile
    /// that names programs applies.
    pub fn for_program(program: Option<&str>) -> Self {
        Self::gather(Vec::new(), || Vec::from_iter(program.map(Into::into)))
    }

    pub(super) fn gather(
        from_application: Vec<Assignment>,
        program_names: impl FnOnce() -> Vec<String>,
    ) -> Self {
        let apk = process::is_app().then(Apk::of_this_library).flatten();
        let mut sources = Self::default();
        sources.add_properties(apk.as_ref());
        sources.add_variables();
        sources.direct.extend(from_application);
        sources.complain_of_bad_values();
        sources.add_files(apk.as_ref());

        let names = LazyCell::new(program_names);
        let is_for_others =
            |profile: &mut Profile| profile.program.is_given() && !profile.is_for_program(&names);
        sources.for_other_programs = sources.profiles.extract_if(.., is_for_others).count();
        sources
    }

    /// Anyone with a cable can set a `debug.` property, and these could make an app run their code.
    fn add_properties(&mut self, apk: Option<&Apk>) {
        let property = |row: &'static Row| {
            let name = format!("debug.clshim.{}", row.key());
            let text = process::system_property(&CString::new(&*name).ok()?)?.into();
            Some(Assignment { row, text, origin: Origin::Property(name) })
        };
        let given: Vec<_> = ROWS.iter().filter_map(property).collect();
        let is_open = || {
            if process::is_app() { apk.is_some_and(Apk::is_debuggable) } else { process::is_users_program() }
        };
        if !given.is_empty() && is_open() {
            self.direct.extend(given);
        }
    }

    fn add_variables(&mut self) {
        for (name, text) in env::vars_os().filter(|_| !is_privileged()) {
            let name = name.to_string_lossy();
            let Some(key) = name.strip_prefix("CLSHIM_").filter(|_| !text.is_empty()) else { continue };
            match Row::named(&name) {
                Some(row) => self.direct.push(Assignment { row, text, origin: Origin::Environment }),
                None => {
                    let nearest =
                        nearest(key, ROWS.iter().map(Row::key)).unwrap_or_default().to_ascii_uppercase();
                    self.complaints.push(format!("{name:?} is no setting (the nearest is CLSHIM_{nearest})"));
                }
            }
        }
    }

    fn complain_of_bad_values(&mut self) {
        let complaint = |Assignment { row, text, origin }: &Assignment| {
            let accepted = row.accepted_instead_of(text)?;
            let name = if let Origin::Property(name) = origin { name } else { row.name };
            Some(format!("{name}={text:?} is ignored; the accepted values are {accepted}"))
        };
        let complaints: Vec<_> = self.in_force_everywhere().into_iter().filter_map(complaint).collect();
        self.complaints.extend(complaints);
    }

    fn add_files(&mut self, apk: Option<&Apk>) {
        if let Some((chosen, _)) = self.text_of("CLSHIM_CONFIG", &[]).filter(|(text, _)| !text.is_empty()) {
            let chosen = path::absolute(chosen).unwrap_or_else(|_| chosen.into());
            return self.add_file(&chosen, read(&chosen));
        }
        let system = process::termux_prefix().unwrap_or_else(|| "/".into()).join("etc");
        self.add_file_if_there(&system.join(FILE_NAME));
        if is_privileged() {
            return;
        }
        let asset = format!("assets/{FILE_NAME}");
        if let Some(apk) = apk
            && let Some(bytes) = apk.read(&asset, LARGEST_FILE)
        {
            self.add_file(Path::new(&format!("{}!/{asset}", apk.path.display())), Ok(bytes));
        }
        let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let own = absolute("XDG_CONFIG_HOME")
            .or_else(|| Some(process::app_folder()?.join("files")))
            .or_else(|| Some(absolute("HOME")?.join(".config")));
        if let Some(folder) = own {
            self.add_file_if_there(&folder.join(FILE_NAME));
        }
    }

    fn add_file_if_there(&mut self, file: &Path) {
        match read(file) {
            // A closed folder, such as another user's home, gives the same error as a closed file.
            Err(error) if error.kind() == ErrorKind::NotFound || !file.exists() => {}
            content => self.add_file(file, content),
        }
    }

    fn add_file(&mut self, file: &Path, content: io::Result<Vec<u8>>) {
        self.files.push(file.into());
        let text = content.as_deref().map_err(ToString::to_string).and_then(|bytes| {
            str::from_utf8(bytes).map_err(|error| {
                let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
                format!("line {line} is not UTF-8; save the file as that")
            })
        });
        let parsed = match text {
            Ok(text) => profile_file::parse(file, text),
            Err(problem) => vec![Err(format!("cannot read {}: {problem}", file.display()))],
        };
        for profile in parsed {
            match profile {
                Ok(profile) => self.profiles.push(profile),
                Err(line) => self.complaints.push(line.replace(char::is_control, " ")),
            }
        }
    }

    /// The places in `profiles` of those that `applies` accepts.
    pub(super) fn choose(&self, applies: impl Fn(&Profile) -> bool) -> Vec<usize> {
        (0..self.profiles.len()).filter(|&place| applies(&self.profiles[place])).collect()
    }

    fn winner(&self, name: &str, chosen: &[usize]) -> Option<&Assignment> {
        let from_profiles = chosen.iter().flat_map(|&place| &self.profiles[place].assignments);
        from_profiles.chain(&self.direct).rfind(|given| given.row.name == name)
    }

    pub(super) fn text_of(&self, name: &str, chosen: &[usize]) -> Option<Text<'_>> {
        let Assignment { text, origin, .. } = self.winner(name, chosen)?;
        Some((text, if let Origin::Profile(file, _) = origin { file.parent() } else { None }))
    }

    /// The settings that are given before any platform or device is known.
    pub fn in_force_everywhere(&self) -> Vec<&Assignment> {
        let chosen = self.choose(Profile::is_for_every_platform);
        ROWS.iter().filter_map(|row| self.winner(row.name, &chosen)).collect()
    }

    /// The settings that are given to one device, among `all` those of its platform.
    pub fn in_force_on(
        &self,
        platform: &str,
        device: &DeviceStrings,
        all: &[DeviceStrings],
    ) -> Vec<&Assignment> {
        let winner = |row: &Row| {
            let devices = if row.is_for_whole_platform() { all } else { slice::from_ref(device) };
            self.winner(row.name, &self.choose(|profile| profile.is_for(platform, devices)))
        };
        ROWS.iter().filter_map(winner).collect()
    }
}

/// Neither a pipe with no writer nor an endless device may hold up the application.
fn read(file: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(file)?;
    file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > LARGEST_FILE { Err(io::Error::other("it is larger than 1 MiB")) } else { Ok(bytes) }
}
