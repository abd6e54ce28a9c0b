//! The expansion of macros (C99 6.10.3).

use std::rc::Rc;

use super::definition::{Form, Macro};
use super::state::Preprocessor;
use super::stream::Fold;
use crate::repair::files::NOWHERE;
use crate::repair::lexer::Lexer;
use crate::repair::outcome::{Limit, Stop, Why};
use crate::repair::token::{Kind, Sym, Token};

/// Object-like macros nested deeper than this are not told apart from the one around them.
const MAX_FOLD_DEPTH: u8 = 8;

#[derive(Default)]
struct Argument {
    written: Vec<Token>,
    expanded: Option<Vec<Token>>,
}

impl Preprocessor<'_, '_> {
    pub(super) fn define_builtins(&mut self) {
        for (name, form) in [("__LINE__", Form::Line), ("__COUNTER__", Form::Counter)] {
            let (sym, _) = self.symbols.intern(name.as_bytes());
            let name = self.name(sym);
            (name.definition, name.settled) = (Some(Rc::new(Macro { form, body: Vec::new() })), true);
        }
    }

    pub(super) fn read_pending(&mut self) -> Option<Token> {
        loop {
            let mut token = self.pending.pop()?;
            match self.names.get_mut(token.sym.index()) {
                Some(name) if token.kind == Kind::Resume => name.expanding = false,
                name => {
                    token.flags |= if name.is_some_and(|name| name.expanding) { Token::PAINTED } else { 0 };
                    return Some(token);
                }
            }
        }
    }

    /// Expands a macro argument or the operands of a directive, apart from the text around them.
    pub(super) fn expand_all(&mut self, tokens: &[Token], is_condition: bool) -> Result<Vec<Token>, Stop> {
        self.depth += 1;
        Limit::Nesting.check(self.depth)?;
        self.pending.push(Token::marker(Kind::End, NOWHERE));
        self.pending.extend(tokens.iter().rev());
        let mut output = Vec::with_capacity(tokens.len());
        while let Some(token) = self.read_pending().filter(|token| token.kind != Kind::End) {
            if is_condition && token.is_word() {
                self.word_in_condition(token, &mut output)?;
            } else if !self.expand(token)? {
                output.push(token);
            }
        }
        self.depth -= 1;
        Ok(output)
    }

    /// If `name` starts a macro use, takes the rest of the use and queues its replacement for rescanning.
    pub(super) fn expand(&mut self, name: Token) -> Result<bool, Stop> {
        let entry = self.names.get(name.sym.index()).filter(|_| !name.has(Token::PAINTED));
        let Some(definition) = entry.and_then(|entry| entry.definition.clone()) else { return Ok(false) };
        let mut replacement = match definition.form {
            Form::Object => {
                let fold = self.new_fold(name);
                self.substitute(&definition, &mut [], fold)?
            }
            Form::Function { .. } if !self.take_open_parenthesis()? => return Ok(false),
            Form::Function { parameters, variadic } => {
                let (mut arguments, close) = self.arguments(parameters, variadic)?;
                self.substitute(
                    &definition,
                    &mut arguments,
                    if close.fold == name.fold { name.fold } else { 0 },
                )?
            }
            Form::Line => {
                self.question.uses_line = true;
                vec![self.number(self.files.line(self.last_taken))]
            }
            Form::Counter => {
                self.stream.counter += 1;
                vec![self.number(self.stream.counter - 1)]
            }
        };
        self.queue(name, &mut replacement).map(|()| true)
    }

    fn queue(&mut self, name: Token, replacement: &mut [Token]) -> Result<(), Stop> {
        self.spend(replacement.len() + 1)?;
        inherit_space(replacement, name);
        self.name(name.sym).expanding = true;
        self.pending.push(Token { kind: Kind::Resume, ..name });
        self.pending.extend(replacement.iter().rev());
        Ok(())
    }

    fn new_fold(&mut self, name: Token) -> u32 {
        let depth = self.stream.folds[name.fold as usize].depth + 1;
        if depth > MAX_FOLD_DEPTH {
            return name.fold;
        }
        self.stream.folds.push(Fold { name: name.sym, parent: name.fold, depth });
        self.stream.folds.len() as u32 - 1
    }

    fn take_open_parenthesis(&mut self) -> Result<bool, Stop> {
        if let Some(token) = self.read_pending() {
            self.pending.extend(Some(token).filter(|token| !token.is(b'(')));
            return Ok(token.is(b'('));
        }
        // A directive between the name and the parenthesis keeps them apart.
        let directives = self.directives_read;
        let token = self.read_file()?;
        self.lookahead = Some(token).filter(|token| !token.is(b'(') || self.directives_read != directives);
        Ok(self.lookahead.is_none())
    }

    /// Also gives the closing parenthesis.
    fn arguments(&mut self, parameters: usize, variadic: bool) -> Result<(Vec<Argument>, Token), Stop> {
        let malformed = Why::NotUnderstood.at(self.last_taken);
        let (mut arguments, mut written, mut depth) = (Vec::with_capacity(parameters), Vec::new(), 0usize);
        self.spend(parameters)?;
        let close = loop {
            let token = match self.read_pending() {
                Some(token) => token,
                None => self.read_file().inspect(|token| self.last_taken = token.at)?,
            };
            self.spend(1)?;
            match token.kind {
                Kind::End => return Err(malformed),
                Kind::Punct(b')') if depth == 0 => break token,
                Kind::Punct(b',') if depth == 0 && !(variadic && arguments.len() + 1 == parameters) => {
                    arguments.push(Argument { written: std::mem::take(&mut written), expanded: None });
                    continue;
                }
                Kind::Punct(b'(') => depth += 1,
                Kind::Punct(b')') => depth -= 1,
                _ => {}
            }
            written.push(token);
        };
        if parameters > 0 || !written.is_empty() {
            arguments.push(Argument { written, expanded: None });
        }
        if variadic && arguments.len() + 1 == parameters {
            arguments.push(Argument::default());
        }
        if arguments.len() == parameters { Ok((arguments, close)) } else { Err(malformed) }
    }

    fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &mut [Argument],
        fold: u32,
    ) -> Result<Vec<Token>, Stop> {
        let body = &definition.body[..];
        let kind_at = |index: usize| body.get(index).map(|token| token.kind);
        self.spend(body.len())?;
        let mut output = Vec::with_capacity(body.len());
        // Where the left operand of a following `##` starts. If nothing is there, it is a placemarker.
        let mut operand = 0;
        let mut index = 0;
        while index < body.len() {
            let pastes = body[index].kind == Kind::Paste && index + 1 < body.len();
            index += usize::from(pastes);
            let (token, start) = (body[index], output.len());
            index += 1;
            if token.is(b'#') && kind_at(index) == Some(Kind::Parameter) {
                output.push(self.stringize(&arguments[body[index].fold as usize].written)?);
                index += 1;
            } else if token.kind == Kind::Parameter {
                let as_written = pastes || kind_at(index) == Some(Kind::Paste);
                self.append_argument(&mut arguments[token.fold as usize], as_written, &mut output)?;
            } else {
                output.push(Token { fold, ..token });
            }
            inherit_space(&mut output[start..], token);
            if !pastes {
                operand = start;
            } else if operand < start {
                self.paste(&mut output, start, fold)?;
            }
        }
        Ok(output)
    }

    fn append_argument(
        &mut self,
        argument: &mut Argument,
        as_written: bool,
        output: &mut Vec<Token>,
    ) -> Result<(), Stop> {
        if !as_written
            && argument.expanded.is_none()
            && argument.written.iter().any(|token| self.is_macro(token.sym))
        {
            argument.expanded = Some(self.expand_all(&argument.written, false)?);
        }
        let tokens = argument.expanded.as_ref().filter(|_| !as_written).unwrap_or(&argument.written);
        let flag = if as_written { 0 } else { Token::PRESCANNED };
        output.extend(tokens.iter().map(|&token| Token { flags: token.flags | flag, ..token }));
        self.spend(tokens.len())
    }

    /// Joins the token before `seam` with the one at it, if there is one.
    fn paste(&mut self, output: &mut Vec<Token>, seam: usize, fold: u32) -> Result<(), Stop> {
        let left = output[seam - 1];
        if left.is(b',') {
            // GNU's `, ## __VA_ARGS__`: the comma goes if there are no arguments.
            output.truncate(output.len() - usize::from(output.len() == seam));
        } else if let Some(&right) = output.get(seam) {
            let text = [self.symbols.text(left.sym), self.symbols.text(right.sym)].concat();
            self.spend(text.len())?;
            let mut lexer = Lexer::new(&text, 0);
            let joined = lexer.next(self.symbols);
            if lexer.position() as usize != text.len() || joined.kind == Kind::End {
                return Err(Why::NotUnderstood.at(self.last_taken));
            }
            self.note_ingredients(joined.sym, &[left, right]);
            output[seam - 1] = Token { at: NOWHERE, fold, flags: left.flags & Token::AFTER_SPACE, ..joined };
            output.remove(seam);
        }
        Ok(())
    }

    pub(super) fn stringize(&mut self, tokens: &[Token]) -> Result<Token, Stop> {
        self.spend(tokens.iter().map(|token| self.symbols.text(token.sym).len()).sum())?;
        let mut literal = vec![b'"'];
        for byte in self.spell(tokens) {
            literal.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            literal.push(byte);
        }
        literal.push(b'"');
        let literal = made(self.symbols.intern(&literal));
        self.note_ingredients(literal.sym, tokens);
        Ok(literal)
    }

    fn note_ingredients(&mut self, product: Sym, tokens: &[Token]) {
        for token in tokens {
            let is_open = token.is_word() && token.has(Token::PRESCANNED) && !self.name(token.sym).settled;
            if is_open || token.at == NOWHERE && self.stream.ingredients.contains_key(&token.sym) {
                let known = self.stream.ingredients.entry(product).or_default();
                known.extend(Some(token.sym).filter(|sym| known.last() != Some(sym)));
            }
        }
    }

    pub(super) fn number(&mut self, value: u32) -> Token {
        made(self.symbols.intern(value.to_string().as_bytes()))
    }
}

fn made((sym, kind): (Sym, Kind)) -> Token {
    Token { sym, ..Token::marker(kind, NOWHERE) }
}

fn inherit_space(replacement: &mut [Token], replaced: Token) {
    if let Some(first) = replacement.first_mut() {
        first.flags = first.flags & !Token::AFTER_SPACE | replaced.flags & Token::AFTER_SPACE;
    }
}
