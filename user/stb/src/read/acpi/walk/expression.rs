// SPDX-License-Identifier: MIT OR Apache-2.0

//! The values of expressions.

use super::{Walked, Walker, MAX_NESTING, STEPS_PER_EVENT, WEIGHT_PER_STEP};
use crate::read::acpi::{
    operators,
    term::{Binary, Op, Term},
    value::{Bits, Cell, Origin, Value, MAX_LEN, MAX_PACKAGE_DEPTH},
};

impl<'a> Walker<'a> {
    pub(super) fn value(&mut self, term: &'a Term) -> Walked<Value> {
        if self.nesting >= MAX_NESTING {
            return Ok(self.give_up());
        }
        self.nesting += 1;
        let mut value = self.expression(term)?;
        self.nesting -= 1;
        // Inserting a cell moves the others, so a large state costs more.
        self.spend(1 + self.state.cells.len() / 256)?;
        if let (Value::Integer(integer), Some(frame)) = (&mut value, self.frames.last()) {
            let here = Origin {
                call_depth: self.frames.len(),
                method: frame.method,
            };
            integer.origin.get_or_insert(here);
        }
        Ok(value)
    }

    pub(super) fn values(&mut self, terms: &'a [Term]) -> Walked<Vec<Value>> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    fn expression(&mut self, term: &'a Term) -> Walked<Value> {
        match term {
            Term::Integer(value) => Ok((*value).into()),
            Term::String(text) => Ok(Value::string(text.clone())),
            Term::Buffer(size, bytes) => self.buffer(size, bytes),
            Term::Package(size, items) => self.package(size, items),
            Term::Variable(number) => self.read_cell(self.variable(*number)),
            Term::Name(name) => self.name_or_call(name, &[]),
            Term::Call(name, args) => self.name_or_call(name, args),
            Term::Op(op, operands) => self.operation(*op, operands),
            Term::Store {
                value,
                target,
                keeps_type,
            } => {
                let value = self.value(value)?;
                self.store(target, &value, *keeps_type).map(|()| value)
            }
            Term::Define(id, value) => {
                let value = self.value(value)?;
                self.state.set(Cell::Named(*id), value);
                Ok(Value::Unknown)
            }
            Term::Nothing => Ok(Value::Unknown),
            _ => Ok(self.give_up()),
        }
    }

    fn buffer(&mut self, size: &'a Term, first: &[u8]) -> Walked<Value> {
        let size = self.value(size)?.index().map(|size| size.max(first.len()));
        let Some(size) = size.filter(|&size| size <= MAX_LEN) else {
            return Ok(Value::Unknown);
        };
        self.spend(size / WEIGHT_PER_STEP)?;
        let byte = |at| Some(first.get(at).copied().unwrap_or(0));
        Ok(Value::Buffer((0..size).map(byte).collect()))
    }

    fn package(&mut self, size: &'a Term, first: &'a [Term]) -> Walked<Value> {
        let Some(size) = self.value(size)?.index().filter(|&size| size <= MAX_LEN) else {
            return Ok(Value::Unknown);
        };
        self.spend(size)?;
        let mut items = vec![Value::Unknown; size];
        for (item, term) in items.iter_mut().zip(first) {
            *item = match term {
                // A name in a package calls nothing, and need not be defined.
                Term::Name(name) => match self.namespace.resolve(name) {
                    Some(id) if self.namespace[id].is_data() => self.value(term)?,
                    Some(id) => self.read_named(id)?,
                    None => Value::Unknown,
                },
                _ => self.value(term)?,
            };
        }
        Ok(Value::package(items))
    }

    fn operation(&mut self, op: Op, operands: &'a [Term]) -> Walked<Value> {
        match (op, operands) {
            (Op::Step(op), [target]) => self.step_by(op, target),
            (Op::Divide, [a, b, remainder]) => self.divide(a, b, remainder),
            (Op::Index, [source, index]) => self.index(source, index),
            (Op::DerefOf, [reference]) => self.dereference(reference),
            (Op::RefOf, [object]) => {
                let place = match object {
                    Term::Name(name) => self.resolve(name)?.map(|id| Cell::Named(id).into()),
                    _ => self.locate(object)?,
                };
                Ok(place.map_or(Value::Unknown, |it| Value::Reference(it.into())))
            }
            (Op::CondRefOf, [object, target]) => self.exists(object, target),
            (Op::CreateField(unit), [buffer, offset, width]) => {
                let place = self.locate(buffer)?;
                let bits = Bits::new(&self.value(offset)?, unit, &self.value(width)?);
                Ok(place.map_or(Value::Unknown, |it| Value::BufferField(it.into(), bits)))
            }
            (Op::Notify, [device, code]) => self.notify(device, code),
            (Op::Sleep, [length]) => self.wait(length, 1000),
            (Op::Stall, [length]) => self.wait(length, 1),
            _ => self.compute(op, operands),
        }
    }

    /// An operator that needs only the values of its operands.
    fn compute(&mut self, op: Op, operands: &'a [Term]) -> Walked<Value> {
        let (values, ones) = (self.values(operands)?, self.namespace.ones);
        Ok(match (op, &values[..]) {
            (Op::Unary(op), [operand]) => {
                self.spend_on(operand)?;
                operators::unary(op, operand, ones)
            }
            (Op::Binary(op), [a, b]) => {
                self.spend_on_pairs(a, b)?;
                operators::binary(op, a, b, ones)
            }
            (Op::IoRegion, [port, _]) => port.clone(),
            (Op::Mid, [source, start, len]) => {
                self.spend_on(source)?;
                operators::mid(source, start, len)
            }
            (Op::Match, [package, _, first, _, second, _]) => {
                let weight = package.items().len() * (first.weight() + second.weight());
                self.spend(weight / WEIGHT_PER_STEP)?;
                operators::find_match(&values, ones).into()
            }
            _ => Value::Unknown,
        })
    }

    fn step_by(&mut self, op: Binary, target: &'a Term) -> Walked<Value> {
        let value = operators::binary(op, &self.value(target)?, &1.into(), self.namespace.ones);
        self.store(target, &value, true).map(|()| value)
    }

    fn divide(&mut self, a: &'a Term, b: &'a Term, remainder: &'a Term) -> Walked<Value> {
        let (a, b, ones) = (self.value(a)?, self.value(b)?, self.namespace.ones);
        self.spend_on_pairs(&a, &b)?;
        let left_over = operators::binary(Binary::Mod, &a, &b, ones);
        self.store(remainder, &left_over, true)?;
        Ok(operators::binary(Binary::Quotient, &a, &b, ones))
    }

    fn index(&mut self, source: &'a Term, index: &'a Term) -> Walked<Value> {
        let (place, index) = (self.locate(source)?, self.value(index)?.index());
        let Some(mut place) = place.filter(|it| it.indices.len() <= MAX_PACKAGE_DEPTH) else {
            return Ok(Value::Unknown);
        };
        place.indices.push(index);
        Ok(Value::Reference(place.into()))
    }

    fn dereference(&mut self, reference: &'a Term) -> Walked<Value> {
        // Reading the element directly also works for a temporary package, or for several indices.
        if let Term::Op(Op::Index, operands) = reference {
            let (source, index) = (self.value(&operands[0])?, self.value(&operands[1])?);
            if let Value::OneOf(_) = index {
                self.spend_on_pairs(&source, &index)?;
                return Ok(index.map(|index| source.element(index.index())));
            }
            return self.element(&source, index.index());
        }
        match self.value(reference)? {
            Value::Reference(place) => match place.named() {
                Some(id) => self.read_named(id),
                None => self.read_place(&place),
            },
            _ => Ok(Value::Unknown),
        }
    }

    fn exists(&mut self, object: &'a Term, target: &'a Term) -> Walked<Value> {
        let namespace = self.namespace;
        let (exists, reference) = match object {
            Term::Name(name) => match namespace.resolve(name) {
                Some(id) => (namespace[id].exists(), Value::reference_to(id)),
                None => (Some(false), Value::Unknown),
            },
            _ => (None, Value::Unknown),
        };
        if exists != Some(false) {
            self.store(target, &reference, false)?;
        }
        Ok(operators::boolean(exists, namespace.ones))
    }

    fn notify(&mut self, device: &'a Term, code: &'a Term) -> Walked<Value> {
        for device in self.value(device)?.alternatives() {
            if let Value::Reference(place) = device {
                if let Some(id) = place.named() {
                    self.spend(STEPS_PER_EVENT)?;
                    self.effects.notified.insert(id);
                }
            }
        }
        self.value(code).map(|_| Value::Unknown)
    }

    fn wait(&mut self, length: &'a Term, unit_us: u64) -> Walked<Value> {
        let length = self.value(length)?;
        let lengths = || length.alternatives().iter().map(Value::integer);
        self.effects.delay.open_ended |= self.is_repeating || lengths().any(|it| it.is_none());
        if !self.is_repeating {
            let add = |sum: &mut u64, length: Option<Option<u64>>| {
                *sum = sum.saturating_add(length.flatten().unwrap_or(0).saturating_mul(unit_us));
            };
            add(&mut self.state.min_delay_us, lengths().min());
            add(&mut self.state.max_delay_us, lengths().max());
        }
        Ok(Value::Unknown)
    }
}
