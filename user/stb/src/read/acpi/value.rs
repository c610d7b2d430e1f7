// SPDX-License-Identifier: MIT OR Apache-2.0

//! What is known of a value: exactly, in part, as one of a few, or not at all.

use std::{rc::Rc, slice};

use itertools::Itertools;

use super::term::NodeId;

const MAX_ALTERNATIVES: usize = 16;
/// A longer buffer, string or package is unknown.
pub const MAX_LEN: usize = 4096;
const MAX_WEIGHT: usize = 8192;
pub const MAX_PACKAGE_DEPTH: usize = 8;

/// `None` is a byte that is unknown.
pub type Bytes = [Option<u8>];

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Unknown,
    Integer(Integer),
    String(Rc<[u8]>),
    Buffer(Rc<Bytes>),
    Package(Rc<Package>),
    /// From `RefOf` or `Index`, or the name of a device.
    Reference(Rc<Place>),
    /// An argument that is the caller's own buffer or package, and not a copy.
    Shared(Rc<Place>),
    /// A field of a buffer, and where it lies if that is known.
    BufferField(Rc<Place>, Option<Bits>),
    /// Two or more, none of which is itself `OneOf`.
    OneOf(Rc<[Value]>),
}

#[derive(Clone, Copy, Debug)]
pub struct Integer {
    pub value: u64,
    pub origin: Option<Origin>,
}

/// The method whose constant a number was worked out from. The outermost one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub call_depth: usize,
    pub method: NodeId,
}

impl PartialEq for Integer {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

#[derive(Debug)]
pub struct Package {
    pub items: Vec<Value>,
    weight: usize,
    depth: usize,
}

impl PartialEq for Package {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.items == other.items
    }
}

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Named(NodeId),
    Variable { call_depth: usize, number: u8 },
}

/// A cell, or an element in it. An index of `None` is unknown.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub cell: Cell,
    pub indices: Vec<Option<usize>>,
}

impl Place {
    /// The named object, if this is the whole of one.
    pub fn named(&self) -> Option<NodeId> {
        match self.cell {
            Cell::Named(id) if self.indices.is_empty() => Some(id),
            _ => None,
        }
    }
}

impl From<Cell> for Place {
    fn from(cell: Cell) -> Self {
        Place {
            cell,
            indices: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bits {
    offset: usize,
    width: usize,
}

impl Bits {
    /// `offset` counts in units of `unit` bits.
    pub fn new(offset: &Value, unit: u64, width: &Value) -> Option<Self> {
        let (offset, width) = (offset.integer()?.checked_mul(unit)?, width.integer()?);
        let fits = offset.checked_add(width)? <= 8 * MAX_LEN as u64;
        fits.then_some(Bits {
            offset: offset as usize,
            width: width as usize,
        })
    }
}

impl From<u64> for Value {
    fn from(value: u64) -> Self {
        Value::Integer(Integer {
            value,
            origin: None,
        })
    }
}

impl From<Option<u64>> for Value {
    fn from(value: Option<u64>) -> Self {
        value.map_or(Value::Unknown, Value::from)
    }
}

/// The answer that all give, if they give the same one.
pub fn agreed<T: PartialEq>(answers: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    answers.into_iter().all_equal_value().ok()?
}

impl Value {
    pub fn reference_to(id: NodeId) -> Value {
        Value::Reference(Rc::new(Cell::Named(id).into()))
    }

    pub fn string(text: Rc<[u8]>) -> Value {
        if text.len() > MAX_LEN {
            return Value::Unknown;
        }
        Value::String(text)
    }

    pub fn buffer(bytes: Vec<Option<u8>>) -> Value {
        if bytes.len() > MAX_LEN {
            return Value::Unknown;
        }
        Value::Buffer(bytes.into())
    }

    pub fn package(items: Vec<Value>) -> Value {
        let weight = 1 + items.iter().map(Value::weight).sum::<usize>();
        let depth = 1 + items.iter().map(Value::depth).max().unwrap_or(0);
        if weight > MAX_WEIGHT || depth > MAX_PACKAGE_DEPTH {
            return Value::Unknown;
        }
        Value::Package(Rc::new(Package {
            items,
            weight,
            depth,
        }))
    }

    /// Roughly the work of copying or comparing it.
    pub fn weight(&self) -> usize {
        match self {
            Value::String(text) => 1 + text.len() / 16,
            Value::Buffer(bytes) => 1 + bytes.len() / 4,
            Value::Package(package) => package.weight,
            Value::OneOf(values) => values.iter().map(Value::weight).sum(),
            _ => 1,
        }
    }

    fn depth(&self) -> usize {
        match self {
            Value::Package(package) => package.depth,
            Value::OneOf(values) => values.iter().map(Value::depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    pub fn alternatives(&self) -> &[Value] {
        match self {
            Value::OneOf(values) => values,
            value => slice::from_ref(value),
        }
    }

    /// The elements of a package. Anything else has none.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::Package(package) => &package.items,
            _ => &[],
        }
    }

    /// The number that it always is. A buffer converts to one, as it does for an operator.
    pub fn integer(&self) -> Option<u64> {
        match self {
            Value::Integer(integer) => Some(integer.value),
            Value::Buffer(bytes) => {
                let mut high_first = bytes.iter().take(8).rev();
                high_first.try_fold(0, |high, byte| Some((high << 8) | u64::from((*byte)?)))
            }
            Value::OneOf(_) => self.agreed(Value::integer),
            _ => None,
        }
    }

    pub fn index(&self) -> Option<usize> {
        self.integer()?.try_into().ok()
    }

    pub fn truth(&self) -> Option<bool> {
        self.agreed(|it| Some(it.integer()? != 0))
    }

    /// The answer that each alternative gives, if they give the same one.
    pub fn agreed<T: PartialEq>(&self, ask: impl Fn(&Value) -> Option<T>) -> Option<T> {
        agreed(self.alternatives().iter().map(ask))
    }

    /// Its bytes as a buffer, where an integer has `integer_len` of them.
    pub fn bytes(&self, integer_len: usize) -> Option<Vec<Option<u8>>> {
        let known = |bytes: &[u8]| bytes.iter().copied().map(Some).collect();
        match self {
            Value::Integer(integer) => Some(known(&integer.value.to_le_bytes()[..integer_len])),
            Value::String(text) => Some(known(&[text, &[0][..]].concat())),
            Value::Buffer(bytes) => Some(bytes.to_vec()),
            _ => None,
        }
    }

    /// Any one of these values.
    pub fn any_of(values: impl IntoIterator<Item = Value>) -> Value {
        let joined = values.into_iter().reduce(|a, b| a.join(&b));
        joined.unwrap_or(Value::Unknown)
    }

    pub fn map(&self, mut apply: impl FnMut(&Value) -> Value) -> Value {
        match self {
            Value::OneOf(values) => Value::any_of(values.iter().map(apply)),
            value => apply(value),
        }
    }

    /// As [`Value::map`], where `None` is unknown.
    pub fn try_map(&self, apply: impl Fn(&Value) -> Option<Value>) -> Value {
        self.map(|value| apply(value).unwrap_or(Value::Unknown))
    }

    /// Either this value or the other.
    pub fn join(&self, other: &Value) -> Value {
        if self == other {
            return self.clone();
        }
        if let Some(package) = self.zip_packages(other, Value::join) {
            return package;
        }
        let mut values = self.alternatives().to_vec();
        for value in other.alternatives() {
            if !values.iter().any(|it| it.covers(value)) {
                values.retain(|it| !value.covers(it));
                values.push(value.clone());
            }
        }
        match &values[..] {
            [only] => only.clone(),
            [first, rest @ ..] if values.len() > MAX_ALTERNATIVES => {
                rest.iter().fold(first.clone(), |all, it| all.widen(it))
            }
            _ => Value::OneOf(values.into()),
        }
    }

    /// Whether the other is the same, or is this buffer with some of its unknown bytes filled in.
    fn covers(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Buffer(a), Value::Buffer(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.is_none() || a == b)
            }
            _ => self == other,
        }
    }

    /// Only what both have in common. Unlike [`Value::join`], repeating it soon changes nothing.
    pub fn widen(&self, other: &Value) -> Value {
        match (self, other) {
            _ if self == other => self.clone(),
            (Value::Buffer(a), Value::Buffer(b)) if a.len() == b.len() => {
                let common = a.iter().zip(&**b).map(|(a, b)| a.filter(|_| a == b));
                Value::Buffer(common.collect())
            }
            _ => self
                .zip_packages(other, Value::widen)
                .unwrap_or(Value::Unknown),
        }
    }

    fn zip_packages(&self, other: &Value, merge: fn(&Value, &Value) -> Value) -> Option<Value> {
        let (Value::Package(a), Value::Package(b)) = (self, other) else {
            return None;
        };
        let merged = a.items.iter().zip(&b.items).map(|(a, b)| merge(a, b));
        (a.items.len() == b.items.len()).then(|| Value::package(merged.collect()))
    }

    pub fn element(&self, index: Option<usize>) -> Value {
        self.try_map(|value| match value {
            Value::Package(package) => package.items.get(index?).cloned(),
            Value::Buffer(bytes) => Some(u64::from((*bytes.get(index?)?)?).into()),
            Value::String(text) => Some(u64::from(*text.get(index?)?).into()),
            _ => None,
        })
    }

    /// A copy in which `new` is at these indices.
    pub fn with_element(&self, indices: &[Option<usize>], new: &Value) -> Value {
        let Some((&index, deeper)) = indices.split_first() else {
            return new.clone();
        };
        self.map(|value| match value {
            Value::Package(package) => {
                let updated = |(at, item): (usize, &Value)| match index {
                    Some(index) if index == at => item.with_element(deeper, new),
                    Some(_) => item.clone(),
                    None => item.with_element(deeper, &Value::Unknown),
                };
                Value::package(package.items.iter().enumerate().map(updated).collect())
            }
            _ => {
                let index = Value::from(index.map(|index| index as u64));
                value.with_bits(Bits::new(&index, 8, &8.into()), new)
            }
        })
    }

    /// What a field of this buffer holds.
    pub fn bits(&self, bits: Option<Bits>) -> Value {
        self.try_map(|value| {
            let (Value::Buffer(bytes), Bits { offset, width }) = (value, bits?) else {
                return None;
            };
            let mut field = vec![Some(0); width.div_ceil(8)];
            copy_bits(bytes, offset, &mut field, 0, width)?;
            let field = Value::buffer(field);
            if width > 64 {
                return Some(field);
            }
            field.integer().map(Value::from)
        })
    }

    /// A copy of this buffer in which a field holds `new`.
    pub fn with_bits(&self, bits: Option<Bits>, new: &Value) -> Value {
        let write = |value: &Value, new: &Value| {
            let Value::Buffer(bytes) = value else {
                return None;
            };
            let Some(Bits { offset, width }) = bits else {
                return Some(Value::buffer(vec![None; bytes.len()]));
            };
            let (mut bytes, len) = (bytes.to_vec(), width.div_ceil(8));
            let mut field = new.bytes(8).unwrap_or(vec![None; len]);
            field.resize(len, Some(0));
            copy_bits(&field, 0, &mut bytes, offset, width)?;
            Some(Value::buffer(bytes))
        };
        self.map(|value| new.try_map(|new| write(value, new)))
    }
}

/// `None` if the bits do not lie inside both buffers.
fn copy_bits(from: &Bytes, start: usize, to: &mut Bytes, at: usize, width: usize) -> Option<()> {
    if (start | at | width) % 8 == 0 {
        let bytes = from.get(start / 8..(start + width) / 8)?;
        to.get_mut(at / 8..(at + width) / 8)?.copy_from_slice(bytes);
        return Some(());
    }
    for (source, target) in (start..start + width).zip(at..) {
        let bit = from.get(source / 8)?.map(|byte| (byte >> (source % 8)) & 1);
        let (byte, shift) = (to.get_mut(target / 8)?, target % 8);
        *byte = byte
            .zip(bit)
            .map(|(byte, bit)| (byte & !(1 << shift)) | (bit << shift));
    }
    Some(())
}
