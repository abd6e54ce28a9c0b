//! Converts the operands of a built-in call that no overload suits best, such as `max(int, char)`, if every
//! operand keeps its value.

mod operand;

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::tree::builtins::{Overload, Resolution};
use crate::repair::tree::{Binary, ExprId, ExprKind, Scalar, Tree, Type};
use operand::Operand;

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    for (id, expr) in tree.nodes.exprs.iter() {
        let ExprKind::Call { arguments, .. } = expr.kind else { continue };
        match (tree.builtin_call(id), &tree[arguments]) {
            (Some((name, Resolution::Ambiguous(overloads))), arguments) => {
                let operands = arguments.iter().map(|&id| Operand::of(tree, id)).collect::<Option<Vec<_>>>();
                if let Some(operands) = operands {
                    Call { tree, name, overloads, operands }.mend(edits)?;
                }
            }
            (Some(("select", Resolution::NoMatch)), &[a, b, mask]) => resize_mask(tree, edits, [a, b], mask)?,
            _ => {}
        }
    }
    Ok(())
}

/// What an operand is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It has the overload's own type.
    Value,
    /// Only whether it is zero counts.
    Condition,
    /// Only its low bits count.
    Rotation,
    Exponent,
    LowHalf,
}

/// A call whose operands are all scalars.
struct Call<'a> {
    tree: &'a Tree<'a>,
    name: &'a str,
    overloads: &'a [Overload],
    operands: Vec<Operand>,
}

impl Call<'_> {
    fn mend(&self, edits: &mut Edits) -> Result<(), Stop> {
        let Some(target) = self.evident_type() else { return Ok(()) };
        let types: Vec<_> = self.operands.iter().map(|operand| operand.scalar.name()).collect();
        let reason = format!(
            "`{}({})` is ambiguous, so it is called for {}",
            self.name,
            types.join(", "),
            target.name()
        );
        for (role, operand) in self.roles() {
            let (wanted, span) = (role.scalar(target), self.tree[operand.id].span);
            let template = match span.tokens().len() {
                _ if operand.scalar == wanted => continue,
                _ if role == Role::Condition && !operand.keeps_its_value_as(wanted) => "((@) != 0)",
                1 => "@",
                _ => "(@)",
            };
            edits.replace(span, &format!("({}){template}", wanted.name()), &[span], &reason)?;
        }
        Ok(())
    }

    fn roles(&self) -> impl Iterator<Item = (Role, &Operand)> {
        self.operands.iter().enumerate().map(|(position, operand)| match (self.name, position) {
            ("select", 2) => (Role::Condition, operand),
            ("rotate", 1) => (Role::Rotation, operand),
            ("ldexp" | "pown" | "rootn", 1) => (Role::Exponent, operand),
            ("upsample", 1) => (Role::LowHalf, operand),
            _ => (Role::Value, operand),
        })
    }

    fn values(&self) -> impl Iterator<Item = &Operand> {
        self.roles().filter(|(role, _)| *role == Role::Value).map(|(_, operand)| operand)
    }

    fn has_overload_for(&self, target: Scalar) -> bool {
        let first = Type::Scalar(target.with_addresses(self.tree.address_type()));
        self.overloads.iter().any(|overload| overload.parameters[0] == first)
    }

    fn suits(&self, target: Scalar) -> bool {
        let keeps = |(role, operand): (Role, &Operand)| match role {
            Role::Condition | Role::Rotation => !operand.scalar.is_float(),
            _ => operand.keeps_its_value_as(role.scalar(target)),
        };
        self.has_overload_for(target) && self.roles().all(keeps)
    }

    fn evident_type(&self) -> Option<Scalar> {
        let takes_integers = self.has_overload_for(Scalar::UInt) || self.has_overload_for(Scalar::Int);
        if takes_integers && !self.values().any(|operand| operand.scalar.is_float()) {
            self.evident_integer()
        } else {
            self.evident_float()
        }
    }

    /// The narrowest that loses nothing. A literal has no precision of its own to lose.
    fn evident_float(&self) -> Option<Scalar> {
        let floats = || self.values().filter(|operand| operand.scalar.is_float());
        let widest_variable =
            floats().filter(|operand| !operand.is_constant()).map(|operand| operand.scalar).max();
        let widest_literal = floats().map(|operand| operand.scalar.min(Scalar::Float)).max();
        // These give back one of their operands, so no precision is gained by widening.
        let only_chooses = matches!(
            self.name,
            "max" | "min" | "clamp" | "fmax" | "fmin" | "maxmag" | "minmag" | "select" | "step" | "copysign"
        );
        let least = widest_variable.filter(|_| only_chooses).or(widest_variable.max(widest_literal));
        let least = least.unwrap_or(Scalar::Float);
        let most = match self.name {
            // It reads bits, which no conversion of a float keeps.
            "bitselect" => return None,
            "nextafter" => widest_variable?,
            _ => Scalar::Double,
        };
        Scalar::FLOATS.into_iter().find(|&target| (least..=most).contains(&target) && self.suits(target))
    }

    /// The type of one of the operands: a wider one would also join a true mix of signs.
    fn evident_integer(&self) -> Option<Scalar> {
        let mut own: Vec<Scalar> = self.values().map(|operand| operand.scalar).collect();
        tiny_sort::stable::sort_by(&mut own, |a, b| b.cmp(a));
        let highest = *own.first()?;
        match self.name {
            "nan" => Some(highest.unsigned()).filter(|&target| self.suits(target)),
            "add_sat" | "sub_sat" | "mad_sat" | "mul_hi" | "mad_hi" | "bitselect" | "upsample" => {
                // The result depends on the type, so a variable's is meant only if no other size would do.
                own.retain(|&target| self.suits(target));
                let mut variables = self.values().filter(|operand| !operand.is_constant());
                let target = variables.find(|operand| own.contains(&operand.scalar))?.scalar;
                let has_rival = own.iter().any(|other| other.signed() != target.signed())
                    || variables.any(|other| other.scalar != target && own.contains(&other.scalar));
                (!has_rival).then_some(target)
            }
            _ => own.into_iter().chain([highest.promoted()]).find(|&target| self.suits(target)),
        }
    }
}

impl Role {
    /// In the overload for `target`.
    fn scalar(self, target: Scalar) -> Scalar {
        match self {
            Self::Value | Self::Rotation => target,
            Self::Condition => target.signed(),
            Self::Exponent => Scalar::Int,
            Self::LowHalf => target.unsigned(),
        }
    }
}

/// `select` on vectors wants a mask whose elements are as large as theirs, and reads only their signs.
fn resize_mask(tree: &Tree, edits: &mut Edits, [a, b]: [ExprId; 2], mask: ExprId) -> Result<(), Stop> {
    let (Type::Vector(element, width), Type::Vector(given, mask_width)) =
        (tree[a].ty.common(tree[b].ty), tree[mask].ty)
    else {
        return Ok(());
    };
    if width != mask_width || given != given.signed() || given == element.signed() {
        return Ok(());
    }
    let is_all_or_nothing = match tree[tree.without_parentheses(mask)].kind {
        ExprKind::Binary(operator, ..) => {
            operator.is_comparison() || matches!(operator, Binary::And | Binary::Or)
        }
        _ => false,
    };
    let (given, wanted) = (given.name(), element.signed().name());
    let signs = if is_all_or_nothing { "@".to_owned() } else { format!("(@) < ({given})0") };
    let reason =
        format!("`select` on {}{width} needs a mask of {wanted}{width}, not {given}{width}", element.name());
    edits.replace(tree[mask].span, &format!("convert_{wanted}{width}({signs})"), &[tree[mask].span], &reason)
}
