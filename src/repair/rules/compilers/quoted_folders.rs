//! Takes the quotes off an `-I` folder, for compilers that take them as part of its name.

use super::case::Case;
use crate::repair::amendment::Amendment;
use crate::repair::options::{has_quotes, joined_options};

pub fn run(case: &Case, amendment: &mut Amendment) {
    let (mut spellings, mut reasons) = (Vec::new(), Vec::new());
    for (spelling, value) in joined_options(case.request.options) {
        let Some(folder) = value.strip_prefix(b"-I").filter(|_| has_quotes(&spelling)) else {
            spellings.push(spelling);
            continue;
        };
        let name = String::from_utf8_lossy(folder);
        if !folder.is_empty() && !has_quotes(folder) && !folder.iter().any(u8::is_ascii_whitespace) {
            reasons.push(format!("the folder {name:?} loses its quotes"));
            spellings.push(value);
        } else if case.stream.unseen_include.is_none() {
            // The driver gets the included files written out in the source.
            reasons.push(format!(
                "the folder {name:?} cannot be named without quotes, so its files are handed over"
            ));
        } else {
            spellings.push(spelling);
        }
    }
    amendment.set_options(&spellings, reasons);
}
