//! Build options on their way to the driver. Options that need no change reach it byte for byte.

use std::ffi::{CStr, CString, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use memchr::memmem;

use super::guard::guarded;
use super::{clspv_age, compiler};
use crate::dispatch::Chain;
use crate::quirks::clspv;
use crate::quirks::flags::{Step, parse, spell};
use crate::settings::{DeviceSettings, Repair};

#[derive(Clone)]
pub struct Options {
    /// Those of the devices that the build is for.
    pub settings: &'static DeviceSettings,
    /// The application's. `None` is a null pointer, which some drivers do not treat as an empty string.
    asked: Option<CString>,
    /// After the user's edits, if any.
    meant: Option<Vec<u8>>,
    /// What the driver gets, if that is not what was asked.
    edited: Option<CString>,
    /// Macros of the compiler's own that `-U` names, where the compiler has no `-U`.
    undefined: Vec<Vec<u8>>,
    /// Whether Clspv's rules are in force.
    pub for_clspv: bool,
}

impl Options {
    pub fn new(chain: &Chain, settings: &'static DeviceSettings, asked: Option<&CStr>, step: Step) -> Self {
        let edited = guarded(|| Self::edit(chain, settings, asked.unwrap_or_default().to_bytes(), step));
        Self { asked: asked.map(Into::into), ..edited.unwrap_or_else(|| Self::unedited(settings)) }
    }

    pub fn unedited(settings: &'static DeviceSettings) -> Self {
        Self { settings, asked: None, meant: None, edited: None, undefined: Vec::new(), for_clspv: false }
    }

    fn edit(chain: &Chain, settings: &'static DeviceSettings, asked: &[u8], step: Step) -> Self {
        let setting = |text: &Option<OsString>| parse(text.as_deref().unwrap_or_default().as_bytes());
        let for_clspv = settings.repair != Repair::Off && compiler::is_clspv(chain.platform);
        let mut options = Self { for_clspv, ..Self::unedited(settings) };
        let given = parse(asked);

        let mut flags = given.clone();
        let dropped = setting(&settings.drop_options);
        flags.retain(|flag| !dropped.iter().any(|pattern| flag.matches(&pattern.value)));
        if step == Step::Compile {
            flags.extend(setting(&settings.add_options));
        }
        options.meant = (flags != given).then(|| spell(&flags));

        if for_clspv {
            options.undefined = clspv::clean(&mut flags, step);
            if flags.iter().any(clspv::is_recent) && !clspv_age::is_recent(chain.platform) {
                flags.retain(|flag| !clspv::is_recent(flag));
            }
        } else if settings.repair == Repair::All {
            flags.retain(|flag| !chain.platform.quirks.is_foreign(flag));
        }
        if flags != given {
            options.edited = CString::new(spell(&flags)).ok();
            let [from, to] = [asked, options.given()].map(String::from_utf8_lossy);
            log::info!("the build options {from:?} become {to:?}");
        }
        options
    }

    /// With a repair's options in place of those that were meant.
    pub fn repaired(&self, meant: &[u8]) -> Self {
        let mut flags = parse(meant);
        if self.for_clspv {
            clspv::clean(&mut flags, Step::Compile);
        }
        // What was dropped from the application's stays dropped.
        let [before, after] = [self.meant(), self.given()].map(parse);
        flags.retain(|flag| after.contains(flag) || !before.contains(flag));
        Self { meant: Some(meant.into()), edited: CString::new(spell(&flags)).ok(), ..self.clone() }
    }

    /// The same with Clspv's `-inline-entry-points`. `None` if they already say whether to inline.
    pub fn inlining(&self) -> Option<Self> {
        let mut flags = parse(self.meant());
        clspv::add_inlining(&mut flags);
        Some(self.repaired(&spell(&flags))).filter(|inlining| parse(inlining.given()) != parse(self.given()))
    }

    pub fn asked(&self) -> &CStr {
        self.asked.as_deref().unwrap_or_default()
    }

    /// What the source is to be read under.
    pub fn meant(&self) -> &[u8] {
        self.meant.as_deref().unwrap_or(self.asked().to_bytes())
    }

    /// What the driver gets.
    pub fn given(&self) -> &[u8] {
        self.edited.as_deref().unwrap_or(self.asked()).to_bytes()
    }

    pub fn pointer(&self) -> *const c_char {
        self.edited.as_deref().or(self.asked.as_deref()).map_or(ptr::null(), CStr::as_ptr)
    }

    /// The application's options, if the driver gets others.
    pub fn hidden(&self) -> Option<&CStr> {
        self.edited.is_some().then(|| self.asked())
    }

    /// The source with an `#undef` for each `-U` that it could notice and the compiler cannot take.
    pub fn prefaced(&self, source: &[u8]) -> Option<Vec<u8>> {
        let could_notice = |name: &&Vec<u8>| {
            [(source, &name[..]), (self.given(), name), (source, b"include")]
                .iter()
                .any(|(text, word)| memmem::find(text, word).is_some())
        };
        let lines =
            self.undefined.iter().filter(could_notice).map(|name| [b"#undef ", &name[..], b"\n"].concat());
        let preface = lines.collect::<Vec<_>>().concat();
        let source = source.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(source);
        (!preface.is_empty()).then(|| [&preface, &b"#line 1\n"[..], source].concat())
    }
}
