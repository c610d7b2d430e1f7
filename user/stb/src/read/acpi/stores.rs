// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which named objects the firmware may change. All the others are constants.

use std::collections::BTreeMap;

use super::{
    namespace::{Namespace, Object, ROOT},
    term::{NodeId, Op, Term, FIRST_ARG},
    value::{Bits, Value},
};

/// One place in the tables that writes to a named object.
pub struct Store {
    part: Part,
    value: Value,
}

enum Part {
    Whole,
    Element(Option<usize>),
    Bits(Option<Bits>),
}

pub type Stores = BTreeMap<NodeId, Vec<Store>>;

impl Store {
    /// What an object may hold if this store may have run.
    pub fn allow_for(&self, old: &Value) -> Value {
        let new = match self.part {
            Part::Whole => self.value.clone(),
            Part::Element(index) => old.with_element(&[index], &self.value),
            Part::Bits(bits) => old.with_bits(bits, &self.value),
        };
        match self.value {
            Value::Unknown => new,
            _ => old.join(&new),
        }
    }
}

/// What can hold a buffer or a package.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Named(NodeId),
    /// A local or an argument of a method.
    Variable(NodeId, u8),
}

struct Finder<'a> {
    namespace: &'a Namespace,
    stores: Stores,
    /// For each variable, the holders whose buffer or package it may share.
    shared: BTreeMap<Holder, Vec<Holder>>,
    /// The holders in which an unknown part has been written.
    changed: Vec<Holder>,
}

pub fn find(namespace: &Namespace) -> Stores {
    let mut finder = Finder {
        namespace,
        stores: Stores::new(),
        shared: BTreeMap::new(),
        changed: Vec::new(),
    };
    let methods = namespace.bodies.iter().map(|(id, body)| (*id, body));
    for (method, body) in methods.chain([(ROOT, &namespace.statements)]) {
        for statement in body {
            statement.each(&mut |term| finder.visit(method, term));
        }
    }
    while let Some(holder) = finder.changed.pop() {
        match holder {
            Holder::Named(id) => finder.stores.entry(id).or_default().push(Store {
                part: Part::Element(None),
                value: Value::Unknown,
            }),
            Holder::Variable(..) => {
                let sources = finder.shared.remove(&holder).unwrap_or_default();
                finder.changed.extend(sources);
            }
        }
    }
    finder.stores
}

fn literal(term: &Term) -> Value {
    match term {
        Term::Integer(value) => (*value).into(),
        Term::String(text) => Value::string(text.clone()),
        _ => Value::Unknown,
    }
}

impl Finder<'_> {
    fn visit(&mut self, method: NodeId, term: &Term) {
        let mut value = Value::Unknown;
        match term {
            // A buffer or a package is passed by reference.
            Term::Call(callee, args) => {
                if let Some(callee) = self.namespace.resolve(callee) {
                    for (number, arg) in (FIRST_ARG..).zip(args) {
                        self.share(Holder::Variable(callee, number), method, arg);
                    }
                }
            }
            Term::Store {
                value: source,
                target,
                ..
            } => {
                value = literal(source);
                // A store copies, so only the reference that `Index` gives still shares.
                if let (Term::Op(Op::Index, _), Term::Variable(number)) = (&**source, &**target) {
                    self.share(Holder::Variable(method, *number), method, source);
                }
            }
            _ => {}
        }
        if let Some(target) = term.target() {
            self.add(method, target, Part::Whole, value);
        }
    }

    fn share(&mut self, variable: Holder, method: NodeId, source: &Term) {
        if let Some(holder) = self.holder(method, source) {
            self.shared.entry(variable).or_default().push(holder);
        }
    }

    /// What holds the value of a `term` of `method`, or the package that it lies in.
    fn holder(&self, method: NodeId, term: &Term) -> Option<Holder> {
        match term {
            Term::Name(name) => self.namespace.resolve_data(name).map(Holder::Named),
            Term::Variable(number) => Some(Holder::Variable(method, *number)),
            Term::Op(Op::DerefOf | Op::Index, operands) => self.holder(method, &operands[0]),
            _ => None,
        }
    }

    fn add(&mut self, method: NodeId, target: &Term, part: Part, value: Value) {
        match (target, &part) {
            (Term::Name(name), _) => {
                if let Some(id) = self.namespace.resolve(name) {
                    self.add_named(id, Store { part, value });
                }
            }
            (Term::Op(Op::DerefOf, operands), _) => self.add(method, &operands[0], part, value),
            (Term::Op(Op::Index, operands), _) => {
                let value = match part {
                    Part::Whole => value,
                    _ => Value::Unknown,
                };
                let element = Part::Element(literal(&operands[1]).index());
                self.add(method, &operands[0], element, value);
            }
            (Term::Variable(number), Part::Element(_)) => {
                self.changed.push(Holder::Variable(method, *number));
            }
            _ => {}
        }
    }

    /// A store to a field of a buffer is a store to that buffer.
    fn add_named(&mut self, id: NodeId, store: Store) {
        let (node, mut is_field) = (&self.namespace[id], false);
        for definition in &node.definitions {
            let Object::Data(term) = &definition.object else {
                return;
            };
            let Term::Op(Op::CreateField(unit), operands) = &**term else {
                continue;
            };
            is_field = true;
            match &operands[..] {
                [Term::Name(buffer), offset, width] => {
                    if let Some(buffer) = self.namespace.resolve(buffer) {
                        self.stores.entry(buffer).or_default().push(Store {
                            part: Part::Bits(Bits::new(&literal(offset), *unit, &literal(width))),
                            value: store.value.clone(),
                        });
                    }
                }
                _ => {
                    let holder = self.holder(node.owner.unwrap_or(ROOT), &operands[0]);
                    self.changed.extend(holder);
                }
            }
        }
        if !is_field {
            self.stores.entry(id).or_default().push(store);
        }
    }
}
