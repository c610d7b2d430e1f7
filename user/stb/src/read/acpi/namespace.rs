// SPDX-License-Identifier: MIT OR Apache-2.0

//! The tree of names that all the tables of a machine share.

use std::{collections::BTreeMap, rc::Rc};

use super::{
    facts::{printable, unpadded},
    term::{Name, NodeId, Path, Segment, Term},
};

pub const ROOT: NodeId = NodeId(0);
const MAX_DEPTH: usize = 32;
/// Definitions of one name beyond this many are dropped.
const MAX_DEFINITIONS: usize = 8;

#[derive(Debug)]
pub enum Object {
    Device,
    /// A `Name`, a region or a field of a buffer, with the term that gives its value.
    Data(Rc<Term>),
    /// `body` is an index into [`Namespace::bodies`].
    Method {
        args: u8,
        body: usize,
    },
    /// Some bits of a region.
    Field {
        region: Name,
        offset: u64,
        width: u64,
    },
    /// A value that only the hardware or the operating system knows.
    Opaque,
    Alias(Name),
    /// `\_OSI`, which the operating system provides.
    Osi,
    /// A processor, a thermal zone, a power resource, a mutex, an event or a predefined scope.
    Other,
}

#[derive(Debug)]
pub struct Definition {
    pub object: Object,
    /// An index into [`Namespace::guards`], unless the definition is always made.
    pub guard: Option<usize>,
}

/// The condition of an `If` outside any method, which decides what is defined.
#[derive(Debug)]
pub struct Guard {
    /// The guard that must hold as well. It has a lower index.
    pub outer: Option<usize>,
    pub condition: Rc<Term>,
    /// False for the `Else`.
    pub wanted: bool,
}

#[derive(Debug, Default)]
pub struct Node {
    pub parent: NodeId,
    pub segment: Segment,
    pub children: BTreeMap<Segment, NodeId>,
    /// Empty if the name is only mentioned, by `External` or `Scope`.
    pub definitions: Vec<Definition>,
    /// The number of arguments that an `External` gives it.
    pub external_args: u8,
    /// The method whose call creates it, if it is not created with its table.
    pub owner: Option<NodeId>,
    depth: usize,
}

#[derive(Debug, Default)]
pub struct Namespace {
    nodes: Vec<Node>,
    /// Each method, and its statements.
    pub bodies: Vec<(NodeId, Vec<Term>)>,
    /// The statements outside any method.
    pub statements: Vec<Term>,
    pub guards: Vec<Guard>,
    /// Each constant in the page of the SMU's mailboxes, with the method or scope that holds it.
    pub smu_addresses: Vec<(u32, NodeId)>,
    /// An integer with every bit set. The DSDT's revision decides between 32 and 64 bits.
    pub ones: u64,
    /// Whether a table says that another one defines a name for it.
    pub has_externals: bool,
}

impl std::ops::Index<NodeId> for Namespace {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl std::ops::IndexMut<NodeId> for Namespace {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0]
    }
}

impl Node {
    pub fn object(&self) -> Option<&Object> {
        self.definitions.first().map(|it| &it.object)
    }

    pub fn is_data(&self) -> bool {
        matches!(self.object(), Some(Object::Data(_)))
    }

    pub fn is_method(&self) -> bool {
        matches!(self.object(), Some(Object::Method { .. }))
    }

    /// Whether only the hardware or the operating system knows its value.
    pub fn is_hardware(&self) -> bool {
        matches!(self.object(), Some(Object::Field { .. } | Object::Opaque))
    }

    /// Whether it is defined, or `None` if that depends on a condition.
    pub fn exists(&self) -> Option<bool> {
        let is_certain = self.definitions.iter().any(|it| it.guard.is_none());
        (is_certain || self.definitions.is_empty()).then_some(is_certain)
    }
}

impl Namespace {
    pub fn new(ones: u64) -> Self {
        let mut namespace = Namespace {
            nodes: vec![Node::default()],
            ones,
            ..Namespace::default()
        };
        namespace.define(ROOT, Object::Other, None);
        let mut predefine = |segment: &Segment, object| {
            let id = namespace.add_child(ROOT, *segment);
            namespace.define(id, object, None);
        };
        for scope in [b"_GPE", b"_PR_", b"_SB_", b"_SI_", b"_TZ_", b"_GL_"] {
            predefine(scope, Object::Other);
        }
        predefine(b"_OS_", Object::Opaque);
        predefine(b"_REV", Object::Opaque);
        predefine(b"_OSI", Object::Osi);
        namespace
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// Adds a node, which hides any earlier one of the same name from what is parsed later.
    pub fn add_child(&mut self, parent: NodeId, segment: Segment) -> NodeId {
        let id = NodeId(self.nodes.len());
        self.nodes.push(Node {
            parent,
            segment,
            depth: self[parent].depth + 1,
            ..Node::default()
        });
        self[parent].children.insert(segment, id);
        id
    }

    /// The node at a path, which is added if need be. `None` if it lies too deep.
    pub fn mention(&mut self, path: &Path) -> Option<NodeId> {
        if self[path.start].depth + path.segments.len() > MAX_DEPTH {
            return None;
        }
        let step = |id, segment: &Segment| match self[id].children.get(segment) {
            Some(&child) => child,
            None => self.add_child(id, *segment),
        };
        Some(path.segments.iter().fold(path.start, step))
    }

    /// As in Linux, a name that is already defined keeps its first definition.
    pub fn define(&mut self, id: NodeId, object: Object, guard: Option<usize>) {
        let node = &mut self[id];
        let is_open = node.exists() != Some(true) || node.owner.is_some();
        if is_open && node.definitions.len() < MAX_DEFINITIONS {
            node.definitions.push(Definition { object, guard });
        }
    }

    /// Drops the definitions whose guards fail, and makes unconditional those whose guards hold.
    pub fn settle(&mut self, holds: &[Option<bool>]) {
        for node in &mut self.nodes {
            let mut is_settled = false;
            node.definitions.retain_mut(|definition| {
                let holds = definition.guard.map_or(Some(true), |guard| holds[guard]);
                let is_kept = holds != Some(false) && !is_settled;
                if holds == Some(true) {
                    definition.guard = None;
                    is_settled = node.owner.is_none();
                }
                is_kept
            });
        }
    }

    /// The first node that a path can mean and that `accept` takes.
    pub fn search(&self, path: &Path, accept: impl Fn(&Node) -> bool) -> Option<NodeId> {
        let mut scope = path.start;
        loop {
            let step = |id: NodeId, segment| self[id].children.get(segment).copied();
            let found = path.segments.iter().try_fold(scope, step);
            let found = found.filter(|&id| accept(&self[id]));
            if found.is_some() || !path.searches_up || scope == ROOT {
                return found;
            }
            scope = self[scope].parent;
        }
    }

    pub fn find(&self, path: &Path) -> Option<NodeId> {
        self.search(path, |node| node.object().is_some())
    }

    /// The defined object that a name means, behind any aliases.
    pub fn resolve<'a>(&'a self, mut name: &'a Name) -> Option<NodeId> {
        for _ in 0..MAX_DEFINITIONS {
            let id = match name {
                Name::Found(id) => *id,
                Name::Pending(path) => self.find(path)?,
            };
            match self[id].object()? {
                Object::Alias(other) => name = other,
                _ => return Some(id),
            }
        }
        None
    }

    /// The `Name`, region or field of a buffer that a name means.
    pub fn resolve_data(&self, name: &Name) -> Option<NodeId> {
        self.resolve(name).filter(|&id| self[id].is_data())
    }

    /// The defined object directly below `parent`.
    pub fn child(&self, parent: NodeId, segment: &Segment) -> Option<NodeId> {
        self.resolve(&Name::Found(*self[parent].children.get(segment)?))
    }

    /// The defined object that a string such as `\_SB.GPIO` names.
    pub fn find_text(&self, scope: NodeId, text: &[u8]) -> Option<NodeId> {
        let (mut start, mut rest) = (scope, text);
        while let [prefix @ (b'\\' | b'^'), after @ ..] = rest {
            start = match prefix {
                b'^' => self[start].parent,
                _ => ROOT,
            };
            rest = after;
        }
        let pad = |part: &[u8]| {
            let mut segment = *b"____";
            segment.get_mut(..part.len())?.copy_from_slice(part);
            segment.make_ascii_uppercase();
            Some(segment)
        };
        let segments: Vec<_> = rest.split(|&c| c == b'.').map(pad).collect::<Option<_>>()?;
        let searches_up = segments.len() == 1 && rest.len() == text.len();
        self.find(&Path {
            start,
            searches_up,
            segments,
        })
    }

    pub fn path(&self, mut id: NodeId) -> String {
        let mut segments = Vec::new();
        while id != ROOT {
            segments.push(self[id].segment);
            id = self[id].parent;
        }
        segments.reverse();
        format!("\\{}", dotted(&segments))
    }

    /// A name for a message. One that is searched for has no single path, and stays as it is.
    pub fn spell(&self, name: &Name) -> String {
        match name {
            Name::Found(id) => self.path(*id),
            Name::Pending(path) if path.searches_up => dotted(&path.segments),
            Name::Pending(path) if path.start == ROOT => format!("\\{}", dotted(&path.segments)),
            Name::Pending(path) => format!("{}.{}", self.path(path.start), dotted(&path.segments)),
        }
    }
}

fn dotted(segments: &[Segment]) -> String {
    let plain = |segment: &Segment| unpadded(&printable(segment)).to_owned();
    segments.iter().map(plain).collect::<Vec<_>>().join(".")
}
