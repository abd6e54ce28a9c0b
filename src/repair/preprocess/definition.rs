//! What a `#define` says.

use rustc_hash::FxHashMap;

use crate::repair::token::{Kind, Symbols, Token};

pub struct Macro {
    pub form: Form,
    pub body: Vec<Token>,
}

#[derive(Clone, Copy)]
pub enum Form {
    Object,
    Function { parameters: usize, variadic: bool },
    Line,
    Counter,
}

impl Macro {
    /// `tokens` is what follows the name in a `#define`.
    pub fn parse(tokens: &[Token], symbols: &mut Symbols) -> Option<Self> {
        if !tokens.first().is_some_and(|open| open.is(b'(') && !open.has(Token::AFTER_SPACE)) {
            return Some(Self { form: Form::Object, body: tokens.to_vec() });
        }
        let close = tokens.iter().position(|token| token.is(b')'))?;
        let list = &tokens[1..close];
        let mut indices = FxHashMap::default();
        for parameter in list.split(|token| token.is(b',')).filter(|_| !list.is_empty()) {
            let name = match parameter.first()? {
                dots if dots.kind == Kind::Ellipsis => symbols.intern(b"__VA_ARGS__").0,
                name => name.sym,
            };
            indices.insert(name, indices.len() as u32);
        }
        let variadic = list.last().is_some_and(|last| last.kind == Kind::Ellipsis);
        let body = tokens[close + 1..].iter().map(|&token| match indices.get(&token.sym) {
            Some(&fold) => Token { kind: Kind::Parameter, fold, ..token },
            None => token,
        });
        let is_sound = indices.values().all(|&index| (index as usize) < indices.len());
        is_sound.then(|| Self {
            form: Form::Function { parameters: indices.len(), variadic },
            body: body.collect(),
        })
    }
}
