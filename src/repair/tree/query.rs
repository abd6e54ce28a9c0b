//! The questions that rules ask of the tree.

use smallvec::{SmallVec, smallvec};

use super::builtins::{self, Resolution};
use super::{
    Context, DeclarationId, DeclaratorId, ExprId, ExprKind, FunctionId, List, Parent, Place, Scalar, Span,
    Step, StmtKind, Tree, Type,
};
use crate::repair::token::{Space, Token};

impl<'a> Tree<'a> {
    pub fn token(&self, index: u32) -> Token {
        self.tokens[(index as usize).min(self.tokens.len() - 1)]
    }

    /// Empty if the token is not UTF-8.
    pub fn text(&self, token: u32) -> &'a str {
        str::from_utf8(self.symbols.text(self.token(token).sym)).unwrap_or_default()
    }

    /// Empty if it has none.
    pub fn name(&self, declarator: DeclaratorId) -> &'a str {
        self[declarator].name.map_or("", |token| self.text(token))
    }

    /// The value of an integer expression that is made of constants, `const` variables among them.
    pub fn constant(&self, expr: ExprId) -> Option<i128> {
        self[expr].constant.map(|value| self[value])
    }

    pub fn without_parentheses(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Parentheses(inner) = self[expr].kind {
            expr = inner;
        }
        expr
    }

    pub fn without_arrays(&self, mut ty: Type) -> Type {
        while let Type::Array { of, .. } = ty {
            ty = self[of];
        }
        ty
    }

    pub fn holds_pointers(&self, ty: Type) -> bool {
        match self.without_arrays(ty) {
            Type::Record(record) => self[record].holds_pointers,
            other => other.is_pointer(),
        }
    }

    /// Its type as an operand: an array becomes a pointer.
    pub fn decayed(&self, expr: ExprId) -> Type {
        match (self[expr].ty, self[expr].place) {
            (Type::Array { of, .. }, Some(place)) => Type::Pointer { to: of, place },
            (Type::Array { .. }, None) => Type::Unknown,
            (ty, _) => ty,
        }
    }

    /// Whether it is `NULL`, an integer constant that is 0, or such a one cast to `void *`.
    pub fn is_null(&self, expr: ExprId) -> bool {
        let expr = self.without_parentheses(expr);
        match (self[expr].kind, self[expr].ty) {
            (ExprKind::Null, _) => true,
            (ExprKind::Cast(_, operand), Type::Pointer { to, place }) => {
                self[to] == Type::Void && place.space == self.default_space() && self.is_null(operand)
            }
            _ => self.constant(expr) == Some(0),
        }
    }

    /// What an unqualified pointer points to.
    pub fn default_space(&self) -> Space {
        if self.dialect.has_generic { Space::Generic } else { Space::Private }
    }

    /// What `ptrdiff_t` is, as far as the device says.
    pub fn address_type(&self) -> Scalar {
        if self.dialect.has_wide_addresses { Scalar::Long } else { Scalar::Int }
    }

    /// Where a variable lies.
    pub fn place(&self, variable: DeclaratorId) -> Place {
        let default = if self.is_program_data(variable) { Space::Global } else { Space::Private };
        self[variable].qualifiers.place(default)
    }

    /// Whether a variable lasts as long as the program.
    pub fn is_program_data(&self, variable: DeclaratorId) -> bool {
        let declaration = &self[self[variable].declaration];
        let specifiers = &declaration.specifiers;
        declaration.context == Context::Program || specifiers.is_static || specifiers.is_extern
    }

    /// The member of a record that has the name at this token.
    pub fn member(&self, of: Type, name: u32) -> Option<DeclaratorId> {
        let Type::Record(record) = of else { return None };
        self.members.get(&(record, self.token(name).sym)).copied().filter(|_| self[record].is_complete)
    }

    /// The one declarator of a parameter or a type name.
    pub fn only_declarator(&self, declaration: DeclarationId) -> DeclaratorId {
        self[self[declaration].declarators][0]
    }

    /// Those of one declaration of a function. `(void)` has none.
    pub fn parameters(&self, declarator: DeclaratorId) -> &[DeclaratorId] {
        match self[self[declarator].steps] {
            [.., Step::Function(parameters)] => &self[parameters],
            _ => &[],
        }
    }

    /// The function in whose body the span lies.
    pub fn function_around(&self, span: Span) -> Option<FunctionId> {
        let after = self.definitions.partition_point(|(body, _)| body.start <= span.start);
        let &(body, function) = self.definitions[..after].last()?;
        body.contains(span).then_some(function)
    }

    /// The expressions directly inside one, in the order of the source.
    pub fn operands(&self, expr: ExprId) -> SmallVec<[ExprId; 4]> {
        use ExprKind::*;
        match self[expr].kind {
            Literal | String | Null | Variable(_) | Enumerator | Undeclared | TypeName(_) | Block(_) => {
                smallvec![]
            }
            Parentheses(one) | Unary(_, one) | Cast(_, one) | Compound(_, one) | Measure(one) => {
                smallvec![one]
            }
            Member { base, .. } => smallvec![base],
            Binary(_, left, right) | Assign(_, left, right) | Index { base: left, index: right } => {
                smallvec![left, right]
            }
            Conditional { condition, then, otherwise } => {
                [Some(condition), then, Some(otherwise)].into_iter().flatten().collect()
            }
            Call { arguments: list, .. } | Vector(_, list) => self[list].into(),
            Braces(elements) => self[elements].iter().map(|element| element.value).collect(),
        }
    }

    /// If the expression calls a built-in function: its name, and the overload that Clang would choose.
    pub fn builtin_call(&self, expr: ExprId) -> Option<(&'a str, &Resolution)> {
        let ExprKind::Call { function: None, arguments } = self[expr].kind else { return None };
        let name = self[expr].span.start;
        Some((self.text(name), self.resolutions.get(&self.call_of(name, arguments)?)?.as_ref()?))
    }

    /// What a call with these arguments comes to, or `None` if we know no built-in of that name.
    pub fn resolve(&self, name: &str, arguments: &[Type]) -> Option<Resolution> {
        let program =
            builtins::Program { types: &self.nodes.types, symbols: self.symbols, dialect: self.dialect };
        builtins::resolve(&program, name, arguments)
    }

    pub(super) fn call_of(&self, name: u32, arguments: List<ExprId>) -> Option<builtins::Call> {
        let name = self.token(name).sym;
        let may_be_builtin = arguments.len() <= 3 && !self.skipped_functions.contains(&name);
        may_be_builtin.then(|| (name, self[arguments].iter().map(|&value| self.decayed(value)).collect()))
    }

    /// Each expression that is converted as if by assignment, with the type that it must become: initialisers,
    /// assigned and returned values, and the arguments of the program's own functions.
    pub fn conversions(&self) -> impl Iterator<Item = (ExprId, Type)> {
        let direct = self.nodes.exprs.iter().filter_map(|(id, expr)| {
            let target = match expr.parent {
                Parent::Declarator(declarator) => self[declarator].ty,
                Parent::Stmt(stmt) if matches!(self[stmt].kind, StmtKind::Return(_)) => {
                    self[self[self.function_around(expr.span)?].declarator].ty
                }
                Parent::Expr(parent) => self.converted_by(parent, id)?,
                _ => return None,
            };
            Some((id, target))
        });
        direct.chain(self.nodes.elements.iter().map(|(_, element)| (element.value, element.target)))
    }

    fn converted_by(&self, parent: ExprId, operand: ExprId) -> Option<Type> {
        match self[parent].kind {
            ExprKind::Assign(None, target, value) if value == operand => Some(self[target].ty),
            ExprKind::Call { function: Some(function), arguments } if !self[function].is_overloaded => {
                let position = self[arguments].partition_point(|other| other.index() < operand.index());
                Some(self[*self.parameters(self[function].declarator).get(position)?].ty)
            }
            _ => None,
        }
    }

    /// Source text that declares `name`, which may be empty, with this type. A record goes by its tag or its
    /// first typedef, so the text holds only where those are in scope.
    pub fn spell(&self, mut ty: Type, name: &str) -> Option<String> {
        let (mut declarator, mut qualifiers) = (name.to_owned(), String::new());
        let base = loop {
            match ty {
                Type::Pointer { to, place } => {
                    declarator = format!("*{qualifiers}{declarator}");
                    qualifiers = self.spell_place(place);
                    ty = self[to];
                    if matches!(ty, Type::Array { .. }) {
                        declarator = format!("({declarator})");
                    }
                }
                Type::Array { of, length: length @ 1.. } => {
                    (declarator, ty) = (format!("{declarator}[{length}]"), self[of]);
                }
                Type::Void => break "void".to_owned(),
                Type::Scalar(scalar) => break scalar.name().to_owned(),
                Type::Vector(element, width) => break format!("{}{width}", element.name()),
                Type::Opaque(name) => break self.symbols.display(name),
                Type::Record(record) => {
                    let keyword = if self[record].is_union { "union" } else { "struct" };
                    let tagged = self[record].tag.map(|tag| format!("{keyword} {}", self.text(tag)));
                    break tagged.or_else(|| Some(self.text(self[record].alias?).to_owned()))?;
                }
                Type::Unknown | Type::Enum | Type::Array { .. } => return None,
            }
        };
        Some(format!("{qualifiers}{base} {declarator}").trim_end().to_owned())
    }

    fn spell_place(&self, Place { space, is_const, is_volatile }: Place) -> String {
        let words = [
            (space != self.default_space(), space.keyword()),
            (is_const, "const"),
            (is_volatile, "volatile"),
        ];
        words.iter().filter(|(is_wanted, _)| *is_wanted).flat_map(|(_, word)| [word, " "]).collect()
    }
}
