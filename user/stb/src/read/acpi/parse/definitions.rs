// SPDX-License-Identifier: MIT OR Apache-2.0

//! Terms that add to the namespace.

use std::rc::Rc;

use super::{Deferred, Parsed, Parser};
use crate::read::acpi::{
    namespace::Object,
    term::{NodeId, Op, Path, Segment, Term},
};

const SYSTEM_IO: u8 = 1;

impl Parser<'_> {
    pub(super) fn definition(&mut self, opcode: u16) -> Parsed<Term> {
        match opcode {
            0x06 => {
                let (original, path) = (self.name()?, self.path()?);
                self.define(&path, Object::Alias(original))?;
                Ok(Term::Nothing)
            }
            0x08 => {
                let (path, value) = (self.path()?, self.reference()?);
                self.define_data(&path, value)
            }
            0x10 => self.sized(Self::open_scope),
            0x14 => self.sized(Self::method),
            0x15 => self.external(),
            0x8A => self.buffer_field(8, Some(32)),
            0x8B => self.buffer_field(8, Some(16)),
            0x8C => self.buffer_field(8, Some(8)),
            0x8D => self.buffer_field(1, Some(1)),
            0x8F => self.buffer_field(8, Some(64)),
            0x5B13 => self.buffer_field(1, None),
            0x5B01 => self.object(Object::Other, 1).map(|_| Term::Nothing), // `Mutex`
            0x5B02 => self.object(Object::Other, 0).map(|_| Term::Nothing), // `Event`
            0x5B80 | 0x5B88 => self.region(opcode == 0x5B88),
            0x5B81 | 0x5B86 | 0x5B87 => self.sized(|it| it.fields(opcode)),
            0x5B82 => self.container(Object::Device, 0),
            0x5B83 => self.container(Object::Other, 6), // `Processor`
            0x5B84 => self.container(Object::Other, 3), // `PowerResource`
            0x5B85 => self.container(Object::Other, 0), // `ThermalZone`
            _ => Err(self.fault("an opcode is unknown")),
        }
    }

    fn mention(&mut self, path: &Path) -> Parsed<NodeId> {
        let id = self.namespace.mention(path);
        id.ok_or(self.fault("a name lies too deep"))
    }

    fn define(&mut self, path: &Path, object: Object) -> Parsed<NodeId> {
        let id = self.mention(path)?;
        if self.namespace[id].definitions.is_empty() {
            self.namespace[id].owner = self.method;
        }
        self.namespace.define(id, object, self.guard);
        Ok(id)
    }

    fn define_data(&mut self, path: &Path, value: Term) -> Parsed<Term> {
        let value = Rc::new(value);
        let id = self.define(path, Object::Data(value.clone()))?;
        Ok(match self.method {
            Some(_) => Term::Define(id, value),
            None => Term::Nothing,
        })
    }

    /// A name, and `skipped` bytes that say nothing about sleep.
    fn object(&mut self, object: Object, skipped: usize) -> Parsed<NodeId> {
        let path = self.path()?;
        self.take(skipped)?;
        self.define(&path, object)
    }

    fn container(&mut self, object: Object, skipped: usize) -> Parsed<Term> {
        self.sized(|it| {
            let id = it.object(object, skipped)?;
            Ok(it.definitions(id))
        })
    }

    fn open_scope(&mut self) -> Parsed<Term> {
        let path = self.path()?;
        let found = self.namespace.find(&path);
        let id = match found.or_else(|| self.namespace.search(&path, |_| true)) {
            Some(id) => id,
            None => self.mention(&path)?,
        };
        Ok(self.definitions(id))
    }

    /// Reads the rest of the block in another scope.
    pub(super) fn definitions(&mut self, scope: NodeId) -> Term {
        let outer = std::mem::replace(&mut self.scope, scope);
        let terms = self.block();
        self.scope = outer;
        if self.method.is_some() {
            return Term::If(Vec::new(), terms);
        }
        self.namespace.statements.extend(terms);
        Term::Nothing
    }

    fn method(&mut self) -> Parsed<Term> {
        let (path, args) = (self.path()?, self.byte()? & 7);
        let body = self.namespace.bodies.len();
        let id = self.define(&path, Object::Method { args, body })?;
        self.namespace.bodies.push((id, Vec::new()));
        self.deferred.push(Deferred {
            table: self.table,
            body,
            range: self.at..self.end,
        });
        Ok(Term::Nothing)
    }

    fn external(&mut self) -> Parsed<Term> {
        const METHOD: u8 = 8;
        let (path, kind, args) = (self.path()?, self.byte()?, self.byte()?);
        let id = self.mention(&path)?;
        self.namespace.has_externals = true;
        if kind == METHOD && args <= 7 {
            self.namespace[id].external_args = args;
        }
        Ok(Term::Nothing)
    }

    fn buffer_field(&mut self, unit: u64, width: Option<u64>) -> Parsed<Term> {
        let (buffer, offset) = (self.term()?, self.term()?);
        let width = width.map_or_else(|| self.term(), |bits| Ok(Term::Integer(bits)))?;
        let path = self.path()?;
        let field = Term::Op(Op::CreateField(unit), vec![buffer, offset, width]);
        self.define_data(&path, field)
    }

    fn region(&mut self, is_table: bool) -> Parsed<Term> {
        let path = self.path()?;
        let is_io = !is_table && self.byte()? == SYSTEM_IO;
        let count = if is_table { 3 } else { 2 };
        let operands = (0..count).map(|_| self.term()).collect::<Parsed<_>>()?;
        let op = if is_io { Op::IoRegion } else { Op::Opaque };
        self.define_data(&path, Term::Op(op, operands))
    }

    /// `Field`, `IndexField` or `BankField`.
    fn fields(&mut self, opcode: u16) -> Parsed<Term> {
        let region = self.name()?;
        let is_direct = opcode == 0x5B81;
        if !is_direct {
            self.path()?;
        }
        if opcode == 0x5B87 {
            self.term()?;
        }
        self.byte()?;
        let mut offset = 0;
        while self.at < self.end {
            if self.skip_if(0) {
                offset += self.length()? as u64;
            } else if self.skip_if(1) {
                self.take(2)?; // `AccessAs`
            } else if self.skip_if(2) {
                self.reference()?; // `Connection`
            } else if self.skip_if(3) {
                self.take(3)?; // `AccessAs`, with a length
            } else {
                let (segment, width) = (self.segment()?, self.length()? as u64);
                let field = || Object::Field {
                    region: region.clone(),
                    offset,
                    width,
                };
                self.define_field(segment, is_direct.then(field).unwrap_or(Object::Opaque))?;
                offset += width;
            }
        }
        Ok(Term::Nothing)
    }

    fn define_field(&mut self, segment: Segment, object: Object) -> Parsed<NodeId> {
        // Two branches of a method may give one name to different bits.
        if self.method == Some(self.scope) {
            self.namespace.add_child(self.scope, segment);
        }
        let path = Path {
            start: self.scope,
            searches_up: false,
            segments: vec![segment],
        };
        self.define(&path, object)
    }
}
