// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which named objects the firmware may change. All the others are constants.

use std::collections::BTreeMap;

use super::{
    namespace::{Namespace, Object},
    term::{NodeId, Op, Term},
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

pub fn find(namespace: &Namespace) -> Stores {
    let mut stores = Stores::new();
    let in_methods = namespace.bodies.iter().flat_map(|(_, body)| body);
    for statement in in_methods.chain(&namespace.statements) {
        statement.each(&mut |term| {
            let value = match term {
                Term::Store { value, .. } => literal(value),
                _ => Value::Unknown,
            };
            if let Some(target) = term.target() {
                add(&mut stores, namespace, target, Part::Whole, value);
            }
        });
    }
    stores
}

fn literal(term: &Term) -> Value {
    match term {
        Term::Integer(value) => (*value).into(),
        Term::String(text) => Value::string(text.clone()),
        _ => Value::Unknown,
    }
}

fn add(stores: &mut Stores, namespace: &Namespace, target: &Term, part: Part, value: Value) {
    match target {
        Term::Name(name) => {
            if let Some(id) = namespace.resolve(name) {
                add_named(stores, namespace, id, Store { part, value });
            }
        }
        Term::Op(Op::DerefOf, operands) => add(stores, namespace, &operands[0], part, value),
        Term::Op(Op::Index, operands) => {
            let value = match part {
                Part::Whole => value,
                _ => Value::Unknown,
            };
            let element = Part::Element(literal(&operands[1]).index());
            add(stores, namespace, &operands[0], element, value);
        }
        _ => {}
    }
}

/// A store to a field of a buffer is a store to that buffer.
fn add_named(stores: &mut Stores, namespace: &Namespace, id: NodeId, store: Store) {
    let mut is_field = false;
    for definition in &namespace[id].definitions {
        let Object::Data(term) = &definition.object else {
            return;
        };
        let Term::Op(Op::CreateField(unit), operands) = &**term else {
            continue;
        };
        is_field = true;
        let [Term::Name(buffer), offset, width] = &operands[..] else {
            continue;
        };
        if let Some(buffer) = namespace.resolve(buffer) {
            stores.entry(buffer).or_default().push(Store {
                part: Part::Bits(Bits::new(&literal(offset), *unit, &literal(width))),
                value: store.value.clone(),
            });
        }
    }
    if !is_field {
        stores.entry(id).or_default().push(store);
    }
}
