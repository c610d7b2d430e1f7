// SPDX-License-Identifier: MIT OR Apache-2.0

//! Statements and expressions.

use std::rc::Rc;

use super::{decode_length, Parsed, Parser};
use crate::read::acpi::{
    namespace::{Guard, Object},
    term::{Binary, Name, Op, Term, Unary},
};

const MAX_NESTING: usize = 64;
/// The first byte of a two-byte opcode.
const EXTENDED: u8 = 0x5B;
const IF: u8 = 0xA0;
const ELSE: u8 = 0xA1;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Vec<Term> {
        self.list(Self::term)
    }

    fn list(&mut self, item: fn(&mut Self) -> Parsed<Term>) -> Vec<Term> {
        let mut terms = Vec::new();
        while self.at < self.end {
            match item(self) {
                Ok(Term::Nothing) => {}
                Ok(term) => terms.push(term),
                Err(fault) => terms.push(self.skip_block(fault)),
            }
        }
        terms
    }

    pub(super) fn term(&mut self) -> Parsed<Term> {
        if self.nesting == MAX_NESTING {
            return Err(self.fault("terms are nested too deeply"));
        }
        self.nesting += 1;
        let term = if self.is_at_name() {
            self.name_or_call()
        } else {
            self.opcode_term()
        };
        self.nesting -= 1;
        term
    }

    fn boxed(&mut self) -> Parsed<Box<Term>> {
        self.term().map(Box::new)
    }

    /// A term in which a name stands for the object, and calls nothing.
    pub(super) fn reference(&mut self) -> Parsed<Term> {
        if self.is_at_name() {
            return self.name().map(Term::Name);
        }
        self.term()
    }

    fn target(&mut self) -> Parsed<Term> {
        if self.skip_if(0) {
            return Ok(Term::Nothing);
        }
        self.reference()
    }

    fn name_or_call(&mut self) -> Parsed<Term> {
        let name = self.name()?;
        let namespace = &self.namespace;
        let count = match (namespace.resolve(&name), &name) {
            (Some(id), _) => match namespace[id].object() {
                Some(Object::Method { args, .. }) => *args,
                Some(Object::Osi) => 1,
                _ => 0,
            },
            (None, Name::Pending(path)) => {
                let external = namespace.search(path, |node| node.external_args > 0);
                external.map_or(0, |id| namespace[id].external_args)
            }
            (None, Name::Found(_)) => 0,
        };
        if count == 0 {
            return Ok(Term::Name(name));
        }
        let args = (0..count).map(|_| self.term()).collect::<Parsed<_>>()?;
        Ok(Term::Call(name, args))
    }

    fn opcode_term(&mut self) -> Parsed<Term> {
        let opcode = match self.byte()? {
            EXTENDED => u16::from_be_bytes([EXTENDED, self.byte()?]),
            byte => byte.into(),
        };
        if let Some((op, operands)) = operator(opcode) {
            return self.operation(op, operands);
        }
        match opcode {
            0x00 | 0x01 => Ok(Term::Integer(opcode.into())),
            0xFF => Ok(Term::Integer(self.namespace.ones)),
            0x0A => self.integer(1),
            0x0B => self.integer(2),
            0x0C => self.integer(4),
            0x0E => self.integer(8),
            0x0D => self.string(),
            0x11 => self.sized(|it| Ok(Term::Buffer(it.boxed()?, it.rest().into()))),
            0x12 => self.sized(|it| {
                let size = it.integer(1)?;
                Ok(Term::Package(size.into(), it.list(Self::reference)))
            }),
            0x13 => self.sized(|it| Ok(Term::Package(it.boxed()?, it.list(Self::reference)))),
            0x60..=0x6E => Ok(Term::Variable(opcode as u8 - 0x60)),
            // `Store` and `CopyObject`.
            0x70 | 0x9D => Ok(Term::Store {
                value: self.boxed()?,
                target: self.target()?.into(),
                keeps_type: opcode == 0x70,
            }),
            0x9F => Ok(Term::Continue),
            0xA0 => self.conditional(),
            // An `Else` without an `If`.
            0xA1 => self.sized(|_| Ok(Term::Nothing)),
            0xA2 => self.sized(|it| Ok(Term::While(it.boxed()?, it.block()))),
            0xA4 => self.boxed().map(Term::Return),
            0xA5 => Ok(Term::Break),
            // `Noop`, `BreakPoint` and `Debug`.
            0xA3 | 0xCC | 0x5B31 => Ok(Term::Nothing),
            _ => self.definition(opcode),
        }
    }

    fn string(&mut self) -> Parsed<Term> {
        let len = self.rest().iter().take_while(|&&byte| byte != 0).count();
        Ok(Term::String(self.take(len + 1)?[..len].into()))
    }

    fn operation(&mut self, op: Op, kinds: &str) -> Parsed<Term> {
        let mut operands = Vec::with_capacity(kinds.len());
        let mut result = Term::Nothing;
        for kind in kinds.bytes() {
            match kind {
                b'v' => operands.push(self.term()?),
                b'o' => operands.push(self.target()?),
                b'=' => result = self.target()?,
                digit => operands.push(self.integer((digit - b'0').into())?),
            }
        }
        let value = Term::Op(op, operands);
        let converts = matches!(op, Op::Unary(Unary::ToBuffer | Unary::ToInteger));
        Ok(match result {
            Term::Nothing => value,
            target => Term::Store {
                value: value.into(),
                target: target.into(),
                keeps_type: !converts,
            },
        })
    }

    /// A long `Switch` compiles to as many nested `Else { If … }`, so those are read in a loop.
    fn conditional(&mut self) -> Parsed<Term> {
        let (outer_end, outer_guard) = (self.end, self.guard);
        let (mut arms, mut otherwise) = (Vec::new(), Vec::new());
        let parsed = self.arms(&mut arms, &mut otherwise);
        (self.end, self.guard) = (outer_end, outer_guard);
        parsed.map(|()| Term::If(arms, otherwise))
    }

    fn arms(&mut self, arms: &mut Vec<(Term, Vec<Term>)>, otherwise: &mut Vec<Term>) -> Parsed<()> {
        loop {
            let outer_end = self.enter()?;
            let condition = self.term().unwrap_or_else(|fault| self.skip_block(fault));
            if self.method.is_some() {
                arms.push((condition, self.block()));
            } else {
                arms.push((Term::Nothing, self.guarded_block(condition)));
            }
            self.end = outer_end;
            if !self.skip_if(ELSE) {
                return Ok(());
            }
            self.enter()?;
            if !is_one_conditional(self.rest()) {
                *otherwise = self.block();
                return Ok(());
            }
            self.at += 1;
        }
    }

    /// Reads the body of an `If` outside any method, and leaves the guard of its `Else` in force.
    fn guarded_block(&mut self, condition: Term) -> Vec<Term> {
        let (outer, condition) = (self.guard, Rc::new(condition));
        let first = self.namespace.guards.len();
        let guard = |wanted| Guard {
            outer,
            condition: condition.clone(),
            wanted,
        };
        self.namespace.guards.extend([true, false].map(guard));
        self.guard = Some(first);
        let body = self.block();
        self.guard = Some(first + 1);
        body
    }
}

/// Whether these bytes are one `If`, with or without an `Else`, and nothing more.
fn is_one_conditional(bytes: &[u8]) -> bool {
    fn after(opcode: u8, bytes: &[u8]) -> Option<&[u8]> {
        let sized = bytes.strip_prefix(&[opcode])?;
        sized.get(decode_length(sized)?.0..)
    }
    after(IF, bytes).is_some_and(|rest| rest.is_empty() || after(ELSE, rest) == Some(&[]))
}

/// An operator and its operands: `v` is a value, `o` an object, `=` the target of the result, and
/// a digit a number of so many bytes.
fn operator(opcode: u16) -> Option<(Op, &'static str)> {
    use {Binary::*, Unary::*};
    let binary = |op| (Op::Binary(op), "vv=");
    let logical = |op| (Op::Binary(op), "vv");
    let unary = |op| (Op::Unary(op), "v=");
    Some(match opcode {
        0x71 => (Op::RefOf, "o"),
        0x72 => binary(Add),
        0x73 => binary(Concatenate),
        0x74 => binary(Subtract),
        0x75 => (Op::Step(Add), "o"),
        0x76 => (Op::Step(Subtract), "o"),
        0x77 => binary(Multiply),
        0x78 => (Op::Divide, "vvo="),
        0x79 => binary(ShiftLeft),
        0x7A => binary(ShiftRight),
        0x7B => binary(And),
        0x7C => binary(Nand),
        0x7D => binary(Or),
        0x7E => binary(Nor),
        0x7F => binary(Xor),
        0x80 => unary(Not),
        0x81 => unary(FindSetLeftBit),
        0x82 => unary(FindSetRightBit),
        0x83 => (Op::DerefOf, "v"),
        0x84 => binary(ConcatenateResources),
        0x85 => binary(Mod),
        0x86 => (Op::Notify, "ov"),
        0x87 => (Op::Unary(SizeOf), "v"),
        0x88 => (Op::Index, "vv="),
        0x89 => (Op::Match, "v1v1vv"),
        0x90 => logical(LogicalAnd),
        0x91 => logical(LogicalOr),
        0x92 => (Op::Unary(LogicalNot), "v"),
        0x93 => logical(Equal),
        0x94 => logical(Greater),
        0x95 => logical(Less),
        0x96 => unary(ToBuffer),
        0x99 => unary(ToInteger),
        0x9C => binary(ToString),
        0x9E => (Op::Mid, "vvv="),
        0x5B12 => (Op::CondRefOf, "oo"),
        0x5B21 => (Op::Stall, "v"),
        0x5B22 => (Op::Sleep, "v"),
        // `ToDecimalString`, `ToHexString`, `FromBCD`, `ToBCD`
        0x97 | 0x98 | 0x5B28 | 0x5B29 => (Op::Opaque, "v="),
        // `ObjectType`, `Signal`, `Reset`, `Release`, `Unload`
        0x8E | 0x5B24 | 0x5B26 | 0x5B27 | 0x5B2A => (Op::Opaque, "o"),
        0x5B1F => (Op::Opaque, "vvvvvv"),    // `LoadTable`
        0x5B20 => (Op::Opaque, "o="),        // `Load`
        0x5B23 => (Op::Opaque, "o2"),        // `Acquire`
        0x5B25 => (Op::Opaque, "ov"),        // `Wait`
        0x5B32 => (Op::Opaque, "14v"),       // `Fatal`
        0x5B30 | 0x5B33 => (Op::Opaque, ""), // `Revision`, `Timer`
        _ => return None,
    })
}
