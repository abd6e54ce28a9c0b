//! The expressions of `#if`.

use super::state::Preprocessor;
use crate::repair::files::SOURCE;
use crate::repair::outcome::{Limit, Stop, Why};
use crate::repair::token::{Kind, Symbols, Token};

impl Preprocessor<'_, '_> {
    pub(super) fn word_in_condition(&mut self, word: Token, output: &mut Vec<Token>) -> Result<(), Stop> {
        if self.symbols.text(word.sym) != b"defined" {
            self.is_defined(word.sym);
            if !self.expand(word)? {
                output.push(self.name(word.sym).believed.unwrap_or(word));
            }
            return Ok(());
        }
        let mut operand = self.read_pending();
        let mut is_closed = true;
        if operand.is_some_and(|open| open.is(b'(')) {
            operand = self.read_pending().filter(|name| name.is_word());
            is_closed = operand.is_some() && self.read_pending().is_some_and(|close| close.is(b')'));
        }
        let name = operand
            .filter(|name| name.is_word() && is_closed)
            .ok_or(Why::NotUnderstood.at(self.last_taken))?;
        let defined = self.is_defined(name.sym);
        output.push(self.number(defined.into()));
        Ok(())
    }

    pub(super) fn evaluate(&mut self, at: u32, operands: &[Token]) -> Result<bool, Stop> {
        let interrupted = std::mem::replace(&mut self.last_taken, at);
        let tokens = self.expand_all(operands, true)?;
        self.last_taken = interrupted;
        self.hash_tokens(&tokens);
        // A header is written out in the source, where its neighbours are no longer beside it.
        let looks_for_file =
            tokens.iter().any(|token| self.symbols.text(token.sym).starts_with(b"__has_include"));
        if looks_for_file
            && self.files.index_of(at) != SOURCE
            && tokens.iter().any(|token| token.kind == Kind::String)
        {
            return Err(Why::NotUnderstood.at(at));
        }
        let mut evaluator =
            Evaluator { rest: &tokens, symbols: self.symbols, malformed: Why::NotUnderstood.at(at) };
        match evaluator.expression(0, 0) {
            Ok(value) if evaluator.rest.is_empty() => Ok(value.bits != 0),
            Err(stop) if stop.why != Why::NotUnderstood => Err(stop),
            // The driver's own macros may make sense of it, and its guard will tell.
            _ => {
                self.question.depends_on_driver = true;
                Ok(false)
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: i64,
    unsigned: bool,
}

impl From<bool> for Integer {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

struct Evaluator<'a> {
    rest: &'a [Token],
    symbols: &'a Symbols,
    malformed: Stop,
}

impl Evaluator<'_> {
    fn take(&mut self) -> Result<Token, Stop> {
        self.rest.split_off_first().copied().ok_or(self.malformed)
    }

    fn expect(&mut self, punctuator: u8) -> Result<(), Stop> {
        if self.take()?.is(punctuator) { Ok(()) } else { Err(self.malformed) }
    }

    /// Takes operators that bind at least as tightly as `floor`.
    fn expression(&mut self, floor: u8, depth: usize) -> Result<Integer, Stop> {
        let mut left = self.operand(depth + 1)?;
        while let Some(operator) = self.rest.first().map(|token| self.symbols.text(token.sym)) {
            let Some(level) = precedence(operator).filter(|&level| level >= floor) else { break };
            self.take()?;
            left = if operator == b"?" {
                let then = self.expression(0, depth + 1)?;
                self.expect(b':')?;
                let otherwise = self.expression(0, depth + 1)?;
                let bits = if left.bits != 0 { then.bits } else { otherwise.bits };
                Integer { bits, unsigned: then.unsigned || otherwise.unsigned }
            } else {
                apply(operator, left, self.expression(level + 1, depth + 1)?)
            };
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Integer, Stop> {
        Limit::Nesting.check(depth)?;
        let token = self.take()?;
        let text = self.symbols.text(token.sym);
        match token.kind {
            Kind::Punct(b'(') => {
                let value = self.expression(0, depth)?;
                self.expect(b')').map(|()| value)
            }
            Kind::Punct(sign @ (b'+' | b'-' | b'~' | b'!')) => {
                self.operand(depth + 1).map(|value| match sign {
                    b'+' => value,
                    b'-' => Integer { bits: value.bits.wrapping_neg(), ..value },
                    b'~' => Integer { bits: !value.bits, ..value },
                    _ => (value.bits == 0).into(),
                })
            }
            Kind::Number => integer(text).ok_or(self.malformed),
            Kind::Character => match *text {
                [_, byte, _] => Ok(Integer { bits: byte.into(), unsigned: false }),
                _ => Err(self.malformed),
            },
            Kind::Word(_) => {
                // `__has_builtin(...)` and its like are believed to be false.
                if text.starts_with(b"__") && self.rest.first().is_some_and(|open| open.is(b'(')) {
                    while !self.take()?.is(b')') {}
                }
                Ok((text == b"true").into())
            }
            _ => Err(self.malformed),
        }
    }
}

fn precedence(operator: &[u8]) -> Option<u8> {
    Some(match operator {
        b"?" => 0,
        b"||" => 1,
        b"&&" => 2,
        b"|" => 3,
        b"^" => 4,
        b"&" => 5,
        b"==" | b"!=" => 6,
        b"<" | b">" | b"<=" | b">=" => 7,
        b"<<" | b">>" => 8,
        b"+" | b"-" => 9,
        b"*" | b"/" | b"%" => 10,
        _ => return None,
    })
}

/// Division by zero gives 0: it is either in an operand that is not evaluated, or the driver's to report.
fn apply(operator: &[u8], left: Integer, right: Integer) -> Integer {
    let is_shift = matches!(operator, b"<<" | b">>");
    let unsigned = left.unsigned || right.unsigned && !is_shift;
    let widen = |bits: i64| if unsigned { i128::from(bits as u64) } else { i128::from(bits) };
    let (a, b) = (widen(left.bits), widen(right.bits));
    let bits = match operator {
        b"||" => return (a != 0 || b != 0).into(),
        b"&&" => return (a != 0 && b != 0).into(),
        b"==" => return (a == b).into(),
        b"!=" => return (a != b).into(),
        b"<" => return (a < b).into(),
        b">" => return (a > b).into(),
        b"<=" => return (a <= b).into(),
        b">=" => return (a >= b).into(),
        b"|" => a | b,
        b"^" => a ^ b,
        b"&" => a & b,
        b"<<" => a << (b & 63),
        b">>" => a >> (b & 63),
        b"+" => a + b,
        b"-" => a - b,
        b"*" => a.wrapping_mul(b),
        b"/" => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    Integer { bits: bits as i64, unsigned }
}

fn integer(text: &[u8]) -> Option<Integer> {
    let (digits, suffix) = text.split_at(text.iter().rposition(|byte| !b"uUlL".contains(byte))? + 1);
    let (radix, digits) = match digits {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let bits = u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()? as i64;
    Some(Integer { bits, unsigned: bits < 0 || suffix.iter().any(|byte| byte.eq_ignore_ascii_case(&b'u')) })
}

/// The value of an integer literal.
pub fn literal_value(text: &[u8]) -> Option<i64> {
    integer(text).map(|integer| integer.bits)
}
