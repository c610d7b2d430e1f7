// SPDX-License-Identifier: MIT OR Apache-2.0

//! AML as a tree.

use std::rc::Rc;

/// Four characters, padded with `_`.
pub type Segment = [u8; 4];

/// A place in the namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// A name as it is written.
#[derive(Clone, Debug)]
pub struct Path {
    /// Where it starts, once `\` and `^` are applied.
    pub start: NodeId,
    /// A lone segment is also looked for in each enclosing scope.
    pub searches_up: bool,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug)]
pub enum Name {
    Found(NodeId),
    /// Not defined when it was parsed. A later table may still define it.
    Pending(Box<Path>),
}

#[derive(Debug)]
pub enum Term {
    Integer(u64),
    String(Rc<[u8]>),
    /// The size, and the first bytes.
    Buffer(Box<Term>, Vec<u8>),
    /// The size, and the first elements.
    Package(Box<Term>, Vec<Term>),
    /// `Local0` to `Local7`, then `Arg0` to `Arg6`.
    Variable(u8),
    Name(Name),
    Call(Name, Vec<Term>),
    Op(Op, Vec<Term>),
    /// Also stands for the target operand of any operator.
    Store {
        value: Box<Term>,
        target: Box<Term>,
        /// A named object keeps its type, except under `CopyObject`.
        keeps_type: bool,
    },
    /// Creates an object that lasts until its method returns.
    Define(NodeId, Rc<Term>),
    /// `If` and each `ElseIf` with its condition, then `Else`.
    If(Vec<(Term, Vec<Term>)>, Vec<Term>),
    While(Box<Term>, Vec<Term>),
    Return(Box<Term>),
    Break,
    Continue,
    /// No target, `Debug`, or a statement without effect.
    Nothing,
    /// The rest of a block, which could not be parsed.
    Unreadable,
}

/// The number of `Arg0` as a [`Term::Variable`].
pub const FIRST_ARG: u8 = 8;
/// The I/O port that takes postcodes.
pub const POSTCODE_PORT: u64 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Unary(Unary),
    Binary(Binary),
    /// `Increment` or `Decrement`, with what it does to its target and 1.
    Step(Binary),
    /// Dividend, divisor, and the target of the remainder.
    Divide,
    Index,
    DerefOf,
    RefOf,
    CondRefOf,
    Match,
    Mid,
    /// A buffer, an offset in units of this many bits, and a width in bits.
    CreateField(u64),
    /// A region of I/O ports. Its value is the first port.
    IoRegion,
    Notify,
    Sleep,
    Stall,
    /// Its result is unknown. Only its operands matter.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Not,
    LogicalNot,
    FindSetLeftBit,
    FindSetRightBit,
    SizeOf,
    ToBuffer,
    ToInteger,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Quotient,
    Mod,
    ShiftLeft,
    ShiftRight,
    And,
    Nand,
    Or,
    Nor,
    Xor,
    LogicalAnd,
    LogicalOr,
    Equal,
    Greater,
    Less,
    Concatenate,
    ConcatenateResources,
    ToString,
}

impl Term {
    /// What this term writes to. Taking a reference counts, since a write may go through it.
    pub fn target(&self) -> Option<&Term> {
        match self {
            Term::Store { target, .. } => Some(target),
            Term::Op(Op::Step(_) | Op::Divide | Op::RefOf | Op::CondRefOf, terms) => terms.last(),
            _ => None,
        }
    }

    /// Calls `visit` with this term and with each one inside it.
    pub fn each(&self, visit: &mut impl FnMut(&Term)) {
        visit(self);
        match self {
            Term::Buffer(inner, _) | Term::Return(inner) => inner.each(visit),
            Term::Define(_, inner) => inner.each(visit),
            Term::Package(first, rest) | Term::While(first, rest) => {
                first.each(visit);
                rest.iter().for_each(|term| term.each(visit));
            }
            Term::Call(_, terms) | Term::Op(_, terms) => {
                terms.iter().for_each(|term| term.each(visit));
            }
            Term::Store { value, target, .. } => {
                value.each(visit);
                target.each(visit);
            }
            Term::If(arms, otherwise) => {
                for (condition, body) in arms {
                    condition.each(visit);
                    body.iter().for_each(|term| term.each(visit));
                }
                otherwise.iter().for_each(|term| term.each(visit));
            }
            _ => {}
        }
    }
}
