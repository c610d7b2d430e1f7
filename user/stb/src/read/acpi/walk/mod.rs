// SPDX-License-Identifier: MIT OR Apache-2.0

//! Follows a method along every branch that it may take, and notes what it may do.
//!
//! Nothing is executed: hardware reads as unknown, and writes to it go nowhere. Where a condition
//! is unknown, both branches are followed and what they leave is joined.

mod expression;
mod flow;
mod invoke;
mod memory;
mod state;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
};

use indexmap::IndexMap;

use super::{
    facts::Delay, namespace::Namespace, reach::Reach, stores::Stores, term::NodeId, value::Value,
};
use crate::knowledge::condition::all;
use state::State;

const MAX_STEPS_IN_ALL: usize = 3_000_000;
/// Of terms and blocks, through all the calls.
const MAX_NESTING: usize = 128;
/// Work on a value costs one step for this much of its weight.
const WEIGHT_PER_STEP: usize = 16;
/// An event costs more than a term, which bounds the size of the report.
const STEPS_PER_EVENT: usize = 16;

/// The steps that one walk may take.
#[derive(Clone, Copy)]
pub enum Limit {
    /// For what a machine has hundreds of.
    Low = 2_000,
    Medium = 20_000,
    /// For the sleep path.
    High = 100_000,
}

struct OutOfSteps;

type Walked<T> = Result<T, OutOfSteps>;

/// What a call may do. An event is listed once, with `true` if any of its occurrences is certain.
#[derive(Default)]
pub struct Effects {
    /// Each code, with the method that holds its constant.
    pub postcodes: IndexMap<(u32, NodeId), bool>,
    pub notified: BTreeSet<NodeId>,
    /// Each name, with the method that uses it.
    pub undefined: IndexMap<(String, NodeId), bool>,
    pub delay: Delay,
    pub is_partial: bool,
}

/// A call in progress. Each `Option<State>` gathers the branches that left in that way.
#[derive(Default)]
struct Frame {
    method: NodeId,
    result: Option<Value>,
    returned: Option<State>,
    returns: usize,
    loops: Vec<Loop>,
}

#[derive(Default)]
struct Loop {
    broken: Option<State>,
    continued: Option<State>,
}

pub struct Walker<'a> {
    namespace: &'a Namespace,
    /// `None` takes each object to start as its table defines it.
    stores: Option<&'a Stores>,
    /// Indexed by node. If it is empty, every call is followed.
    reaches: &'a [Reach],
    /// Methods that cause no events and have proved too costly to follow again.
    costly: BTreeSet<NodeId>,
    /// What each named object may hold when a walk begins.
    initial: BTreeMap<NodeId, Value>,
    steps_in_all: usize,
    /// Those left to this walk, or to this call if it is rationed.
    steps: usize,
    /// The number of steps left at which rationing starts.
    reserve: usize,
    state: State,
    frames: Vec<Frame>,
    nesting: usize,
    /// Whether this lies in a branch that may not be taken.
    is_in_doubt: bool,
    /// Whether this lies in a later pass of a loop whose end is unknown.
    is_repeating: bool,
    effects: Effects,
}

impl<'a> Walker<'a> {
    pub fn new(namespace: &'a Namespace, stores: Option<&'a Stores>, reaches: &'a [Reach]) -> Self {
        Walker {
            namespace,
            stores,
            reaches,
            costly: BTreeSet::new(),
            initial: BTreeMap::new(),
            steps_in_all: MAX_STEPS_IN_ALL,
            steps: 0,
            reserve: 0,
            state: State::default(),
            frames: Vec::new(),
            nesting: 0,
            is_in_doubt: false,
            is_repeating: false,
            effects: Effects::default(),
        }
    }

    pub fn namespace(&self) -> &'a Namespace {
        self.namespace
    }

    /// A new walker that ignores stores: each named object starts as its table defines it.
    pub fn with_defaults(&self) -> Self {
        Walker::new(self.namespace, None, self.reaches)
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps_in_all == 0
    }

    /// Follows a method, or reads any other object.
    pub fn call(&mut self, id: NodeId, args: &[Value], limit: Limit) -> (Value, Effects) {
        self.walk(limit, |walker| {
            let result = walker.invoke(id, args)?;
            // The caller will go through all of it.
            walker.spend(result.weight()).map(|()| result)
        })
    }

    /// Follows a method whose result is of no interest.
    pub fn effects(&mut self, id: NodeId, args: &[Value], limit: Limit) -> Effects {
        if self.reach(id) < Reach::Events {
            return Effects::default();
        }
        self.call(id, args, limit).1
    }

    /// The value of an object such as `_HID`, if the device has one.
    pub fn child(&mut self, device: NodeId, segment: &[u8; 4], limit: Limit) -> Option<Value> {
        let id = self.namespace.child(device, segment)?;
        Some(self.call(id, &[], limit).0)
    }

    /// Whether each of the namespace's guards holds.
    pub fn guards(&mut self) -> Vec<Option<bool>> {
        let mut holds = Vec::new();
        for guard in &self.namespace.guards {
            let (value, _) = self.walk(Limit::Low, |walker| walker.value(&guard.condition));
            let outer = guard.outer.map_or(Some(true), |outer| holds[outer]);
            holds.push(all([outer, value.truth().map(|it| it == guard.wanted)]));
        }
        holds
    }

    fn walk(
        &mut self,
        limit: Limit,
        start: impl FnOnce(&mut Self) -> Walked<Value>,
    ) -> (Value, Effects) {
        let allowed = self.steps_in_all.min(limit as usize);
        (self.steps, self.reserve) = (allowed, allowed / 2);
        let value = start(self).unwrap_or_else(|OutOfSteps| {
            // The branches that were not followed may be quicker.
            self.state.min_delay_us = 0;
            self.give_up()
        });
        self.steps_in_all -= allowed - self.steps;
        let (state, mut effects) = (take(&mut self.state), take(&mut self.effects));
        effects.delay.min_us = state.min_delay_us;
        effects.delay.max_us = state.max_delay_us;
        self.frames.clear();
        (self.nesting, self.is_in_doubt, self.is_repeating) = (0, false, false);
        (value, effects)
    }

    fn spend(&mut self, steps: usize) -> Walked<()> {
        let left = self.steps.checked_sub(steps);
        self.steps = left.unwrap_or(0);
        left.map(drop).ok_or(OutOfSteps)
    }

    /// Pays for work on each alternative.
    fn spend_on(&mut self, value: &Value) -> Walked<()> {
        self.spend_on_pairs(value, &Value::Unknown)
    }

    /// Pays for work on each pair of alternatives.
    fn spend_on_pairs(&mut self, a: &Value, b: &Value) -> Walked<()> {
        let (a_count, b_count) = (a.alternatives().len(), b.alternatives().len());
        let weight = a.weight() * b_count + b.weight() * a_count;
        self.spend(a_count * b_count / 2 + weight / WEIGHT_PER_STEP)
    }

    fn reach(&self, method: NodeId) -> Reach {
        self.reaches.get(method.0).copied().unwrap_or(Reach::Events)
    }

    fn is_certain(&self) -> bool {
        let is_whole = |it: &Loop| it.broken.is_none() && it.continued.is_none();
        let none_left = |it: &Frame| it.returned.is_none() && it.loops.iter().all(is_whole);
        !self.is_in_doubt && self.frames.iter().all(none_left)
    }

    fn give_up(&mut self) -> Value {
        self.effects.is_partial = true;
        Value::Unknown
    }
}
