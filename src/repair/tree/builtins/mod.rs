//! Chooses among the overloads of a built-in function as Clang does: by C++'s ranking of conversions.

mod table;

use smallvec::{SmallVec, smallvec};

use super::arena::Arena;
use super::types::{Scalar, Type, split_width};
use crate::repair::dialect::Dialect;
use crate::repair::token::{Sym, Symbols};
pub(super) use table::constant;
use table::{Form, Slot};

/// A name, and the types of its arguments.
pub(super) type Call = (Sym, SmallVec<[Type; 3]>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overload {
    pub result: Type,
    /// Unknown for pointers, images and the like.
    pub parameters: SmallVec<[Type; 3]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    Chosen(Overload),
    /// All of these would do, and none is best.
    Ambiguous(Vec<Overload>),
    /// None that we know takes these arguments. A driver may have more.
    NoMatch,
    /// It depends on a type that we do not know, or on the size of the device's addresses.
    Unknown,
}

/// What resolving needs to know of the program.
pub(super) struct Program<'a> {
    pub types: &'a Arena<Type>,
    pub symbols: &'a Symbols,
    pub dialect: Dialect,
}

/// How well an argument suits a parameter: least is best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Promotion,
    Conversion,
    /// A scalar fills a vector.
    Widening,
}

type Ranks = SmallVec<[Rank; 4]>;

/// `None` if the name is not that of a built-in that we know.
pub(super) fn resolve(program: &Program, name: &str, arguments: &[Type]) -> Option<Resolution> {
    let Some(forms) = table::overloads(name) else { return named_by_type(program, name, arguments) };
    let is_depth_image =
        |ty: &Type| matches!(ty, Type::Opaque(name) if program.symbols.text(*name).ends_with(b"depth_t"));
    if arguments.iter().any(is_depth_image) {
        return Some(Resolution::Unknown);
    }
    let on_device = |signed: Scalar| {
        let sized = arguments.iter().map(|&ty| match ty {
            Type::Scalar(scalar) => Type::Scalar(scalar.with_addresses(signed)),
            _ => ty,
        });
        choose(program, forms, &sized.collect::<SmallVec<[Type; 4]>>())
    };
    let narrow = on_device(Scalar::Int);
    if !arguments.iter().any(|ty| matches!(ty, Type::Scalar(Scalar::PtrDiff | Scalar::Size))) {
        return Some(narrow);
    }
    Some(match (narrow, on_device(Scalar::Long)) {
        (narrow, wide) if narrow == wide => narrow,
        (Resolution::Chosen(narrow), Resolution::Chosen(wide)) => Resolution::Chosen(Overload {
            result: on_either(narrow.result, wide.result),
            parameters: narrow
                .parameters
                .iter()
                .zip(wide.parameters)
                .map(|(a, b)| on_either(*a, b))
                .collect(),
        }),
        (ambiguous @ Resolution::Ambiguous(_), _) if !program.dialect.has_wide_addresses => ambiguous,
        (_, ambiguous @ Resolution::Ambiguous(_)) if program.dialect.has_wide_addresses => ambiguous,
        _ => Resolution::Unknown,
    })
}

/// The type that is `narrow` with 32-bit addresses and `wide` with 64-bit ones.
fn on_either(narrow: Type, wide: Type) -> Type {
    match (narrow, wide) {
        (Type::Scalar(Scalar::Int), Type::Scalar(Scalar::Long)) => Type::Scalar(Scalar::PtrDiff),
        (Type::Scalar(Scalar::UInt), Type::Scalar(Scalar::ULong)) => Type::Scalar(Scalar::Size),
        _ if narrow == wide => narrow,
        _ => Type::Unknown,
    }
}

fn choose(program: &Program, forms: &[Form], arguments: &[Type]) -> Resolution {
    let mut viable: Vec<(Ranks, Overload)> = Vec::new();
    // Each overload for vectors is then worse than that for their elements.
    let stays_scalar = forms[0].widths[0] == 1 && arguments.iter().all(|ty| matches!(ty, Type::Scalar(_)));
    for form in forms.iter().filter(|form| form.parameters.len() == arguments.len()) {
        let pairs = || form.parameters.iter().zip(arguments);
        // A vector never changes its type.
        let given = pairs().find_map(|(slot, argument)| match (slot, argument) {
            (Slot::T, &Type::Vector(element, width)) => Some((element, width)),
            _ => None,
        });
        let is_available = |element: &&Scalar| **element != Scalar::Double || program.dialect.has_double;
        let own_types = form.elements.iter().filter(is_available).flat_map(|&element| {
            form.widths
                .iter()
                .filter(|&&width| width == 1 || !stays_scalar)
                .map(move |&width| (element, width))
        });
        for (element, width) in own_types.filter(|own| given.is_none_or(|given| given == *own)) {
            let ranks = pairs().map(|(slot, &argument)| rank(program, *slot, element, width, argument));
            if let Some(ranks) = ranks.collect() {
                let parameters = form.parameters.iter().map(|slot| type_of(*slot, element, width)).collect();
                viable.push((ranks, Overload { result: type_of(form.result, element, width), parameters }));
            }
        }
    }
    if viable.len() > 1 && !arguments.iter().all(|&argument| is_known(program, argument)) {
        let (result, parameters) = (viable[0].1.result, smallvec![Type::Unknown; arguments.len()]);
        let all_agree = viable.iter().all(|(_, overload)| overload.result == result);
        return if all_agree {
            Resolution::Chosen(Overload { result, parameters })
        } else {
            Resolution::Unknown
        };
    }
    let beats = |a: &Ranks, b: &Ranks| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
    let best = (0..viable.len())
        .reduce(|best, next| if beats(&viable[next].0, &viable[best].0) { next } else { best });
    let Some(best) = best else { return Resolution::NoMatch };
    if viable.iter().enumerate().all(|(other, (ranks, _))| other == best || beats(&viable[best].0, ranks)) {
        Resolution::Chosen(viable.swap_remove(best).1)
    } else {
        Resolution::Ambiguous(viable.into_iter().map(|(_, overload)| overload).collect())
    }
}

fn is_known(program: &Program, ty: Type) -> bool {
    match ty {
        Type::Pointer { to, .. } => program.types[to] != Type::Unknown,
        _ => !matches!(ty, Type::Unknown | Type::Enum),
    }
}

fn type_of(slot: Slot, element: Scalar, width: u8) -> Type {
    let element = match slot {
        Slot::T => element,
        Slot::Signed => element.signed(),
        Slot::Unsigned => element.unsigned(),
        Slot::Of(other) => other,
        Slot::Doubled => {
            let mut larger = Scalar::INTEGERS.into_iter().skip_while(|&other| other != element);
            larger.nth(2).unwrap_or(element)
        }
        Slot::Element => return Type::Scalar(element),
        Slot::Truth => return Type::number(element, width).truth(),
        Slot::Is(ty) => return ty,
        Slot::PointerTo(_) | Slot::Any => return Type::Unknown,
    };
    Type::number(element, width)
}

fn rank(program: &Program, slot: Slot, element: Scalar, width: u8, argument: Type) -> Option<Rank> {
    if matches!(slot, Slot::Any) || !is_known(program, argument) {
        return Some(Rank::Exact);
    }
    if let (Slot::PointerTo(pointee), Type::Pointer { to, .. }) = (slot, argument) {
        return (program.types[to] == type_of(*pointee, element, width)).then_some(Rank::Exact);
    }
    match (argument, type_of(slot, element, width)) {
        (from, to) if from == to => Some(Rank::Exact),
        (Type::Scalar(from), Type::INT) if from < Scalar::Int => Some(Rank::Promotion),
        (Type::Scalar(Scalar::Float), Type::Scalar(Scalar::Double)) => Some(Rank::Promotion),
        (Type::Scalar(_), Type::Scalar(_)) => Some(Rank::Conversion),
        (Type::Scalar(_), Type::Vector(..)) => Some(Rank::Widening),
        _ => None,
    }
}

/// `convert_`, `as_`, `vload`, `vstore` and others that are never in doubt once their types are known.
fn named_by_type(program: &Program, name: &str, arguments: &[Type]) -> Option<Resolution> {
    let pointee = |width| match arguments.last() {
        Some(&Type::Pointer { to, .. }) if let Type::Scalar(element) = program.types[to] => {
            Type::number(element, width)
        }
        _ => Type::Unknown,
    };
    let mut parameters = smallvec![Type::Unknown; arguments.len()];
    let result = if let Some(rest) = name.strip_prefix("convert_") {
        Type::from_name(rest.split('_').next()?)?
    } else if let Some(rest) = name.strip_prefix("as_") {
        Type::from_name(rest)?
    } else if name.starts_with("vstore_half") || name.starts_with("vstorea_half") {
        if let Some(&Type::Vector(Scalar::Half, width)) = arguments.first() {
            parameters[0] = Type::Vector(Scalar::Float, width);
        }
        Type::Void
    } else {
        match (split_width(name)?, arguments) {
            (("get_image_dim", 1), &[Type::Opaque(image)]) => Type::Vector(
                Scalar::Int,
                if program.symbols.text(image).starts_with(b"image3") { 4 } else { 2 },
            ),
            (("vload", width @ 2..), _) => pointee(width),
            (("vload_half" | "vloada_half", width), _) => Type::number(Scalar::Float, width),
            (("vstore", width @ 2..), [_, _, _]) => {
                parameters[0] = pointee(width);
                Type::Void
            }
            (("shuffle", _), &[Type::Vector(element, _), .., Type::Vector(_, width)]) => {
                Type::Vector(element, width)
            }
            _ => return None,
        }
    };
    Some(Resolution::Chosen(Overload { result, parameters }))
}

/// Whether the compiler may have a function of this name, to which a program can add overloads.
pub fn may_exist(name: &str) -> bool {
    let mut families = "vload vstore convert_ atom async_ prefetch wait_group get_fence ndrange_ shuffle \
        sub_group_ work_group_ amd_ arm_ intel_ qcom_ bit_reverse bitfield_ dot_4x8 dot_acc_sat \
        to_global to_local to_private"
        .split(' ');
    table::overloads(name).is_some() || families.any(|family| name.starts_with(family))
}
