// SPDX-License-Identifier: MIT OR Apache-2.0

//! From bytes to terms and names, by the grammar in chapter 20 of the ACPI specification.
//!
//! A call does not say how many arguments it has. So the definitions of all the tables are read
//! first, and the bodies of methods after that.

mod definitions;
mod terms;

use std::ops::Range;

use byteorder::{ByteOrder, LittleEndian};

use super::{
    namespace::{Namespace, ROOT},
    table::{Table, HEADER_LEN},
    term::{Name, NodeId, Path, Segment, Term},
};

const SMU_MAILBOXES: Range<u64> = 0x03B1_0000..0x03B1_1000;

/// A place where a table could not be read. The rest of the enclosing block is skipped.
#[derive(Clone, Copy)]
pub struct Fault {
    pub offset: usize,
    pub what: &'static str,
    /// Whether it lies in a method, and so hides no definition.
    pub is_in_method: bool,
}

type Parsed<T> = Result<T, Fault>;

/// A method whose body is yet to be parsed.
struct Deferred {
    table: usize,
    body: usize,
    range: Range<usize>,
}

/// Gives the namespace, and the faults of each table.
pub fn load(tables: &[&Table], ones: u64) -> (Namespace, Vec<Vec<Fault>>) {
    let mut parser = Parser {
        namespace: Namespace::new(ones),
        faults: vec![Vec::new(); tables.len()],
        ..Parser::default()
    };
    for (index, table) in tables.iter().enumerate() {
        (parser.table, parser.bytes) = (index, table.bytes);
        (parser.at, parser.end) = (HEADER_LEN, table.bytes.len());
        parser.definitions(ROOT);
    }
    while let Some(Deferred { table, body, range }) = parser.deferred.pop() {
        let method = parser.namespace.bodies[body].0;
        (parser.table, parser.bytes) = (table, tables[table].bytes);
        (parser.at, parser.end) = (range.start, range.end);
        (parser.scope, parser.method) = (method, Some(method));
        parser.namespace.bodies[body].1 = parser.block();
    }
    (parser.namespace, parser.faults)
}

#[derive(Default)]
struct Parser<'a> {
    namespace: Namespace,
    faults: Vec<Vec<Fault>>,
    deferred: Vec<Deferred>,
    table: usize,
    bytes: &'a [u8],
    at: usize,
    /// The end of the innermost block.
    end: usize,
    scope: NodeId,
    method: Option<NodeId>,
    guard: Option<usize>,
    nesting: usize,
}

/// Bytes, lengths and names.
impl<'a> Parser<'a> {
    fn fault(&self, what: &'static str) -> Fault {
        Fault {
            offset: self.at,
            what,
            is_in_method: self.method.is_some(),
        }
    }

    /// Notes a fault, and goes to the end of the innermost block.
    fn skip_block(&mut self, fault: Fault) -> Term {
        self.faults[self.table].push(fault);
        self.at = self.end;
        Term::Unreadable
    }

    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..self.end]
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn skip_if(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    fn take(&mut self, len: usize) -> Parsed<&'a [u8]> {
        let too_soon = self.fault("a block ends too soon");
        let bytes = self.rest().get(..len).ok_or(too_soon)?;
        self.at += len;
        Ok(bytes)
    }

    fn byte(&mut self) -> Parsed<u8> {
        Ok(self.take(1)?[0])
    }

    fn integer(&mut self, len: usize) -> Parsed<Term> {
        let value = LittleEndian::read_uint(self.take(len)?, len);
        if SMU_MAILBOXES.contains(&value) {
            let addresses = &mut self.namespace.smu_addresses;
            addresses.push((value as u32, self.scope));
        }
        Ok(Term::Integer(value & self.namespace.ones))
    }

    fn length(&mut self) -> Parsed<usize> {
        let (length, size) = decode_length(self.rest()).ok_or(self.fault("a length is cut"))?;
        self.at += size;
        Ok(length)
    }

    /// Reads the length of a block, and stops reading at its end. Returns the end of the outer one.
    fn enter(&mut self) -> Parsed<usize> {
        let end = self.at + self.length()?;
        if end < self.at {
            return Err(self.fault("a length is too small"));
        }
        if end > self.end {
            let fault = self.fault("a block is longer than what holds it");
            self.faults[self.table].push(fault);
        }
        let outer = self.end;
        self.end = end.min(outer);
        Ok(outer)
    }

    /// Parses something that starts with its length. A fault inside it does not spread.
    fn sized(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Term>) -> Parsed<Term> {
        let outer = self.enter()?;
        let term = parse(self).unwrap_or_else(|fault| self.skip_block(fault));
        (self.at, self.end) = (self.end, outer);
        Ok(term)
    }

    fn segment(&mut self) -> Parsed<Segment> {
        let bytes = self.take(4)?;
        let is_valid = |c: &u8| matches!(c, b'A'..=b'Z' | b'0'..=b'9' | b'_');
        if !bytes.iter().all(is_valid) {
            return Err(self.fault("a name has a bad character"));
        }
        Ok([bytes[0], bytes[1], bytes[2], bytes[3]])
    }

    fn path(&mut self) -> Parsed<Path> {
        let (mut start, before) = (self.scope, self.at);
        if self.skip_if(b'\\') {
            start = ROOT;
        }
        while self.skip_if(b'^') {
            start = self.namespace[start].parent;
        }
        let has_prefix = self.at > before;
        let count = if self.skip_if(0) {
            0
        } else if self.skip_if(b'.') {
            2
        } else if self.skip_if(b'/') {
            self.byte()?
        } else {
            1
        };
        let segments = (0..count).map(|_| self.segment()).collect::<Parsed<_>>()?;
        Ok(Path {
            start,
            searches_up: count == 1 && !has_prefix,
            segments,
        })
    }

    fn name(&mut self) -> Parsed<Name> {
        let path = self.path()?;
        let found = self.namespace.find(&path);
        Ok(found.map_or_else(|| Name::Pending(path.into()), Name::Found))
    }

    fn is_at_name(&self) -> bool {
        let starts_name = |c| matches!(c, b'A'..=b'Z' | b'_' | b'\\' | b'^' | b'.' | b'/');
        self.peek().is_some_and(starts_name)
    }
}

/// A `PkgLength`, and the number of its bytes.
fn decode_length(bytes: &[u8]) -> Option<(usize, usize)> {
    let lead = usize::from(*bytes.first()?);
    let more = bytes.get(1..=lead >> 6)?;
    if more.is_empty() {
        return Some((lead, 1));
    }
    let high = LittleEndian::read_uint(more, more.len()) as usize;
    Some(((high << 4) | (lead & 0xF), 1 + more.len()))
}
