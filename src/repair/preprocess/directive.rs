//! Lines that start with `#`.

use std::rc::Rc;

use super::expand::Macro;
use super::{Kind, Lexer, Limit, Preprocessor, Stop, Sym, Token, Why};

/// An open `#if`.
pub struct Group {
    pub at: u32,
    live: bool,
    /// No later branch can be live.
    finished: bool,
    /// Which branch is live rests on a guess, here or in an enclosing group.
    guessed: bool,
    /// One of its own conditions is a guess.
    is_guess: bool,
    /// One of its branches stops in the middle of a declaration or statement.
    leads_on: bool,
    /// The macro whose absence opened the group, if that is all that was guessed.
    guard: Option<Sym>,
}

#[derive(Clone, Copy)]
enum Test {
    Expression,
    Defined(bool),
    Always,
}

impl Preprocessor<'_> {
    pub(super) fn is_live(&self) -> bool {
        self.groups.last().is_none_or(|group| group.live)
    }

    pub(super) fn directive(&mut self, at: u32) -> Result<(), Stop> {
        let mut line = Vec::with_capacity(8);
        loop {
            let token = self.lexer.next(self.symbols);
            if matches!(token.kind, Kind::Newline | Kind::End) {
                break;
            }
            line.push(token);
        }
        self.at_line_start = true;
        let Some((keyword, operands)) = line.split_first() else { return Ok(()) };
        match self.symbols.text(keyword.sym) {
            b"if" => self.open_group(at, Test::Expression, operands),
            b"ifdef" => self.open_group(at, Test::Defined(true), operands),
            b"ifndef" => self.open_group(at, Test::Defined(false), operands),
            b"elif" => self.branch(at, Test::Expression, operands),
            b"elifdef" => self.branch(at, Test::Defined(true), operands),
            b"elifndef" => self.branch(at, Test::Defined(false), operands),
            b"else" => self.branch(at, Test::Always, operands),
            b"endif" => self.close_group(at),
            b"define" => self.set_macro(at, operands, true),
            b"undef" => self.set_macro(at, operands, false),
            _ if !self.is_live() => Ok(()),
            b"include" => self.include(at, operands),
            b"pragma" => self.pragma(at, operands),
            b"line" => {
                let (line_macro, _) = self.symbols.intern(b"__LINE__");
                self.name(line_macro).guessed = true;
                Ok(())
            }
            // `#error` and the like are the driver's to report.
            _ => Ok(()),
        }
    }

    fn open_group(&mut self, at: u32, test: Test, operands: &[Token]) -> Result<(), Stop> {
        let guessed = self.groups.last().is_some_and(|outer| outer.guessed);
        let guard = operands.last().filter(|_| matches!(test, Test::Defined(false)) && !guessed);
        let guard = guard.map(|name| name.sym);
        let finished = !self.is_live();
        self.groups.push(Group {
            at,
            live: false,
            finished,
            guessed,
            is_guess: false,
            leads_on: false,
            guard,
        });
        self.leads_on = false;
        self.branch(at, test, operands)
    }

    /// The end of a guess is marked too: a declaration may start in one of its branches and go on after it.
    fn close_group(&mut self, at: u32) -> Result<(), Stop> {
        let group = self.groups.pop().ok_or(Why::NotUnderstood.at(at))?;
        self.leads_on |= group.leads_on;
        if group.is_guess {
            self.stream.mark_guess(self.leads_on);
        }
        Ok(())
    }

    fn branch(&mut self, at: u32, test: Test, operands: &[Token]) -> Result<(), Stop> {
        let mut group = self.groups.pop().ok_or(Why::NotUnderstood.at(at))?;
        group.leads_on |= std::mem::take(&mut self.leads_on);
        self.guessing = false;
        group.live = !group.finished
            && match (test, operands.first()) {
                (Test::Always, _) => true,
                (_, None) => return Err(Why::NotUnderstood.at(at)),
                (Test::Defined(wanted), Some(name)) => self.ask(name.sym) == wanted,
                (Test::Expression, _) => self.evaluate(at, operands)?,
            };
        group.finished |= group.live;
        if self.guessing {
            (group.guessed, group.is_guess) = (true, true);
            self.stream.mark_guess(false);
        }
        self.groups.push(group);
        Ok(())
    }

    fn set_macro(&mut self, at: u32, operands: &[Token], define: bool) -> Result<(), Stop> {
        let live = self.is_live();
        let Some((name, rest)) = operands.split_first().filter(|(name, _)| name.is_word()) else {
            return if live { Err(Why::NotUnderstood.at(at)) } else { Ok(()) };
        };
        // After `#ifndef X`, `#define X` shows that X belongs to the source, however it is spelled.
        let may_be_own = live && !self.name(name.sym).guessed;
        if let Some(group) =
            self.groups.last_mut().filter(|group| may_be_own && group.guard == Some(name.sym))
        {
            (group.guessed, group.is_guess) = (false, false);
            let spelling = self.symbols.text(name.sym);
            self.stream.driver_macros.pop_if(|asked| asked.name.as_bytes() == spelling);
        }
        let guessed = self.groups.last().is_some_and(|group| group.guessed);
        let definition =
            (live && define).then(|| Macro::parse(rest, self.symbols).ok_or(Why::NotUnderstood.at(at)));
        let entry = self.name(name.sym);
        entry.guessed |= guessed;
        if live {
            entry.definition = definition.transpose()?.map(Rc::new);
            entry.settled = true;
        }
        Ok(())
    }

    fn include(&mut self, at: u32, operands: &[Token]) -> Result<(), Stop> {
        let is_computed = operands.first().is_some_and(|token| token.is_word());
        let operands = if is_computed { &self.expand_all(operands, false)? } else { operands };
        let spelled = self.spell(operands);
        let ([b'"', name @ .., b'"'] | [b'<', name @ .., b'>']) = &spelled[..] else {
            return Err(Why::NotUnderstood.at(at));
        };
        let name = String::from_utf8_lossy(name);
        self.spend(self.files.0.len() + name.len())?;
        let Some(index) = self.files.find_header(&name, self.files.index_of(at)) else {
            self.stream.unseen_include.get_or_insert_with(|| name.into_owned());
            return Ok(());
        };
        if !self.included_once.contains(&index) {
            let file = &self.files.0[index];
            Limit::Nesting.check(self.includers.len() + 1)?;
            self.spend(file.text.len() / 4)?;
            self.includers.push(std::mem::replace(&mut self.lexer, Lexer::new(&file.text, file.start)));
        }
        Ok(())
    }

    fn pragma(&mut self, at: u32, operands: &[Token]) -> Result<(), Stop> {
        let mut words = operands.iter().map(|word| self.symbols.text(word.sym));
        match words.next() {
            Some(b"once") => self.included_once.push(self.files.index_of(at)),
            Some(b"push_macro" | b"pop_macro") => return Err(Why::NotUnderstood.at(at)),
            // `#pragma clang attribute` can make overloads of what look like two declarations of one function.
            Some(b"clang") if words.any(|word| word == b"overloadable") => {
                return Err(Why::NotUnderstood.at(at));
            }
            _ => {
                let literal = self.stringize(operands)?;
                self.stream.pragmas.push((self.stream.tokens.len() as u32, literal.sym));
            }
        }
        Ok(())
    }
}
