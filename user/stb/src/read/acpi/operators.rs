// SPDX-License-Identifier: MIT OR Apache-2.0

//! AML's operators, on values that may be unknown. `ones` is an integer with every bit set.

use std::{cmp::Ordering, rc::Rc};

use super::{
    resources,
    term::{Binary, Unary},
    value::{Integer, Value},
};
use crate::knowledge::condition::{all, any};

fn integer_len(ones: u64) -> usize {
    ones.count_ones() as usize / 8
}

pub fn boolean(truth: Option<bool>, ones: u64) -> Value {
    truth.map(|truth| if truth { ones } else { 0 }).into()
}

/// A number that keeps the outermost origin of its operands.
fn derived(value: u64, operands: &[&Value]) -> Value {
    let origins = operands.iter().filter_map(|operand| match operand {
        Value::Integer(integer) => integer.origin,
        _ => None,
    });
    Value::Integer(Integer {
        value,
        origin: origins.min(),
    })
}

pub fn unary(op: Unary, operand: &Value, ones: u64) -> Value {
    operand.try_map(|operand| {
        let result = match (op, operand) {
            (Unary::LogicalNot, _) => return Some(boolean(Some(!operand.truth()?), ones)),
            (Unary::ToBuffer, _) => return operand.bytes(integer_len(ones)).map(Value::buffer),
            (Unary::SizeOf, Value::String(text)) => text.len() as u64,
            (Unary::SizeOf, Value::Buffer(bytes)) => bytes.len() as u64,
            (Unary::SizeOf, Value::Package(package)) => package.items.len() as u64,
            (Unary::SizeOf, _) => return None,
            (Unary::ToInteger, _) => operand.integer()?,
            (Unary::Not, _) => !operand.integer()?,
            (Unary::FindSetLeftBit, _) => (64 - operand.integer()?.leading_zeros()).into(),
            (Unary::FindSetRightBit, _) => ((operand.integer()?.trailing_zeros() + 1) % 65).into(),
        };
        Some(derived(result & ones, &[operand]))
    })
}

pub fn binary(op: Binary, a: &Value, b: &Value, ones: u64) -> Value {
    let apply = |a: &Value, b: &Value| {
        let is = |wanted| Some(boolean(Some(compare(a, b, ones)? == wanted), ones));
        match op {
            Binary::LogicalAnd => Some(boolean(all([a.truth(), b.truth()]), ones)),
            Binary::LogicalOr => Some(boolean(any([a.truth(), b.truth()]), ones)),
            Binary::Equal => is(Ordering::Equal),
            Binary::Greater => is(Ordering::Greater),
            Binary::Less => is(Ordering::Less),
            Binary::Concatenate => concatenate(a, b, ones),
            Binary::ConcatenateResources => {
                resources::concatenate(&a.bytes(0)?, &b.bytes(0)?).map(Value::buffer)
            }
            Binary::ToString => {
                let bytes = a.bytes(integer_len(ones))?.into_iter().take(b.index()?);
                let text: Option<_> = bytes.take_while(|&byte| byte != Some(0)).collect();
                text.map(Value::string)
            }
            _ => {
                let result = arithmetic(op, a.integer()? & ones, b.integer()? & ones)?;
                Some(derived(result & ones, &[a, b]))
            }
        }
    };
    a.map(|a| b.try_map(|b| apply(a, b)))
}

fn arithmetic(op: Binary, a: u64, b: u64) -> Option<u64> {
    Some(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Subtract => a.wrapping_sub(b),
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Quotient => a.checked_div(b)?,
        Binary::Mod => a.checked_rem(b)?,
        Binary::ShiftLeft | Binary::ShiftRight if b >= 64 => 0,
        Binary::ShiftLeft => a << b,
        Binary::ShiftRight => a >> b,
        Binary::And => a & b,
        Binary::Nand => !(a & b),
        Binary::Or => a | b,
        Binary::Nor => !(a | b),
        Binary::Xor => a ^ b,
        _ => return None,
    })
}

/// The second operand is converted to the type of the first.
fn compare(a: &Value, b: &Value, ones: u64) -> Option<Ordering> {
    match (a, b) {
        (Value::Integer(a), _) => Some(a.value.cmp(&(b.integer()? & ones))),
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Buffer(a), _) => {
            let b = b.bytes(integer_len(ones))?;
            match a.iter().zip(&b).find(|(a, b)| a.is_none() || a != b) {
                Some((a, b)) => Some((*a)?.cmp(&(*b)?)),
                None => Some(a.len().cmp(&b.len())),
            }
        }
        _ => None,
    }
}

fn concatenate(a: &Value, b: &Value, ones: u64) -> Option<Value> {
    let len = integer_len(ones);
    match (a, b) {
        (Value::String(a), Value::String(b)) => Some(Value::string([&**a, b].concat().into())),
        (Value::Buffer(_), _) | (Value::Integer(_), Value::Integer(_)) => {
            Some(Value::buffer([a.bytes(len)?, b.bytes(len)?].concat()))
        }
        _ => None,
    }
}

pub fn mid(source: &Value, start: &Value, len: &Value) -> Value {
    fn part<T: Copy>(all: &[T], start: usize, len: usize) -> Rc<[T]> {
        all.iter().skip(start).take(len).copied().collect()
    }
    source.try_map(|source| match source {
        Value::String(text) => Some(Value::String(part(text, start.index()?, len.index()?))),
        Value::Buffer(bytes) => Some(Value::Buffer(part(bytes, start.index()?, len.index()?))),
        _ => None,
    })
}

/// `Match`: the index of the first element that passes two tests, or `ones`.
pub fn find_match(operands: &[Value], ones: u64) -> Option<u64> {
    let [Value::Package(package), first_test, first, second_test, second, start] = operands else {
        return None;
    };
    let passes = |item: &Value, test: &Value, other: &Value| {
        let test: fn(Ordering) -> bool = match test.integer()? {
            0 => return Some(true),
            1 => Ordering::is_eq,
            2 => Ordering::is_le,
            3 => Ordering::is_lt,
            4 => Ordering::is_ge,
            5 => Ordering::is_gt,
            _ => return None,
        };
        Some(test(compare(other, item, ones)?.reverse()))
    };
    for (index, item) in package.items.iter().enumerate().skip(start.index()?) {
        let passes_first = passes(item, first_test, first);
        if all([passes_first, passes(item, second_test, second)])? {
            return Some(index as u64);
        }
    }
    Some(ones)
}

/// What a named object holds after a `Store`, which changes neither its type nor a buffer's size.
pub fn convert(new: &Value, old: &Value, ones: u64) -> Value {
    new.map(|new| match (&old.alternatives()[0], new) {
        (Value::Integer(_), Value::Buffer(_)) => unary(Unary::ToInteger, new, ones),
        (Value::Buffer(old), _) if !old.is_empty() => {
            let mut bytes = new
                .bytes(integer_len(ones))
                .unwrap_or(vec![None; old.len()]);
            bytes.resize(old.len(), Some(0));
            Value::buffer(bytes)
        }
        _ => new.clone(),
    })
}

/// `_OSI`, as Linux answers it: yes to each Windows in `drivers/acpi/acpica/utosi.c`.
pub fn osi(interface: Option<&Value>, ones: u64) -> Value {
    const WINDOWS: [&str; 23] = [
        "2000",
        "2001",
        "2001 SP1",
        "2001.1",
        "2001 SP2",
        "2001.1 SP1",
        "2006",
        "2006.1",
        "2006 SP1",
        "2006 SP2",
        "2009",
        "2012",
        "2013",
        "2015",
        "2016",
        "2017",
        "2017.2",
        "2018",
        "2018.2",
        "2019",
        "2020",
        "2021",
        "2022",
    ];
    let Some(Value::String(name)) = interface else {
        return Value::Unknown;
    };
    let version = name.strip_prefix(b"Windows ");
    let is_listed = WINDOWS.iter().any(|it| version == Some(it.as_bytes()));
    boolean(is_listed.then_some(true), ones)
}
