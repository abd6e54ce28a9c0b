//! Reads OpenCL C in one pass, straight into a [`Model`]. It builds no tree, and tells types apart only as far
//! as address spaces need.

mod declaration;
mod declarator;
mod expression;
mod flow;
mod function;
mod initializer;
mod record;
mod reuse;
mod specifiers;
mod statement;
mod types;

use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::model::{Mark, Model, NONE, PROGRAM, Part, Role, Slot, Spelling, Unit};
use super::outcome::{Limit, Stop, Why};
use super::token::{Kind, Space, Sym, Symbols, Token, Word};
use declaration::Context;
use function::Function;
use record::Record;
use reuse::Variable;
use types::{Alias, Type, Types, Value};

type Parsed<T> = Result<T, Stop>;

#[derive(Clone, Copy, Default)]
enum Binding {
    #[default]
    None,
    Value(Value),
    /// A local pointer that may be split.
    Variable(u32),
    Alias(u32),
    Function(u32),
    Tag(u32),
}

/// What the attributes of the current declaration have said.
#[derive(Clone, Copy, Default)]
struct Attributes {
    overloadable: bool,
    inlining: bool,
    address_space: bool,
}

struct Parser<'a> {
    tokens: &'a [Token],
    symbols: &'a Symbols,
    dialect: Dialect,
    may_split_variables: bool,
    /// The index of the current token, which never passes the end marker.
    at: u32,
    depth: usize,
    model: Model,
    types: Types,
    aliases: Vec<Alias>,
    records: Vec<Record>,
    /// Each member's position and type, by record and name.
    members: FxHashMap<(u32, Sym), (u32, Type)>,
    functions: Vec<Function>,
    variables: Vec<Variable>,
    /// The token that opens the current block.
    block: u32,
    open_switches: u32,
    /// Two for each symbol: as an ordinary name, and as a tag.
    bindings: Vec<Binding>,
    /// What to put back as scopes close.
    shadowed: Vec<(usize, Binding)>,
    attributes: Attributes,
    /// Counts the tags and enums defined so far: a clone must not define one again.
    definitions: u32,
    /// Of the function being read.
    result: Type,
    has_state: bool,
    /// Pointers cast to integers, and the spaces that integers are cast to.
    made_integers: Vec<u32>,
    made_from_integers: [bool; Space::ALL.len()],
    /// Steps taken in comparing and copying types.
    work: usize,
}

/// Whether a pointer that is assigned again may become two variables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variables {
    KeepWhole,
    MaySplit,
}

pub fn run(tokens: &[Token], symbols: &Symbols, dialect: Dialect, variables: Variables) -> Parsed<Model> {
    let slots = Space::ALL.map(|space| Slot::new(space, Role::Fixed, Spelling::Elsewhere)).to_vec();
    let mut parser = Parser {
        tokens,
        symbols,
        dialect,
        may_split_variables: variables == Variables::MaySplit && !reuse::has_goto(tokens),
        at: 0,
        depth: 0,
        model: Model { slots, units: vec![Unit::default()], ..Model::default() },
        types: Types::default(),
        aliases: Vec::new(),
        records: Vec::new(),
        members: FxHashMap::default(),
        functions: Vec::new(),
        variables: Vec::new(),
        block: 0,
        open_switches: 0,
        bindings: vec![Binding::None; 2 * symbols.count()],
        shadowed: Vec::new(),
        attributes: Attributes::default(),
        definitions: 0,
        result: Type::Unknown,
        has_state: false,
        made_integers: Vec::new(),
        made_from_integers: Default::default(),
        work: 0,
    };
    parser.program()?;
    Ok(parser.model)
}

impl Parser<'_> {
    fn program(&mut self) -> Parsed<()> {
        while self.peek().kind != Kind::End {
            let (start, scope, parts) = (self.mark(), self.open_scope(), self.model.parts.len());
            match self.program_item() {
                Err(stop) if stop.why == Why::NotUnderstood => {
                    self.model.not_understood.get_or_insert(stop);
                    self.model.parts.truncate(parts);
                    self.close_scope(scope);
                    self.skip_item(start)?;
                }
                other => other?,
            }
        }
        self.finish_functions()?;
        self.pin_laundered_pointers();
        self.model.parts.push(Part { unit: PROGRAM, end: self.mark(), ..Part::default() });
        Ok(())
    }

    fn program_item(&mut self) -> Parsed<()> {
        match self.peek().kind {
            Kind::Punct(b';') => self.expect(b';'),
            Kind::Word(Word::Pragma) => self.skip_word_and_operands(),
            _ => self.declaration(Context::Program),
        }
    }

    /// Forgets a declaration that is not understood, and pins all that it mentions.
    fn skip_item(&mut self, start: Mark) -> Parsed<()> {
        self.model.flows.truncate(start.flows as usize);
        self.model.uses.truncate(start.uses as usize);
        self.model.lists.truncate(start.lists as usize);
        self.pin_slots(start.slots..self.mark().slots);
        let failed_at = std::mem::replace(&mut self.at, start.token);
        (self.depth, self.open_switches) = (0, 0);
        let mut braces = 0usize;
        loop {
            let token = self.advance();
            self.pin_name(token.sym)?;
            braces = (braces + usize::from(token.is(b'{'))).saturating_sub(usize::from(token.is(b'}')));
            let is_boundary = braces == 0 && (token.is(b'}') || token.is(b';')) && self.at >= failed_at;
            if is_boundary || token.kind == Kind::End {
                return Ok(());
            }
        }
    }

    fn pin_name(&mut self, name: Sym) -> Parsed<()> {
        for binding in [self.binding(name), self.tag(name)] {
            match binding {
                Binding::Alias(index) => {
                    let qualified = self.aliases[index as usize].qualified;
                    self.pin_place(qualified);
                    self.pin(qualified.ty)?;
                }
                Binding::Function(index) => self.functions[index as usize].is_pinned = true,
                Binding::Tag(id) => self.pin(Type::Record { id, first: NONE })?,
                Binding::None | Binding::Value(_) | Binding::Variable(_) => {}
            }
        }
        Ok(())
    }

    fn mark(&self) -> Mark {
        let Model { slots, flows, uses, lists, .. } = &self.model;
        let [slots, flows, uses, lists] =
            [slots.len(), flows.len(), uses.len(), lists.len()].map(|count| count as u32);
        Mark { token: self.at, slots, flows, uses, lists }
    }

    fn token(&self, index: u32) -> Token {
        self.tokens[(index as usize).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token {
        self.tokens[self.at as usize]
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.at += u32::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, punctuator: u8) -> bool {
        let found = self.peek().is(punctuator);
        self.at += u32::from(found);
        found
    }

    fn eat_word(&mut self, word: Word) -> bool {
        let found = self.peek().kind == Kind::Word(word);
        self.at += u32::from(found);
        found
    }

    fn expect(&mut self, punctuator: u8) -> Parsed<()> {
        if self.eat(punctuator) { Ok(()) } else { Err(self.not_understood()) }
    }

    /// The index of the name.
    fn expect_name(&mut self) -> Parsed<u32> {
        if !self.peek().is_name() {
            return Err(self.not_understood());
        }
        self.at += 1;
        Ok(self.at - 1)
    }

    fn not_understood(&self) -> Stop {
        Why::NotUnderstood.at(self.at)
    }

    /// Every cycle of calls in the parser passes through here, which bounds the stack.
    fn enter(&mut self) -> Parsed<()> {
        self.depth += 1;
        Limit::Nesting.check(self.depth)
    }

    fn leave<T>(&mut self, result: T) -> Parsed<T> {
        self.depth -= 1;
        Ok(result)
    }

    fn spend(&mut self, work: usize) -> Parsed<()> {
        self.work += work;
        Limit::Pointers.check(self.work)
    }

    fn skip_parentheses(&mut self) -> Parsed<()> {
        self.expect(b'(')?;
        let mut open = 1;
        while open > 0 {
            match self.advance().kind {
                Kind::Punct(b'(') => open += 1,
                Kind::Punct(b')') => open -= 1,
                Kind::End => return Err(self.not_understood()),
                _ => {}
            }
            Limit::Nesting.check(open)?;
        }
        Ok(())
    }

    fn skip_word_and_operands(&mut self) -> Parsed<()> {
        self.advance();
        self.eat_word(Word::Qualifier);
        self.skip_parentheses()
    }

    fn binding(&self, name: Sym) -> Binding {
        self.bindings[2 * name.index()]
    }

    fn tag(&self, name: Sym) -> Binding {
        self.bindings[2 * name.index() + 1]
    }

    /// Declares the name at a token, if there is one.
    fn bind(&mut self, token: u32, binding: Binding) {
        if token != NONE {
            let index = 2 * self.token(token).sym.index() + usize::from(matches!(binding, Binding::Tag(_)));
            self.shadowed.push((index, std::mem::replace(&mut self.bindings[index], binding)));
        }
    }

    fn open_scope(&self) -> usize {
        self.shadowed.len()
    }

    fn close_scope(&mut self, scope: usize) {
        for (index, binding) in self.shadowed.drain(scope..).rev() {
            self.bindings[index] = binding;
        }
    }
}
