// SPDX-License-Identifier: MIT OR Apache-2.0

//! Calls of methods, and passing over those that take too many steps.

use std::mem::take;

use super::{Frame, OutOfSteps, Walked, Walker};
use crate::read::acpi::{
    namespace::Object,
    operators,
    reach::Reach,
    term::{Name, NodeId, Term, FIRST_ARG},
    value::{Cell, Value},
};

/// Once a walk has used half of its steps, each new call gets only so many. That is enough for a
/// postcode, and lets the methods in progress reach their ends.
const RATION: usize = 400;
/// A method that causes no events is not followed again after one call of it took so many.
const COSTLY_STEPS: usize = 2_000;

impl<'a> Walker<'a> {
    pub(super) fn name_or_call(&mut self, name: &Name, terms: &'a [Term]) -> Walked<Value> {
        let found = self.resolve(name)?;
        let mut args = self.values(terms)?;
        for (arg, term) in args.iter_mut().zip(terms) {
            let is_stored = match term {
                Term::Name(name) => self.namespace.resolve_data(name).is_some(),
                term => matches!(term, Term::Variable(_)),
            };
            if is_stored && matches!(arg.alternatives()[0], Value::Buffer(_) | Value::Package(_)) {
                // A wide field of a buffer reads as a buffer, but is passed as a copy.
                if let Some(place) = self.locate(term)? {
                    if self.read_place(&place)? == *arg {
                        *arg = Value::Shared(place.into());
                    }
                }
            }
        }
        let Some(id) = found else {
            return Ok(Value::Unknown);
        };
        if !self.namespace[id].is_method() {
            return self.invoke(id, &args);
        }
        if self.costly.contains(&id) {
            return self.pass_over(id, &args);
        }
        if self.steps < self.reserve {
            return self.rationed_call(id, &args);
        }
        let (before, result) = (self.steps, self.invoke(id, &args));
        let is_costly = before - self.steps > COSTLY_STEPS;
        if is_costly && self.reach(id) < Reach::Events && self.stores.is_some() {
            self.costly.insert(id);
        }
        result
    }

    fn rationed_call(&mut self, method: NodeId, args: &[Value]) -> Walked<Value> {
        let (state, depth) = (self.fork()?, self.frames.len());
        let context = (self.nesting, self.is_in_doubt, self.is_repeating);
        let (spared, reserve) = (self.steps.saturating_sub(RATION), take(&mut self.reserve));
        self.steps -= spared;
        let result = self.invoke(method, args);
        (self.steps, self.reserve) = (self.steps + spared, reserve);
        result.or_else(|OutOfSteps| {
            self.state = state;
            self.frames.truncate(depth);
            (self.nesting, self.is_in_doubt, self.is_repeating) = context;
            self.effects.is_partial |= self.reach(method) == Reach::Events;
            self.pass_over(method, args)
        })
    }

    /// In place of a call: forgets all that it may have changed.
    fn pass_over(&mut self, method: NodeId, args: &[Value]) -> Walked<Value> {
        if self.reach(method) == Reach::Result {
            return Ok(Value::Unknown);
        }
        for arg in args {
            if let Value::Shared(place) | Value::Reference(place) = arg {
                self.write_place(place, &Value::Unknown)?;
            }
        }
        let namespace = self.namespace;
        self.spend(self.state.cells.len() / 4)?;
        // Without its cell, an object has the value that allows for every store to it.
        let is_lasting =
            |cell: &Cell| matches!(*cell, Cell::Named(id) if namespace[id].owner.is_none());
        self.state.cells.retain(|(cell, _)| !is_lasting(cell));
        Ok(Value::Unknown)
    }

    pub(super) fn invoke(&mut self, id: NodeId, args: &[Value]) -> Walked<Value> {
        let namespace = self.namespace;
        match namespace[id].object() {
            Some(Object::Method { .. }) => {}
            Some(Object::Osi) => return Ok(operators::osi(args.first(), namespace.ones)),
            _ => return self.read_named(id),
        }
        if self.frames.iter().filter(|it| it.method == id).count() > 1 {
            return Ok(self.give_up());
        }
        self.frames.push(Frame {
            method: id,
            ..Frame::default()
        });
        for (number, value) in (FIRST_ARG..).zip(args) {
            self.state.set(self.variable(number), value.clone());
        }
        // A method that is defined under several conditions may be any of its definitions.
        let definitions = &namespace[id].definitions;
        let was_in_doubt = self.is_in_doubt;
        self.is_in_doubt |= definitions.len() > 1;
        for (index, definition) in definitions.iter().enumerate() {
            let for_next = (index + 1 < definitions.len()).then(|| self.state.clone());
            if let Object::Method { body, .. } = definition.object {
                if self.block(&namespace.bodies[body].1)? {
                    self.leave(None)?;
                }
            }
            self.state = for_next.unwrap_or_default();
        }
        self.is_in_doubt = was_in_doubt;
        self.finish_call(id)
    }

    fn finish_call(&mut self, method: NodeId) -> Walked<Value> {
        let (namespace, depth) = (self.namespace, self.frames.len());
        let frame = self.frames.pop().unwrap_or_default();
        let Some(mut state) = frame.returned else {
            return Ok(self.give_up());
        };
        self.spend(1 + state.cells.len() / 4)?;
        state.cells.retain(|(cell, _)| match *cell {
            Cell::Named(id) => namespace[id].owner != Some(method),
            Cell::Variable { call_depth, .. } => call_depth < depth,
        });
        self.state = state;
        Ok(frame.result.unwrap_or(Value::Unknown))
    }
}
