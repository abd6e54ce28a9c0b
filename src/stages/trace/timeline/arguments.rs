//! A call's arguments as JSON, with constants by name.

use std::fmt::Write;

use super::file::Quoted;
use crate::api::*;
use crate::stages::trace::journal::{Fields, MAX_ITEMS};
use crate::stages::trace::signature::{Form, List, Scalar, Signature};

/// The arguments of one call, and what the rest of the timeline needs of them.
#[derive(Default)]
pub struct Arguments {
    /// Members of a JSON object, each followed by a comma.
    pub json: String,
    /// The first argument.
    pub subject: u64,
    pub kernel: Option<u64>,
    /// The first memory object.
    pub memory: Option<u64>,
    /// Its `size`, or its `region` multiplied out.
    pub amount: Option<u64>,
}

impl Arguments {
    pub fn read(signature: &Signature, mut fields: Fields) -> Self {
        let mut all = Self { json: String::with_capacity(200), ..Self::default() };
        let mut count = 0;
        for (at, parameter) in signature.parameters.iter().enumerate() {
            // A call that is refused at the door has only its first argument.
            if fields.is_empty() {
                break;
            }
            match parameter.form {
                Form::Error | Form::Late => {}
                Form::Text if fields.number() == 0 => all.add(parameter.name, "null"),
                Form::Text => all.add(parameter.name, Quoted(&fields.text())),
                Form::List(list) => {
                    let items = fields.list();
                    if let (Some(items), "region") = (&items, parameter.name) {
                        all.amount =
                            Some(items.iter().fold(1, |product, &side| side.saturating_mul(product)));
                    }
                    all.add(
                        parameter.name,
                        items.map_or("null".into(), |items| show_list(list, &items, count)),
                    );
                }
                Form::Scalar(scalar) => {
                    count = fields.number();
                    match (scalar, parameter.name) {
                        (Scalar::Handle(Kernel::KIND), _) => all.kernel = Some(count),
                        (Scalar::Handle(Mem::KIND), _) => _ = all.memory.get_or_insert(count),
                        (_, "size") => all.amount = Some(count),
                        _ => {}
                    }
                    if at == 0 {
                        all.subject = count;
                    }
                    all.add(parameter.name, Shown(scalar, count));
                }
            }
        }
        all
    }

    pub fn add(&mut self, name: &str, value: impl std::fmt::Display) {
        _ = write!(self.json, "\"{name}\":{value},");
    }

    /// The members alone.
    pub fn members(&self) -> &str {
        self.json.trim_end_matches(',')
    }
}

/// One word as a JSON value.
pub struct Shown(pub Scalar, pub u64);

impl std::fmt::Display for Shown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self(scalar, word) = *self;
        match scalar {
            Scalar::Address | Scalar::Handle(_) if word == 0 => f.write_str("null"),
            Scalar::Bool => write!(f, "{}", word != 0),
            Scalar::Flags(names) => write!(f, "\"{}\"", names.flags(word)),
            Scalar::Constant if let Some(name) = names::constant(word) => write!(f, "\"{name}\""),
            Scalar::Status => match names::EXECUTION_STATES.name(word as i64) {
                Some(name) => write!(f, "\"{name}\""),
                None => write!(f, "\"{}\"", names::error(word as i32)),
            },
            Scalar::Signed => write!(f, "{}", word as i32),
            Scalar::Number => write!(f, "{word}"),
            Scalar::Address | Scalar::Handle(_) | Scalar::Constant => write!(f, "\"{word:#x}\""),
        }
    }
}

/// `count` is the argument before the list.
fn show_list(list: List, items: &[u64], count: u64) -> String {
    let scalar_at = |index: usize| match (list, index) {
        (List::Handles(kind), _) => Scalar::Handle(kind),
        (List::Properties(_), _) if index % 2 == 1 && items[index - 1] == u64::from(CL_QUEUE_PROPERTIES) => {
            Scalar::Flags(names::QUEUE_FLAGS)
        }
        (List::Properties(_) | List::ImageFormat, _) | (List::ImageDesc, 0) => Scalar::Constant,
        (List::ImageDesc, 6) => Scalar::Address,
        (List::Sizes(_) | List::ImageDesc, _) => Scalar::Number,
    };
    let mut shown: Vec<_> =
        items.iter().enumerate().map(|(index, &item)| Shown(scalar_at(index), item).to_string()).collect();
    match list {
        List::ImageDesc => {
            let names = ["type", "width", "height", "depth", "array_size", "row_pitch", "mem"];
            let members: Vec<_> =
                names.iter().zip(shown).map(|(name, value)| format!("\"{name}\":{value}")).collect();
            return format!("{{{}}}", members.join(","));
        }
        List::Handles(_) if count > MAX_ITEMS as u64 => shown.push("\"…\"".into()),
        _ => {}
    }
    format!("[{}]", shown.join(","))
}
