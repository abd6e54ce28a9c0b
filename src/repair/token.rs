//! Tokens, and the table that gives each distinct spelling a number and a meaning.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

static ASCII_WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < table.len() {
        table[index] = matches!(index as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$');
        index += 1;
    }
    table
};

pub fn is_ascii_word_byte(byte: u8) -> bool {
    ASCII_WORD_BYTES[usize::from(byte)]
}

pub fn is_word_byte(byte: u8) -> bool {
    is_ascii_word_byte(byte) || !byte.is_ascii()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl Space {
    pub const ALL: [Self; 5] = [Self::Private, Self::Global, Self::Constant, Self::Local, Self::Generic];

    pub fn keyword(self) -> &'static str {
        ["__private", "__global", "__constant", "__local", "__generic"][self as usize]
    }

    pub fn short_keyword(self) -> &'static str {
        &self.keyword()[2..]
    }
}

/// An interned spelling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sym(pub u32);

impl Sym {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word(Word),
    Number,
    Character,
    String,
    /// A one-byte punctuator.
    Punct(u8),
    Arrow,
    /// `++` or `--`.
    Step,
    /// `+=` and its like.
    Update,
    /// `==`, `!=`, `<=` or `>=`.
    Compare,
    /// `&&`, `||`, `<<` or `>>`.
    Binary,
    Ellipsis,
    Paste,
    Newline,
    End,
    /// In a macro's body: the parameter whose index is in `fold`.
    Parameter,
    /// Follows a macro's replacement: the macro in `sym` may be expanded again.
    Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Name,
    /// `uint`, `float4`, `sampler_t` and so on. They are typedefs, so programs may declare them again.
    BuiltinType,
    Space(Space),
    Const,
    /// A qualifier or specifier with no bearing on address spaces.
    Qualifier,
    Typedef,
    Static,
    Extern,
    Kernel,
    Scalar,
    Struct,
    Union,
    Enum,
    Attribute,
    Pragma,
    Typeof,
    AutoType,
    Sizeof,
    If,
    Else,
    For,
    While,
    Switch,
    Do,
    Case,
    Default,
    Return,
    Goto,
    /// `break` or `continue`.
    Jump,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub sym: Sym,
    /// Where it is written, which for a macro's token is in the definition or the argument.
    pub at: u32,
    /// The innermost expansion of an object-like macro that made it, or 0.
    pub fold: u32,
    pub kind: Kind,
    pub flags: u8,
}

impl Token {
    pub const AFTER_SPACE: u8 = 1;
    /// It was met inside its own macro, and is never expanded.
    pub const PAINTED: u8 = 2;
    /// It has been in a macro's argument, where a macro of its name would have been expanded.
    pub const PRESCANNED: u8 = 4;

    pub fn marker(kind: Kind, at: u32) -> Self {
        Self { sym: Sym(0), at, fold: 0, kind, flags: 0 }
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn is(self, punctuator: u8) -> bool {
        matches!(self.kind, Kind::Punct(byte) if byte == punctuator)
    }

    pub fn is_word(self) -> bool {
        matches!(self.kind, Kind::Word(_))
    }

    pub fn is_name(self) -> bool {
        matches!(self.kind, Kind::Word(Word::Name | Word::BuiltinType))
    }
}

#[derive(Clone)]
pub struct Symbols {
    numbers: FxHashMap<Rc<[u8]>, (Sym, Kind)>,
    spellings: Vec<Rc<[u8]>>,
    /// Half of all tokens are one byte long, and need no hashing.
    one_byte: [Option<(Sym, Kind)>; 256],
    invented: FxHashSet<Sym>,
}

impl Default for Symbols {
    fn default() -> Self {
        let numbers = FxHashMap::with_capacity_and_hasher(256, Default::default());
        Self {
            numbers,
            spellings: vec![Rc::default()],
            one_byte: [None; 256],
            invented: FxHashSet::default(),
        }
    }
}

impl Symbols {
    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> (Sym, Kind) {
        let known = match text {
            [byte] => self.one_byte[usize::from(*byte)],
            _ => self.numbers.get(text).copied(),
        };
        known.unwrap_or_else(|| self.add(text))
    }

    fn add(&mut self, text: &[u8]) -> (Sym, Kind) {
        let entry = (Sym(self.spellings.len() as u32), classify(text));
        let spelling = Rc::<[u8]>::from(text);
        match text {
            [byte] => self.one_byte[usize::from(*byte)] = Some(entry),
            _ => drop(self.numbers.insert(spelling.clone(), entry)),
        }
        self.spellings.push(spelling);
        entry
    }

    pub fn find(&self, text: &[u8]) -> Option<Sym> {
        let known = if let [byte] = text {
            self.one_byte[usize::from(*byte)]
        } else {
            self.numbers.get(text).copied()
        };
        known.map(|(sym, _)| sym)
    }

    /// A new identifier, unless that spelling occurs already. The guards check that it is none of the driver's macros.
    pub fn invent(&mut self, text: &[u8]) -> Option<Sym> {
        let sym = self.find(text).is_none().then(|| self.add(text).0)?;
        self.invented.insert(sym);
        Some(sym)
    }

    pub fn is_word(&self, sym: Sym) -> bool {
        matches!(classify(self.text(sym)), Kind::Word(_))
    }

    pub fn is_invented(&self, sym: Sym) -> bool {
        self.invented.contains(&sym)
    }

    pub fn text(&self, sym: Sym) -> &[u8] {
        &self.spellings[sym.index()]
    }

    /// `prefixes` has spaces between them.
    pub fn starts_with_any(&self, sym: Sym, prefixes: &str) -> bool {
        let text = self.text(sym);
        prefixes
            .as_bytes()
            .split(|&byte| byte == b' ')
            .any(|prefix| prefix.first() == text.first() && text.starts_with(prefix))
    }

    pub fn display(&self, sym: Sym) -> String {
        String::from_utf8_lossy(self.text(sym)).into_owned()
    }

    pub fn count(&self) -> usize {
        self.spellings.len()
    }
}

fn classify(text: &[u8]) -> Kind {
    match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Kind::Number,
        [b'"', ..] => Kind::String,
        [b'\'', ..] => Kind::Character,
        [first, ..] if is_word_byte(*first) => {
            Kind::Word(str::from_utf8(text).map_or(Word::Name, classify_word))
        }
        [byte] => Kind::Punct(*byte),
        b"->" => Kind::Arrow,
        b"++" | b"--" => Kind::Step,
        b"==" | b"!=" | b"<=" | b">=" => Kind::Compare,
        b"..." => Kind::Ellipsis,
        b"##" => Kind::Paste,
        [.., b'='] => Kind::Update,
        _ => Kind::Binary,
    }
}

fn classify_word(text: &str) -> Word {
    let short = text.strip_prefix("__").unwrap_or(text);
    if let Some(space) = Space::ALL.into_iter().find(|space| space.short_keyword() == short) {
        return Word::Space(space);
    }
    match short {
        "kernel" => return Word::Kernel,
        "const" => return Word::Const,
        "volatile" | "restrict" | "inline" | "read_only" | "write_only" | "read_write" => {
            return Word::Qualifier;
        }
        _ => {}
    }
    match text {
        "__restrict__" | "__inline__" | "__volatile__" | "__extension__" | "register" | "auto" => {
            Word::Qualifier
        }
        "typedef" => Word::Typedef,
        "static" => Word::Static,
        "extern" => Word::Extern,
        "void" | "bool" | "_Bool" | "char" | "short" | "int" | "long" | "half" | "float" | "double"
        | "signed" | "unsigned" => Word::Scalar,
        "struct" => Word::Struct,
        "union" => Word::Union,
        "enum" => Word::Enum,
        "__attribute__" | "__attribute" | "_Alignas" => Word::Attribute,
        "_Pragma" | "_Static_assert" | "__asm__" | "__asm" | "asm" => Word::Pragma,
        "__typeof__" | "__typeof" => Word::Typeof,
        "__auto_type" => Word::AutoType,
        "sizeof" | "vec_step" | "_Alignof" | "__alignof__" | "__alignof" => Word::Sizeof,
        "if" => Word::If,
        "else" => Word::Else,
        "for" => Word::For,
        "while" => Word::While,
        "switch" => Word::Switch,
        "do" => Word::Do,
        "case" => Word::Case,
        "default" => Word::Default,
        "return" => Word::Return,
        "goto" => Word::Goto,
        "break" | "continue" => Word::Jump,
        _ if is_builtin_type(text) => Word::BuiltinType,
        _ => Word::Name,
    }
}

fn is_builtin_type(text: &str) -> bool {
    let element = text.strip_prefix("atomic_").unwrap_or(text);
    let element =
        ["16", "2", "3", "4", "8"].iter().find_map(|width| element.strip_suffix(width)).unwrap_or(element);
    matches!(element.strip_prefix('u').unwrap_or(element), "char" | "short" | "int" | "long" | "intptr_t")
        || matches!(element, "half" | "float" | "double" | "size_t" | "ptrdiff_t" | "sampler_t" | "event_t")
        || matches!(text, "cl_mem_fence_flags" | "memory_order" | "memory_scope" | "atomic_flag" | "queue_t")
        || matches!(text.as_bytes(), [b'i', b'm', b'a', b'g', b'e', b'1'..=b'3', b'd', .., b'_', b't'])
}
