//! Lines that start with `#`.

use std::ops::Range;
use std::rc::Rc;

use super::branch::Test;
use super::condition::literal_value;
use super::definition::Macro;
use super::state::Preprocessor;
use super::stream::{Directive, Role};
use crate::repair::files::SOURCE;
use crate::repair::lexer::Lexer;
use crate::repair::outcome::{Limit, Stop, Why};
use crate::repair::token::{Kind, Token};

impl Preprocessor<'_, '_> {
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
        self.directives_read += 1;
        let text = at..self.lexer.position();
        let Some((keyword, operands)) = line.split_first() else { return Ok(()) };
        let role = match self.symbols.text(keyword.sym) {
            b"if" => self.open_group(at, Test::Expression, operands)?,
            b"ifdef" => self.open_group(at, Test::Defined(true), operands)?,
            b"ifndef" => self.open_group(at, Test::Defined(false), operands)?,
            b"elif" => self.branch(at, Test::Expression, operands)?,
            b"elifdef" => self.branch(at, Test::Defined(true), operands)?,
            b"elifndef" => self.branch(at, Test::Defined(false), operands)?,
            b"else" => self.branch(at, Test::Always, operands)?,
            b"endif" => self.close_group(at)?,
            b"define" | b"undef" | b"include" if !self.is_live() => Role::Macros,
            _ if !self.is_live() => return Ok(()),
            b"define" => self.set_macro(at, operands, true)?,
            b"undef" => self.set_macro(at, operands, false)?,
            b"include" => self.include(at, operands)?,
            b"include_next" | b"import" | b"embed" => return Err(Why::NotUnderstood.at(at)),
            b"pragma" if operands.first().is_some_and(|word| self.symbols.text(word.sym) == b"once") => {
                self.included_once.insert(self.files.index_of(at));
                Role::Spent
            }
            b"pragma" => return self.pragma(text, operands),
            b"line" => return self.set_line(text, operands),
            _ if keyword.kind == Kind::Number => return self.set_line(text, &line),
            // `#error` and the like are the driver's to report.
            _ => return Ok(()),
        };
        if self.files.is_editable(at) {
            self.stream.directives.push(Directive { text, role });
        }
        Ok(())
    }

    fn set_macro(&mut self, at: u32, operands: &[Token], define: bool) -> Result<Role, Stop> {
        let malformed = Why::NotUnderstood.at(at);
        let (name, rest) = operands.split_first().filter(|(name, _)| name.is_word()).ok_or(malformed)?;
        let definition = define.then(|| Macro::parse(rest, self.symbols).ok_or(malformed)).transpose()?;
        let entry = self.name(name.sym);
        (entry.definition, entry.believed, entry.settled) = (definition.map(Rc::new), None, true);
        Ok(Role::Macros)
    }

    fn set_line(&mut self, text: Range<u32>, operands: &[Token]) -> Result<(), Stop> {
        let operands = self.expand_all(operands, false)?;
        // The number is decimal even if it starts with 0.
        let digits = operands.first().map_or(&[][..], |number| self.symbols.text(number.sym));
        let digits = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
        let number = if digits.is_empty() { Some(0) } else { literal_value(digits) };
        let number =
            number.and_then(|number| number.try_into().ok()).ok_or(Why::NotUnderstood.at(text.start))?;
        self.files.mark_line(text.end, number);
        Ok(())
    }

    fn include(&mut self, at: u32, operands: &[Token]) -> Result<Role, Stop> {
        let is_computed = operands.first().is_some_and(|token| token.is_word());
        let operands = if is_computed { &self.expand_all(operands, false)? } else { operands };
        let spelled = self.spell(operands);
        let (name, beside) = match &spelled[..] {
            [b'"', name @ .., b'"'] => (name, Some(self.files.index_of(at))),
            [b'<', name @ .., b'>'] => (name, None),
            _ => return Err(Why::NotUnderstood.at(at)),
        };
        let name = String::from_utf8_lossy(name);
        self.spend(self.files.list.len() + name.len())?;
        let Some(index) = self.files.include(&name, beside)?.filter(|&index| index > SOURCE) else {
            self.stream.unseen_include.get_or_insert_with(|| name.into_owned());
            return Ok(Role::Macros);
        };
        if self.included_once.contains(&index) {
            return Ok(Role::Spent);
        }
        Limit::Nesting.check(self.includers.len() + 1)?;
        self.spend(self.files.list[index].text.len() / 4)?;
        let file = &self.files.list[index];
        file.refuse_trigraphs()?;
        self.includers.push(std::mem::replace(&mut self.lexer, Lexer::new(file.text, file.start)));
        Ok(Role::Include(index))
    }

    fn pragma(&mut self, text: Range<u32>, operands: &[Token]) -> Result<(), Stop> {
        let at = text.start;
        let mut words = operands.iter().map(|word| self.symbols.text(word.sym));
        match words.next() {
            Some(b"push_macro" | b"pop_macro") => return Err(Why::NotUnderstood.at(at)),
            // `#pragma clang attribute` can make overloads of what look like two declarations of one function.
            Some(b"clang") if words.any(|word| word == b"overloadable") => {
                return Err(Why::NotUnderstood.at(at));
            }
            _ => {
                let literal = self.stringize(operands)?;
                self.stream.pragmas.push((self.stream.tokens.len() as u32, literal.sym));
                self.stream.pragma_texts.push(text);
            }
        }
        Ok(())
    }
}
