// SPDX-License-Identifier: MIT OR Apache-2.0

//! From inputs to one report or many.

use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use stb::{Capture, Kind, Report};

use super::{
    ensure_parts, lock,
    reports::{Member, Reports},
    title,
    tree::{Content, Node},
    walk::{Found, Keep, Walk},
    Loader,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    /// Files that are named together are one machine's, unless they are bundles, or logs of
    /// different versions. A folder, at any depth, is many reports if it holds more than one
    /// machine would give.
    AsItSeems,
    /// As if the inputs lay in one folder.
    AsAFolder,
    /// Each file, and each entry of a folder.
    Each,
    /// As one machine's, unless there are several bundles.
    Together,
}

/// What the inputs turn out to be.
pub enum Grouped {
    /// One machine's capture, and where to read it again.
    One(Capture, Node),
    /// Where many reports lie, and what lay among them and could not be read.
    Many(Vec<Node>, Capture),
}

impl Loader<'_> {
    /// The reports on `inputs`. It prints their warnings. Each of many is `trimmed` to save memory;
    /// for a single one, that would only take time.
    pub fn reports(
        self,
        inputs: &[PathBuf],
        grouping: Grouping,
        trimmed: fn(Report) -> Report,
    ) -> Result<Reports> {
        let grouped = self.group(inputs, grouping)?;
        let is_one = matches!(grouped, Grouped::One(..));
        let keep = |it| (if is_one { it } else { trimmed(it) }, ());
        self.reports_on(grouped, inputs, &keep)
    }

    /// As [`Self::reports`], with what `keep` leaves of each.
    pub fn reports_with<T: Send>(
        self,
        inputs: &[PathBuf],
        grouping: Grouping,
        keep: Keep<T>,
    ) -> Result<Reports<T>> {
        self.reports_on(self.group(inputs, grouping)?, inputs, keep)
    }

    /// As [`Self::reports_with`], for `inputs` that have been `grouped`.
    pub fn reports_on<T: Send>(
        self,
        grouped: Grouped,
        inputs: &[PathBuf],
        keep: Keep<T>,
    ) -> Result<Reports<T>> {
        let walk = Walk::new(self, keep);
        let mut reports = match grouped {
            Grouped::One(capture, origin) => Reports::one(walk.member(capture, origin, inputs)?),
            Grouped::Many(nodes, refused) => walk.many(&nodes, refused, inputs)?,
        };
        reports.name_members(|member| self.redacted_name(member));
        reports.warn();
        Ok(reports)
    }

    /// Reads no more of `inputs` than it takes to see that they are many. Without any, it is this
    /// machine.
    pub fn group(self, inputs: &[PathBuf], grouping: Grouping) -> Result<Grouped> {
        self.reading.check_inputs(inputs)?;
        let loader = Self {
            takes_many: true,
            ..self
        };
        let nodes = match inputs {
            [] => return loader.group_file(self.this_machine()?, inputs, grouping),
            // The files of a lone folder or archive are named without it.
            [input] if input.is_dir() => vec![Node::of_input(input, "")],
            [input] => {
                let capture = loader.input(input, &input.display().to_string(), "")?;
                return loader.group_file(capture, inputs, grouping);
            }
            _ => Result::from_iter(inputs.iter().map(|it| loader.node(it)))?,
        };
        Ok(loader.group_nodes(nodes, Capture::default(), inputs, grouping))
    }

    /// `capture` is what the one file among `inputs` holds, or this machine.
    fn group_file(
        self,
        mut capture: Capture,
        inputs: &[PathBuf],
        grouping: Grouping,
    ) -> Result<Grouped> {
        let members = std::mem::take(&mut capture.members);
        if !members.is_empty() {
            let archive = Node::folder(&title(inputs), Node::of_members(members, "", 0));
            return Ok(self.group_nodes(vec![archive], capture, inputs, grouping));
        }
        if !inputs.is_empty() {
            ensure_parts(&capture)?;
        }
        let is_one = grouping != Grouping::Each && capture.parts_of(Kind::Digest).next().is_none();
        let origin = match inputs {
            [file] if is_one && !is_stream(file) => Node::of_input(file, ""),
            [input] => Node::held(&input.display().to_string(), capture.clone()),
            _ => Node::held(&title(inputs), capture.clone()),
        };
        Ok(if is_one {
            Grouped::One(capture, origin)
        } else {
            Grouped::Many(vec![origin], Capture::default())
        })
    }

    /// `refused` tells of what lay among the nodes and could not be read.
    fn group_nodes(
        self,
        nodes: Vec<Node>,
        refused: Capture,
        inputs: &[PathBuf],
        grouping: Grouping,
    ) -> Grouped {
        let gathered = match grouping {
            Grouping::AsItSeems => self.gather_inputs(&nodes, inputs),
            Grouping::AsAFolder => self.gather(&nodes, true),
            Grouping::Together => self.gather(&nodes, false),
            Grouping::Each => None,
        };
        let Some(mut capture) = gathered else {
            if nodes.len() > 1 && grouping != Grouping::Each {
                return Grouped::Many(nodes, refused);
            }
            let entries = nodes.iter().flat_map(Node::entries);
            return Grouped::Many(entries.cloned().collect(), refused);
        };
        capture.extend(refused);
        let origin = match &nodes[..] {
            [only] => only.clone(),
            _ => Node::folder(&title(inputs), nodes),
        };
        Grouped::One(capture, origin)
    }

    /// Reads a member again, with every cycle that it holds, for what `keep` leaves of it.
    pub fn reopen<T, U: Send>(self, member: &Member<T>, keep: Keep<U>) -> Result<Member<U>> {
        let why = || {
            format!(
                "{}: a digest holds no lines or entries; give the report itself",
                member.name
            )
        };
        let origin = member.origin.as_ref().with_context(why)?;
        let walk = Walk::new(self.identifying(), keep);
        Ok(*walk.one_report(origin).context(member.name.clone())?)
    }

    /// Folders get their aliases in the order of the calls.
    pub fn redacted_name<T>(self, member: &Member<T>) -> String {
        let content = member.origin.as_ref().map(|it| &it.content);
        match (self.redactor.map(lock), content) {
            (Some(mut redactor), Some(Content::Folder(_) | Content::Whole { .. })) => {
                redactor.folder_name(&member.name)
            }
            (Some(mut redactor), _) => redactor.file_name(&member.name),
            (None, _) => member.name.clone(),
        }
    }

    /// One of several inputs. A stream can be read only once, and so is read now.
    fn node(self, path: &Path) -> Result<Node> {
        let name = path.display().to_string();
        Ok(if is_stream(path) {
            Node::held(&name, self.input(path, &name, "")?)
        } else {
            Node::of_input(path, &name)
        })
    }
}

fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
        || path
            .metadata()
            .is_ok_and(|it| !it.is_file() && !it.is_dir())
}

impl<T: Send> Walk<'_, T> {
    fn many(self, nodes: &[Node], mut refused: Capture, inputs: &[PathBuf]) -> Result<Reports<T>> {
        let (loader, mut members, mut repeated) = (self.loader, Vec::new(), 0);
        for found in self.all(nodes) {
            match found {
                Found::Report(member) => members.push(member),
                Found::Refused(more) => refused.extend(*more),
                Found::Repeated(cycles) => repeated = cycles.saturating_add(repeated),
            }
        }
        let why = || String::from_iter(refused.warnings.iter().flat_map(|it| ["\n", it]));
        ensure!(
            !members.is_empty(),
            "{}: nothing here can be read{}",
            title(inputs),
            why()
        );
        loader.redact(&mut refused);
        loader.redact_names(&mut refused.unread);
        let lacks_input = inputs.iter().any(|it| !is_stream(it) && !it.exists());
        let mut reports = Reports::many(members, refused, lacks_input);
        reports.repeated_cycles = reports.repeated_cycles.saturating_add(repeated);
        Ok(reports)
    }
}
