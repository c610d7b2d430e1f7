// SPDX-License-Identifier: MIT OR Apache-2.0

//! Branches and loops. A function that returns `bool` says whether some branch reaches its end.

use std::mem::take;

use super::{state::State, Loop, Walked, Walker, MAX_NESTING, WEIGHT_PER_STEP};
use crate::read::acpi::{reach::Reach, term::Term, value::Value};

/// A loop that runs for longer is treated as one whose end is unknown.
const MAX_PASSES: usize = 256;

impl<'a> Walker<'a> {
    pub(super) fn leave(&mut self, value: Option<Value>) -> Walked<()> {
        let Some(frame) = self.frames.last_mut() else {
            return Ok(());
        };
        let (earlier, results) = (frame.returned.take(), [frame.result.take(), value]);
        self.spend(results.iter().flatten().map(Value::weight).sum::<usize>() / WEIGHT_PER_STEP)?;
        let returned = self.join(earlier)?;
        if let Some(frame) = self.frames.last_mut() {
            frame.result = results.into_iter().flatten().reduce(|a, b| a.join(&b));
            frame.returned = Some(returned);
            frame.returns += 1;
        }
        Ok(())
    }

    pub(super) fn block(&mut self, terms: &'a [Term]) -> Walked<bool> {
        if self.nesting >= MAX_NESTING {
            self.give_up();
            return Ok(true);
        }
        self.nesting += 1;
        let mut goes_on = true;
        for term in terms {
            goes_on = self.statement(term)?;
            if !goes_on {
                break;
            }
        }
        self.nesting -= 1;
        Ok(goes_on)
    }

    fn statement(&mut self, term: &'a Term) -> Walked<bool> {
        self.spend(1)?;
        let only_gives_result = |name| {
            let method = self.namespace.resolve(name);
            method.is_some_and(|id| self.reach(id) == Reach::Result)
        };
        match term {
            Term::If(arms, otherwise) => self.conditional(arms, otherwise),
            Term::While(condition, body) => self.repeat(condition, body),
            Term::Return(value) => {
                let value = self.value(value)?;
                self.leave(Some(value)).map(|()| false)
            }
            Term::Break => self.jump(|it| &mut it.broken),
            Term::Continue => self.jump(|it| &mut it.continued),
            Term::Call(name, args) if only_gives_result(name) => self.values(args).map(|_| true),
            _ => self.value(term).map(|_| true),
        }
    }

    fn innermost_loop(&mut self) -> Option<&mut Loop> {
        self.frames.last_mut()?.loops.last_mut()
    }

    fn jump(&mut self, exit: fn(&mut Loop) -> &mut Option<State>) -> Walked<bool> {
        let Some(earlier) = self.innermost_loop().map(|it| exit(it).take()) else {
            return Ok(true);
        };
        let joined = self.join(earlier)?;
        if let Some(innermost) = self.innermost_loop() {
            *exit(innermost) = Some(joined);
        }
        Ok(false)
    }

    fn conditional(
        &mut self,
        arms: &'a [(Term, Vec<Term>)],
        otherwise: &'a [Term],
    ) -> Walked<bool> {
        let (was_in_doubt, mut last, mut after) = (self.is_in_doubt, otherwise, None);
        for (condition, body) in arms {
            match self.value(condition)?.truth() {
                Some(false) => {}
                Some(true) => {
                    last = body;
                    break;
                }
                None => {
                    self.is_in_doubt = true;
                    let not_taken = self.fork()?;
                    if self.block(body)? {
                        after = Some(self.join(after)?);
                    }
                    self.state = not_taken;
                }
            }
        }
        if self.block(last)? {
            after = Some(self.join(after)?);
        }
        self.is_in_doubt = was_in_doubt;
        Ok(self.resume(after))
    }

    /// Goes round for as long as the condition is known. Once it is unknown whether the loop has
    /// ended, whatever a pass changes becomes unknown, until a pass changes nothing.
    fn repeat(&mut self, condition: &'a Term, body: &'a [Term]) -> Walked<bool> {
        let before = (self.is_in_doubt, self.is_repeating);
        let Some(frame) = self.frames.last_mut() else {
            return Ok(true);
        };
        frame.loops.push(Loop::default());
        let returns = frame.returns;
        let mut previous: Option<State> = None;
        for pass in 1.. {
            let truth = self.value(condition)?.truth();
            if truth != Some(true) {
                let staying = self.fork()?;
                self.jump(|it| &mut it.broken)?;
                self.state = staying;
            }
            if truth == Some(false) || !self.pass(body)? {
                break;
            }
            let may_have_ended = self.innermost_loop().is_some_and(|it| it.broken.is_some())
                || self.frames.last().is_some_and(|it| it.returns > returns);
            if may_have_ended || pass >= MAX_PASSES {
                (self.is_in_doubt, self.is_repeating) = (true, true);
                if let Some(previous) = previous {
                    self.state = self.merge(previous.clone(), Value::widen)?;
                    if self.state.cells == previous.cells {
                        break;
                    }
                }
                previous = Some(self.fork()?);
            }
        }
        (self.is_in_doubt, self.is_repeating) = before;
        let ended = self.frames.last_mut().and_then(|it| it.loops.pop()?.broken);
        Ok(self.resume(ended))
    }

    fn pass(&mut self, body: &'a [Term]) -> Walked<bool> {
        if self.block(body)? {
            self.jump(|it| &mut it.continued)?;
        }
        let continued = self.innermost_loop().and_then(|it| it.continued.take());
        Ok(self.resume(continued))
    }

    fn resume(&mut self, state: Option<State>) -> bool {
        state.map(|state| self.state = state).is_some()
    }

    pub(super) fn fork(&mut self) -> Walked<State> {
        self.spend(1 + self.state.cells.len() / 4)?;
        Ok(self.state.clone())
    }

    /// Takes the present state, joined with that of other branches.
    fn join(&mut self, others: Option<State>) -> Walked<State> {
        match others {
            Some(others) => self.merge(others, Value::join),
            None => Ok(take(&mut self.state)),
        }
    }

    fn merge(&mut self, others: State, merge: fn(&Value, &Value) -> Value) -> Walked<State> {
        let merged = others.merge(take(&mut self.state), merge, |cell| self.unwritten(cell))?;
        let weight: usize = merged.cells.iter().map(|(_, value)| value.weight()).sum();
        self.spend(1 + merged.cells.len() / 2 + weight / WEIGHT_PER_STEP)?;
        Ok(merged)
    }
}
