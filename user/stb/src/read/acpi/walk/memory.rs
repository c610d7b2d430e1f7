// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads and writes variables, named objects and the postcode port.

use std::mem::take;

use super::{Walked, Walker, STEPS_PER_EVENT};
use crate::read::acpi::{
    namespace::Object,
    operators,
    term::{Name, NodeId, Op, Term, FIRST_ARG, POSTCODE_PORT},
    value::{Cell, Integer, Place, Value},
};

impl<'a> Walker<'a> {
    pub(super) fn variable(&self, number: u8) -> Cell {
        Cell::Variable {
            call_depth: self.frames.len(),
            number,
        }
    }

    /// What a cell holds before this walk writes it. `None` for one that is local to a method.
    pub(super) fn unwritten(&mut self, cell: Cell) -> Walked<Option<Value>> {
        let Cell::Named(id) = cell else {
            return Ok(None);
        };
        if self.namespace[id].owner.is_some() {
            return Ok(None);
        }
        if let Some(value) = self.initial.get(&id) {
            return Ok(Some(value.clone()));
        }
        // Ends the recursion if the object is defined in terms of itself.
        self.initial.insert(id, Value::Unknown);
        let (state, frames) = (take(&mut self.state), take(&mut self.frames));
        let effects = take(&mut self.effects);
        let value = self.initial_value(id);
        (self.state, self.frames, self.effects) = (state, frames, effects);
        self.initial.remove(&id);
        Ok(Some(self.initial.entry(id).or_insert(value?).clone()))
    }

    fn initial_value(&mut self, id: NodeId) -> Walked<Value> {
        let mut values = Vec::new();
        for definition in &self.namespace[id].definitions {
            values.push(match &definition.object {
                Object::Data(term) => self.value(term)?,
                _ => Value::Unknown,
            });
        }
        let mut value = Value::any_of(values);
        let stores = self.stores.and_then(|all| all.get(&id));
        for store in stores.into_iter().flatten() {
            self.spend_on(&value)?;
            self.spend(1)?;
            value = store.allow_for(&value);
        }
        Ok(value)
    }

    fn cell(&mut self, cell: Cell) -> Walked<Value> {
        match self.state.get(cell) {
            Some(value) => Ok(value.clone()),
            None => Ok(self.unwritten(cell)?.unwrap_or(Value::Unknown)),
        }
    }

    pub(super) fn read_place(&mut self, place: &Place) -> Walked<Value> {
        let mut value = self.cell(place.cell)?;
        for &index in &place.indices {
            value = self.element(&value, index)?;
        }
        Ok(value)
    }

    pub(super) fn element(&mut self, source: &Value, index: Option<usize>) -> Walked<Value> {
        if let Value::OneOf(_) = source {
            self.spend_on(source)?;
        }
        Ok(source.element(index))
    }

    pub(super) fn write_place(&mut self, place: &Place, value: &Value) -> Walked<()> {
        if place.indices.is_empty() {
            self.state.set(place.cell, value.clone());
            return Ok(());
        }
        let whole = self.cell(place.cell)?;
        self.spend_on_pairs(&whole, value)?;
        let changed = whole.with_element(&place.indices, value);
        self.state.set(place.cell, changed);
        Ok(())
    }

    /// Reads a cell, or what it stands for.
    pub(super) fn read_cell(&mut self, cell: Cell) -> Walked<Value> {
        let held = self.cell(cell)?;
        let is_indirect = |it: &Value| matches!(it, Value::Shared(_) | Value::BufferField(..));
        if !held.alternatives().iter().any(is_indirect) {
            return Ok(held);
        }
        let read = held.alternatives().iter().map(|value| match value {
            Value::Shared(place) => self.read_place(place),
            Value::BufferField(place, bits) => {
                let buffer = self.read_place(place)?;
                self.spend_on(&buffer)?;
                Ok(buffer.bits(*bits))
            }
            value => Ok(value.clone()),
        });
        Ok(Value::any_of(read.collect::<Walked<Vec<_>>>()?))
    }

    pub(super) fn read_named(&mut self, id: NodeId) -> Walked<Value> {
        match self.namespace[id].object() {
            Some(Object::Data(_)) => self.read_cell(Cell::Named(id)),
            Some(Object::Field { .. } | Object::Opaque) => Ok(Value::Unknown),
            _ => Ok(Value::reference_to(id)),
        }
    }

    /// Notes the name if no table defines it.
    pub(super) fn resolve(&mut self, name: &Name) -> Walked<Option<NodeId>> {
        let found = self.namespace.resolve(name);
        if let (None, Some(frame)) = (found, self.frames.last()) {
            let event = (self.namespace.spell(name), frame.method);
            let is_certain = self.is_certain();
            self.spend(event.0.len() + self.effects.undefined.len())?;
            *self.effects.undefined.entry(event).or_default() |= is_certain;
        }
        Ok(found)
    }

    /// Where the buffer or package that a term gives is kept, unless it is a temporary one.
    pub(super) fn locate(&mut self, term: &'a Term) -> Walked<Option<Place>> {
        let value = match term {
            Term::Variable(number) => match self.cell(self.variable(*number))? {
                indirect @ (Value::Shared(_) | Value::Reference(_)) => indirect,
                _ => return Ok(Some(self.variable(*number).into())),
            },
            Term::Name(name) => match self.namespace.resolve_data(name) {
                Some(id) => Value::reference_to(id),
                None => self.value(term)?,
            },
            Term::Op(Op::DerefOf, operands) => self.value(&operands[0])?,
            _ => self.value(term)?,
        };
        Ok(match value {
            Value::Shared(place) | Value::Reference(place) => Some((*place).clone()),
            _ => None,
        })
    }

    pub(super) fn store(
        &mut self,
        target: &'a Term,
        value: &Value,
        keeps_type: bool,
    ) -> Walked<()> {
        let place = match target {
            Term::Nothing => None,
            Term::Variable(number @ ..FIRST_ARG) => Some(self.variable(*number).into()),
            Term::Name(name) => self.resolve(name)?.map(|id| Cell::Named(id).into()),
            Term::Variable(number) => match self.cell(self.variable(*number))? {
                Value::Reference(place) => Some((*place).clone()),
                _ => Some(self.variable(*number).into()),
            },
            _ => self.locate(target)?,
        };
        let Some(place) = place else { return Ok(()) };
        match place.named() {
            Some(id) => self.store_named(id, value, keeps_type),
            None => self.write_place(&place, value),
        }
    }

    fn store_named(&mut self, id: NodeId, value: &Value, keeps_type: bool) -> Walked<()> {
        match self.namespace[id].object() {
            Some(Object::Data(_)) => {}
            Some(Object::Field {
                region,
                offset,
                width,
            }) => return self.store_field(region, *offset, *width, value),
            _ => return Ok(()),
        }
        let old = self.cell(Cell::Named(id))?;
        self.spend_on_pairs(&old, value)?;
        if let Value::BufferField(place, bits) = &old {
            let buffer = self.read_place(place)?;
            self.spend_on_pairs(&buffer, value)?;
            return self.write_place(place, &buffer.with_bits(*bits, value));
        }
        let like = if keeps_type { &old } else { &Value::Unknown };
        let new = operators::convert(value, like, self.namespace.ones);
        self.state.set(Cell::Named(id), new);
        Ok(())
    }

    fn store_field(&mut self, region: &Name, offset: u64, width: u64, value: &Value) -> Walked<()> {
        let (Some(region), Some(frame)) = (self.namespace.resolve(region), self.frames.last())
        else {
            return Ok(());
        };
        let writer = frame.method;
        let port = self.cell(Cell::Named(region))?.integer();
        let is_postcode = port.and_then(|port| port.checked_add(offset / 8)) == Some(POSTCODE_PORT);
        if !is_postcode || offset % 8 != 0 || !matches!(width, 8 | 16 | 32) {
            return Ok(());
        }
        let is_certain = self.is_certain() && value.alternatives().len() == 1;
        for value in value.alternatives() {
            if let Value::Integer(Integer { value, origin }) = value {
                let code = *value as u32 & (u32::MAX >> (32 - width));
                let holder = origin.map_or(writer, |it| it.method);
                self.spend(STEPS_PER_EVENT + self.effects.postcodes.len() / 4)?;
                *self.effects.postcodes.entry((code, holder)).or_default() |= is_certain;
            }
        }
        Ok(())
    }
}
