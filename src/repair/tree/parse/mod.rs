//! Reads preprocessed OpenCL C into a [`Tree`], resolving names and working out types as it goes.

mod attributes;
mod declaration;
mod declarator;
mod expression;
mod fold;
mod initializer;
mod literal;
mod record;
mod specifiers;
mod statement;
mod typing;

use rustc_hash::FxHashMap;

use super::{Binary, Context, ExprId, Item, Meaning, RecordId, Span, StmtId, Tree, Type, TypeId};
use crate::repair::dialect::Dialect;
use crate::repair::outcome::{Limit, Stop, Why};
use crate::repair::token::{Kind, Sym, Symbols, Token, Word};
pub use literal::float_value;

type Parsed<T> = Result<T, Stop>;

struct Parser<'a> {
    tree: Tree<'a>,
    /// The index of the current token, which never passes the end marker.
    at: u32,
    depth: usize,
    /// Steps that are not paid for by tokens.
    work: usize,
    /// Two for each symbol: as an ordinary name, and as a tag.
    meanings: Vec<Option<Meaning>>,
    /// What to put back as scopes close.
    shadowed: Vec<(usize, Option<Meaning>)>,
    type_ids: FxHashMap<Type, TypeId>,
    builtin_types: FxHashMap<Sym, Type>,
    /// By record: whether its body has begun.
    is_started: Vec<bool>,
    /// Those whose bodies are in the current item.
    defined_records: Vec<RecordId>,
    /// Whether `#pragma pack` may have changed the layout of records.
    may_pack: bool,
    /// Stacks for the lists and the operators that are being read, kept here to keep the frames small.
    open_exprs: Vec<ExprId>,
    open_stmts: Vec<StmtId>,
    open_operators: Vec<(ExprId, Binary)>,
}

/// `tokens` ends with [`Kind::End`].
pub fn parse<'a>(
    tokens: &'a [Token],
    symbols: &'a Symbols,
    dialect: Dialect,
    pragmas: &'a [(u32, Sym)],
) -> Parsed<Tree<'a>> {
    let tree = Tree {
        tokens,
        symbols,
        pragmas,
        dialect,
        items: Vec::new(),
        not_understood: None,
        nodes: Default::default(),
        members: Default::default(),
        offsets: Default::default(),
        anonymous: Default::default(),
        definitions: Vec::new(),
        skipped_functions: Default::default(),
        resolutions: Default::default(),
    };
    let operands =
        tokens.windows(3).filter(|three| three[0].kind == Kind::Word(Word::Pragma)).map(|three| three[2].sym);
    let mut all_pragmas = pragmas.iter().map(|&(_, literal)| literal).chain(operands);
    let may_pack = all_pragmas.any(|literal| symbols.starts_with_any(literal, "\"pack"));
    let mut parser = Parser {
        tree,
        at: 0,
        depth: 0,
        work: 0,
        meanings: vec![None; 2 * symbols.count()],
        shadowed: Vec::new(),
        type_ids: Default::default(),
        builtin_types: Default::default(),
        is_started: Vec::new(),
        defined_records: Vec::new(),
        may_pack,
        open_exprs: Vec::new(),
        open_stmts: Vec::new(),
        open_operators: Vec::new(),
    };
    while parser.peek().kind != Kind::End {
        parser.item_or_skip()?;
    }
    Ok(parser.tree)
}

impl Parser<'_> {
    fn item_or_skip(&mut self) -> Parsed<()> {
        let (start, scope, nodes) = (self.at, self.open_scope(), &self.tree.nodes);
        let (exprs, stmts, elements) = (nodes.exprs.len(), nodes.stmts.len(), nodes.elements.len());
        let (declarations, declarators) = (nodes.declarations.len(), nodes.declarators.len());
        let functions = nodes.functions.len();
        self.defined_records.clear();
        let stop = match self.item() {
            Err(stop) if stop.why == Why::NotUnderstood => stop,
            other => return other,
        };
        self.tree.not_understood.get_or_insert(stop);
        self.close_scope(scope);
        let nodes = &mut self.tree.nodes;
        nodes.exprs.truncate(exprs);
        nodes.stmts.truncate(stmts);
        nodes.elements.truncate(elements);
        nodes.declarations.truncate(declarations);
        nodes.declarators.truncate(declarators);
        nodes.functions.truncate(functions);
        for &record in &self.defined_records {
            nodes.records[record.index()] = Default::default();
        }
        self.skip_item(start);
        Ok(())
    }

    fn item(&mut self) -> Parsed<()> {
        match self.peek().kind {
            Kind::Punct(b';') => self.expect(b';'),
            Kind::Word(Word::Pragma) => self.skip_word_and_operands(),
            _ => self.declaration(Context::Program).map(|id| self.tree.items.push(Item::Declaration(id))),
        }
    }

    fn skip_item(&mut self, start: u32) {
        let failed_at = std::mem::replace(&mut self.at, start);
        self.depth = 0;
        let (mut braces, mut mentions) = (0usize, Vec::new());
        loop {
            let token = self.advance();
            mentions.extend([self.meaning(token.sym), self.tag(token.sym)].into_iter().flatten());
            if braces == 0 && token.is_name() && self.peek().is(b'(') {
                self.tree.skipped_functions.insert(token.sym);
            }
            braces = (braces + usize::from(token.is(b'{'))).saturating_sub(usize::from(token.is(b'}')));
            let is_boundary = braces == 0 && (token.is(b'}') || token.is(b';')) && self.at >= failed_at;
            if is_boundary || token.kind == Kind::End {
                return self.tree.items.push(Item::Skipped { mentions });
            }
        }
    }

    fn span_from(&self, start: u32) -> Span {
        Span { start, end: self.at }
    }

    fn peek(&self) -> Token {
        self.tree.tokens[self.at as usize]
    }

    fn ahead(&self, distance: u32) -> Token {
        self.tree.token(self.at + distance)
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
        Limit::Expansion.check(self.work)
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

    fn meaning(&self, name: Sym) -> Option<Meaning> {
        self.meanings[2 * name.index()]
    }

    fn tag(&self, name: Sym) -> Option<Meaning> {
        self.meanings[2 * name.index() + 1]
    }

    /// Declares the name at a token, if there is one.
    fn bind(&mut self, name: Option<u32>, meaning: Meaning) {
        if let Some(token) = name {
            let index =
                2 * self.tree.token(token).sym.index() + usize::from(matches!(meaning, Meaning::Tag(_)));
            self.shadowed.push((index, self.meanings[index].replace(meaning)));
        }
    }

    fn open_scope(&self) -> usize {
        self.shadowed.len()
    }

    fn close_scope(&mut self, scope: usize) {
        for (index, meaning) in self.shadowed.drain(scope..).rev() {
            self.meanings[index] = meaning;
        }
    }

    fn type_id(&mut self, ty: Type) -> Parsed<TypeId> {
        if let Some(&id) = self.type_ids.get(&ty) {
            return Ok(id);
        }
        let layers = std::iter::successors(Some(ty), |&ty| match ty {
            Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } => Some(self.tree[inner]),
            _ => None,
        });
        Limit::Nesting.check(layers.count())?;
        let id = self.tree.nodes.types.add(ty)?;
        self.type_ids.insert(ty, id);
        Ok(id)
    }
}
