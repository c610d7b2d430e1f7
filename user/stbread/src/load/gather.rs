// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes one capture of the files that may be one machine's.

use stb::{fleet::Arrangement, Capture, Kind, Part};

use super::{
    files::refusal,
    tree::{Content, Node},
    Loader,
};

struct Gathering<'a> {
    loader: Loader<'a>,
    all: Capture,
    arrangement: Arrangement,
    /// How many files have given parts.
    taken: usize,
}

impl Loader<'_> {
    /// One capture of all below `folder`, and how its files turn out to be arranged. `None` if they
    /// are more than one machine gives; it reads no further than it takes to see that.
    pub(super) fn gather(
        self,
        folder: &Node,
        arrangement: Arrangement,
    ) -> Option<(Capture, Arrangement)> {
        let has_bundles = folder.leaves().filter(|it| it.is_bundle()).nth(1).is_some();
        if has_bundles || folder.leaves().any(|it| it.store().is_some()) {
            return None;
        }
        let mut gathering = Gathering {
            loader: self,
            all: Capture::default(),
            arrangement,
            taken: 0,
        };
        gathering.add_all(folder.entries())?;
        let arrangement = match gathering.taken {
            0 => return None,
            _ if arrangement == Arrangement::Together => Arrangement::Together,
            1 => Arrangement::OneFile,
            _ => gathering.arrangement,
        };
        Some((gathering.all, arrangement))
    }
}

impl Gathering<'_> {
    /// `None` as soon as they cannot be one machine's.
    fn add_all(&mut self, nodes: &[Node]) -> Option<()> {
        let mut folders = 0;
        for node in nodes {
            let before = self.all.parts.len();
            if let Content::Folder(inner) = &node.content {
                self.add_all(inner)?;
                folders += usize::from(self.all.parts[before..].iter().any(tells_of_sleeps));
            } else {
                self.add(node)?;
            }
        }
        if folders > 1 && self.arrangement == Arrangement::OneFolder {
            self.arrangement = Arrangement::SeveralFolders;
        }
        Some(())
    }

    fn add(&mut self, leaf: &Node) -> Option<()> {
        let mut found = match self.loader.leaf(leaf) {
            Ok(found) => found,
            Err(error) => {
                let error = refusal(error);
                self.all.refuse(&leaf.name, &error);
                return (!error.is_second_bundle()).then_some(());
            }
        };
        let is_results = |part: &Part| matches!(part.kind, Kind::Digest | Kind::Record);
        if found.parts.iter().any(is_results) {
            return None;
        }
        self.taken += usize::from(!found.parts.is_empty());
        let members = Node::of_members(&mut found, "");
        self.all.append(&leaf.name, found).ok()?;
        self.add_all(&members)?;
        (self.taken <= 1 || self.arrangement.allows(&self.all)).then_some(())
    }
}

fn tells_of_sleeps(part: &Part) -> bool {
    let kinds = [Kind::KernelLog, Kind::Ftrace, Kind::Snapshot, Kind::Dump];
    kinds.contains(&part.kind) && !part.is_pstore()
}
