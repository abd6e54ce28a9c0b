//! Reaches the numbers in a buffer's structs by one subscript each, where Clspv gets their addresses wrong.
//!
//! Clspv must give each buffer one element type, and converts every address into it. Two shapes are converted wrongly:
//!
//! - A struct that holds vectors, arrays or structs is read whole. The members' offsets are lost.
//! - A struct begins with another. `-rewrite-packed-structs`, which ANGLE and clvk pass, then turns the structs into
//!   bytes, and offsets in bytes are taken for offsets in members.
//!
//! `((global float *)p)[i * 6 + 1]` has only one step and one type, and leaves nothing to convert.

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::token::Space;
use crate::repair::tree::{ExprId, ExprKind, Parent, RecordId, Span, Tree, Type, Unary};

/// A struct with more parts than this is copied as it is written.
const MAX_PARTS: usize = 256;

pub fn scan(source: &[u8]) -> bool {
    memmem::find(source, b"struct").is_some()
}

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    let accesses = accesses(tree);
    let nested: FxHashSet<_> =
        accesses.iter().filter(|access| access.enters_first_struct).map(|access| access.record).collect();
    rewrite(tree, edits, &accesses, |record| nested.contains(&record))
}

/// Flattens the members of every struct in a buffer, whatever its shape.
pub fn run_everywhere(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    rewrite(tree, edits, &accesses(tree), |_| true)
}

fn rewrite(
    tree: &Tree,
    edits: &mut Edits,
    accesses: &[Access],
    flattens: impl Fn(RecordId) -> bool,
) -> Result<(), Stop> {
    let mut names = None;
    for access in accesses {
        match tree[access.whole].ty {
            Type::Record(record) if has_compound_member(tree, record) && is_read(tree, access.whole) => {
                let stems = ["struct_base", "struct_offset", "struct_copy"];
                let names = names.get_or_insert_with(|| stems.map(|stem| edits.new_name(stem)));
                copy(tree, edits, access, names)?
            }
            Type::Scalar(_) | Type::Vector(..) if flattens(access.record) => flatten(tree, edits, access)?,
            _ => {}
        }
    }
    Ok(())
}

/// An expression such as `p[i].a.b[j]`, taken as far as its members and subscripts go.
struct Access {
    whole: ExprId,
    pointer: ExprId,
    space: Space,
    /// What the pointer points to.
    record: RecordId,
    /// Each subscript, with the bytes that one step of it is.
    subscripts: Vec<(ExprId, u32)>,
    /// The bytes that the members add.
    offset: u32,
    enters_first_struct: bool,
}

/// Inner ones first.
fn accesses(tree: &Tree) -> Vec<Access> {
    // A __constant pointer may lead to a table in the program, which Clspv cannot read as another type.
    let has_tables =
        tree.nodes.declarators.iter().any(|(id, declarator)| {
            is_struct(tree, declarator.ty) && tree.place(id).space == Space::Constant
        });
    let is_buffer = |space| space == Space::Global || space == Space::Constant && !has_tables;
    let starts = tree.nodes.exprs.iter().filter_map(|(id, expr)| {
        let (pointer, index) = match expr.kind {
            ExprKind::Index { base, index } => (base, Some(index)),
            ExprKind::Unary(Unary::Dereference, base) | ExprKind::Member { base, is_arrow: true, .. } => {
                (base, None)
            }
            _ => return None,
        };
        let Type::Pointer { to, place } = tree[pointer].ty else { return None };
        let Type::Record(record) = tree[to] else { return None };
        tree.function_around(expr.span).filter(|_| is_buffer(place.space))?;
        let subscripts = index.into_iter().zip([tree[record].layout?.size]).collect();
        let (space, offset, enters_first_struct) = (place.space, 0, false);
        let mut access =
            Access { whole: id, pointer, space, record, subscripts, offset, enters_first_struct };
        if matches!(expr.kind, ExprKind::Member { .. }) {
            access.enter(tree, record, id)?;
        }
        access.follow(tree)?;
        tree[access.whole].place.filter(|place| !place.is_volatile).map(|_| access)
    });
    let mut all: Vec<_> = starts.collect();
    tiny_sort::stable::sort_by_key(&mut all, |access| access.whole.index());
    all
}

impl Access {
    /// Goes outwards through members and the subscripts of arrays.
    fn follow(&mut self, tree: &Tree) -> Option<()> {
        while let Parent::Expr(outer) = tree[self.whole].parent {
            match (tree[outer].kind, tree[self.whole].ty) {
                (ExprKind::Parentheses(_), _) => {}
                (ExprKind::Member { is_arrow: false, .. }, Type::Record(record)) => {
                    self.enter(tree, record, outer)?
                }
                (ExprKind::Index { base, index }, Type::Array { of, .. }) if base == self.whole => {
                    self.subscripts.push((index, tree.layout(tree[of])?.size))
                }
                _ => break,
            }
            self.whole = outer;
        }
        Some(())
    }

    fn enter(&mut self, tree: &Tree, record: RecordId, expr: ExprId) -> Option<()> {
        let ExprKind::Member { member, .. } = tree[expr].kind else { return None };
        let offset = tree.offset(record, member?)?;
        self.enters_first_struct |= offset == 0 && is_struct(tree, tree[expr].ty);
        self.offset = self.offset.checked_add(offset)?;
        Some(())
    }

    /// Its distance from the pointer as a template, in units of so many bytes; `None` if that is no whole number.
    fn distance(&self, unit: u32) -> Option<String> {
        let units = |bytes: u32| bytes.is_multiple_of(unit).then_some(bytes / unit);
        let terms =
            self.subscripts.iter().map(|&(_, step)| Some(format!("(ptrdiff_t)(@) * {} + ", units(step)?)));
        terms.chain([units(self.offset).map(|offset| offset.to_string())]).collect()
    }

    /// The pointer and then the subscripts.
    fn spans(&self, tree: &Tree) -> Vec<Span> {
        let subscripts = self.subscripts.iter().map(|&(subscript, _)| subscript);
        [self.pointer].into_iter().chain(subscripts).map(|expr| tree[expr].span).collect()
    }

    /// The cast that makes the pointer one to `ty`.
    fn cast(&self, tree: &Tree, ty: Type) -> Option<String> {
        let constness = if tree[self.whole].place?.is_const { "const" } else { "" };
        Some(format!("({} {constness} {} *)", self.space.keyword(), tree.spell(ty, "")?))
    }
}

/// An array of structs counts too.
fn is_struct(tree: &Tree, ty: Type) -> bool {
    matches!(tree.without_arrays(ty), Type::Record(_))
}

fn has_compound_member(tree: &Tree, record: RecordId) -> bool {
    tree[record].members.iter().any(|&member| !matches!(tree[member].ty, Type::Scalar(_)))
}

fn is_read(tree: &Tree, expr: ExprId) -> bool {
    match tree[expr].parent {
        Parent::Expr(outer) => match tree[outer].kind {
            ExprKind::Assign(_, target, _) => target != expr,
            kind => !matches!(kind, ExprKind::Unary(Unary::Address, _) | ExprKind::Measure(_)),
        },
        parent => parent != Parent::None,
    }
}

fn flatten(tree: &Tree, edits: &mut Edits, access: &Access) -> Result<(), Stop> {
    let ty = tree[access.whole].ty;
    let text =
        || Some(format!("({}(@))[{}]", access.cast(tree, ty)?, access.distance(tree.layout(ty)?.size)?));
    let Some(text) = text() else { return Ok(()) };
    let reason = "Clspv misplaces the members of this struct, so each is reached by a subscript";
    edits.replace(tree[access.whole].span, &text, &access.spans(tree), reason)
}

fn copy(tree: &Tree, edits: &mut Edits, access: &Access, [base, at, copy]: &[String; 3]) -> Result<(), Stop> {
    let ty = tree[access.whole].ty;
    let text = || {
        let parts = parts(tree, ty)?;
        let unit = parts.iter().map(|part| part.size).max()?;
        let mut text = format!("({{ __auto_type {base} = (@); ptrdiff_t {at} = {}; ", access.distance(unit)?);
        text += &format!("{}; ", tree.spell(ty, copy)?);
        for Part { path, ty, offset, size } in parts {
            let (cast, scale) = (access.cast(tree, ty)?, unit / size);
            let index = offset.is_multiple_of(size).then_some(offset / size)?;
            text += &format!("{copy}{path} = ({cast}{base})[{at} * {scale} + {index}]; ");
        }
        Some(format!("{text}{copy}; }})"))
    };
    let Some(text) = text() else { return Ok(()) };
    let reason = "Clspv misplaces the members of this struct when it is read whole, so each is read alone";
    edits.replace(tree[access.whole].span, &text, &access.spans(tree), reason)
}

/// A number or a vector in a struct.
pub struct Part {
    /// Such as `.a.b[1]`.
    pub path: String,
    pub ty: Type,
    pub offset: u32,
    size: u32,
}

/// `None` if there are too many, or if the struct has a union, a nameless member or one that cannot be assigned.
pub fn parts(tree: &Tree, ty: Type) -> Option<Vec<Part>> {
    let (mut found, mut waiting, mut room) = (Vec::new(), vec![(String::new(), ty, 0)], MAX_PARTS);
    while let Some((path, ty, offset)) = waiting.pop() {
        match ty {
            Type::Scalar(_) | Type::Vector(..) => {
                found.push(Part { path, ty, offset, size: tree.layout(ty)?.size })
            }
            Type::Array { of, length } => {
                room = room.checked_sub(length as usize)?;
                let step = tree.layout(tree[of])?.size;
                waiting.extend(
                    (0..length).rev().map(|at| (format!("{path}[{at}]"), tree[of], offset + at * step)),
                );
            }
            Type::Record(record) if !tree[record].is_union => {
                // Filling such a copy would bring the second fault on in private memory.
                if is_struct(tree, tree[*tree[record].members.first()?].ty) {
                    return None;
                }
                room = room.checked_sub(tree[record].members.len())?;
                for &member in tree[record].members.iter().rev() {
                    let name = tree[member].name.filter(|_| !tree[member].qualifiers.is_const)?;
                    let path = format!("{path}.{}", tree.text(name));
                    waiting.push((path, tree[member].ty, offset + tree.offset(record, member)?));
                }
            }
            _ => return None,
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use crate::repair::tree::tests::edited;

    const TYPES: &str = "typedef struct { int a , b ; } P ; typedef struct { P p ; short s [ 2 ] ; } N ; \
        typedef struct { half d ; char q [ 6 ] ; } Q ;";

    /// The body after the rule, without spaces; `None` if it is unchanged.
    fn body(statements: &str) -> Option<String> {
        let head =
            format!("{TYPES} void f ( global P * p , global N * n , global Q * q , local N * l , int i ) {{");
        let (after, bare) =
            (edited(&format!("{head} {statements} }}"), super::run), |text: &str| text.replace(' ', ""));
        Some(bare(after[head.len()..].trim_end_matches('}'))).filter(|after| *after != bare(statements))
    }

    #[test]
    fn other_shapes_stay() {
        for statements in [
            "P x = p[i];",
            "N x = n[i];",
            "q[i].q[2] = q->d;",
            "n[i].s[1] = 0;",
            "l[i].p.a = 0; N x = *l;",
            "Q x; q[i] = x; &q[i]; sizeof(*q);",
        ] {
            assert_eq!(body(statements), None);
        }
    }

    #[test]
    fn one_nested_access_flattens_all_of_that_struct() {
        assert_eq!(
            body("n->p.b = (n[i++]).s[i];").unwrap(),
            "((__globalint*)(n))[1]=((__globalshort*)(n))[(ptrdiff_t)(i++)*6+(ptrdiff_t)(i)*1+4];"
        );
    }

    #[test]
    fn a_whole_read_evaluates_its_operands_once() {
        let after = body("Q x = (q++)[i++];").unwrap();
        assert!(after.matches("++").count() == 2 && after.contains("struct_copy.q[5]="), "{after}");
    }
}
