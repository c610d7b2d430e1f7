// SPDX-License-Identifier: MIT OR Apache-2.0

//! How far the effects of each method can reach, so that the walk can pass over some.
//!
//! AMD's firmware prints a debug line at almost every step, a character at a time. Following that
//! would cost a hundred times more than all the rest.

use std::cell::OnceCell;

use super::{
    namespace::{Namespace, Object},
    term::{Name, NodeId, Op, Term, FIRST_ARG, POSTCODE_PORT},
};

/// The most that a method, or anything that it calls, can do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Give a result.
    Result,
    /// Change a named object or an argument.
    Objects,
    /// Write a postcode, notify, wait, or use an undefined name.
    Events,
}

/// The reach of each node.
pub fn find(namespace: &Namespace) -> Vec<Reach> {
    let mut reaches: Vec<_> = namespace.ids().map(|_| Reach::Result).collect();
    let mut callers = vec![Vec::new(); reaches.len()];
    let mut pending = Vec::new();
    for (id, body) in &namespace.bodies {
        let method = Method {
            namespace,
            id: *id,
            body,
            is_from_hardware: OnceCell::new(),
        };
        let mut reach = Reach::Result;
        each(body, |term| match term {
            Term::Name(name) | Term::Call(name, _) => match namespace.resolve(name) {
                Some(callee) if namespace[callee].is_method() => callers[callee.0].push(*id),
                Some(_) => {}
                None => reach = Reach::Events,
            },
            Term::Op(Op::Notify | Op::Sleep | Op::Stall, _) | Term::Unreadable => {
                reach = Reach::Events
            }
            _ => reach = reach.max(method.reach_of_write(term)),
        });
        pending.push((*id, reach));
    }
    while let Some((id, reach)) = pending.pop() {
        if reach > reaches[id.0] {
            reaches[id.0] = reach;
            pending.extend(callers[id.0].iter().map(|&caller| (caller, reach)));
        }
    }
    reaches
}

fn each(body: &[Term], mut visit: impl FnMut(&Term)) {
    body.iter().for_each(|statement| statement.each(&mut visit));
}

struct Method<'a> {
    namespace: &'a Namespace,
    id: NodeId,
    body: &'a [Term],
    /// For each local, whether it only ever holds what was read from the hardware.
    is_from_hardware: OnceCell<[bool; FIRST_ARG as usize]>,
}

impl Method<'_> {
    fn is_from_hardware(&self, local: u8) -> bool {
        let find = || {
            let mut locals = [true; FIRST_ARG as usize];
            each(self.body, |term| {
                if let Some(Term::Variable(number @ ..FIRST_ARG)) = term.target() {
                    locals[usize::from(*number)] &= match term {
                        Term::Store { value, .. } => reads_hardware(self.namespace, value),
                        _ => false,
                    };
                }
            });
            locals
        };
        self.is_from_hardware.get_or_init(find)[usize::from(local)]
    }

    /// The reach of the write that a term makes, if it makes one.
    fn reach_of_write(&self, term: &Term) -> Reach {
        let name = match term.target() {
            None | Some(Term::Nothing | Term::Variable(..FIRST_ARG)) => return Reach::Result,
            Some(Term::Name(name)) => name,
            _ => return Reach::Objects,
        };
        let Some(node) = self.namespace.resolve(name).map(|id| &self.namespace[id]) else {
            return Reach::Events;
        };
        let is_field = |term: &Term| matches!(term, Term::Op(Op::CreateField(_), _));
        let reaches = node.definitions.iter().map(|it| match &it.object {
            Object::Field { region, offset, .. } if self.may_post(region, *offset) => Reach::Events,
            Object::Data(term) if node.owner != Some(self.id) || is_field(term) => Reach::Objects,
            _ => Reach::Result,
        });
        reaches.max().unwrap_or(Reach::Result)
    }

    /// Whether the field at this bit of a region may be the postcode port.
    fn may_post(&self, region: &Name, bit: u64) -> bool {
        let region = self.namespace.resolve(region).map(|id| &self.namespace[id]);
        let definitions = region.iter().flat_map(|it| &it.definitions);
        let mut ports = definitions.filter_map(|definition| match &definition.object {
            Object::Data(term) => match &**term {
                Term::Op(Op::IoRegion, operands) => operands.first(),
                _ => None,
            },
            _ => None,
        });
        ports.any(|port| match port {
            Term::Integer(port) => port.checked_add(bit / 8) == Some(POSTCODE_PORT),
            Term::Variable(number @ ..FIRST_ARG) => !self.is_from_hardware(*number),
            port => !reads_hardware(self.namespace, port),
        })
    }
}

fn reads_hardware(namespace: &Namespace, term: &Term) -> bool {
    match term {
        Term::Name(name) => namespace
            .resolve(name)
            .is_some_and(|id| namespace[id].is_hardware()),
        Term::Op(Op::Unary(_), operands) => reads_hardware(namespace, &operands[0]),
        _ => false,
    }
}
