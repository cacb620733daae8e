//! A module's contract: everything that a host or another stage can observe of it, read from its
//! disassembly. Two modules that can replace each other have the same contract.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};

/// The code generator declares these built-ins only where their value is used.
const QUERIES: [&str; 9] = [
    "GlobalInvocationId",
    "LocalInvocationId",
    "LocalInvocationIndex",
    "WorkgroupId",
    "NumWorkgroups",
    "SubgroupSize",
    "SubgroupLocalInvocationId",
    "SubgroupId",
    "NumSubgroups",
];

/// These are not compared. They permit something that the code may not need, or only change how a thing
/// is written, or are core in later versions.
const PASSING_EXTENSIONS: [&str; 14] = [
    "float_controls",
    "demote_to_helper_invocation",
    "8bit_storage",
    "16bit_storage",
    "storage_buffer_storage_class",
    "non_semantic_info",
    "vulkan_memory_model",
    "integer_dot_product",
    "terminate_invocation",
    "no_integer_wrap_decoration",
    "descriptor_indexing",
    "physical_storage_buffer",
    "trinary_minmax",
    "decorate_string",
];

pub(crate) fn compare(original: &[u32], retargeted: &[u32]) -> Result<()> {
    let (before, after) = (of(original)?, of(retargeted)?);
    let lost: Vec<_> = before.difference(&after).collect();
    let gained: Vec<_> = after.difference(&before).collect();
    ensure!(before == after, "lost {lost:#?}, gained {gained:#?}");
    Ok(())
}

pub(crate) fn of(words: &[u32]) -> Result<BTreeSet<String>> {
    let text = spvc_khronos::disassemble(words)?;
    let mut module = Module::default();
    for line in text.lines().filter(|it| !it.starts_with(';')) {
        let line = line.split_once(" ;").map_or(line, |it| it.0);
        let mut words: Vec<_> = line.split_whitespace().collect();
        if let [id, "=", ..] = words[..] {
            words.drain(..2);
            module.definitions.insert(id, words.clone());
            module.order.push(id);
        }
        match words[..] {
            [
                "OpDecorate" | "OpDecorateId" | "OpDecorateString",
                id,
                ref rest @ ..,
            ] => module
                .decorations
                .entry((id, None))
                .or_default()
                .push(rest.to_vec()),
            [
                "OpMemberDecorate" | "OpMemberDecorateString",
                id,
                member,
                ref rest @ ..,
            ] => {
                let member = (id, member.parse().ok());
                module
                    .decorations
                    .entry(member)
                    .or_default()
                    .push(rest.to_vec())
            }
            _ => module.instructions.push(words),
        }
    }
    Ok(module.facts())
}

#[derive(Default)]
struct Module<'t> {
    instructions: Vec<Vec<&'t str>>,
    order: Vec<&'t str>,
    definitions: HashMap<&'t str, Vec<&'t str>>,
    decorations: HashMap<(&'t str, Option<usize>), Vec<Vec<&'t str>>>,
}

impl<'t> Module<'t> {
    fn facts(&self) -> BTreeSet<String> {
        let (mut facts, mut exact) = (BTreeSet::new(), BTreeMap::<_, usize>::new());
        let is_size = |id: &&&str| self.stated(id, None, "BuiltIn") == Some("WorkgroupSize");
        let size = self
            .order
            .iter()
            .find(is_size)
            .map(|it| &self.definitions[it][2..]);
        for words in &self.instructions {
            facts.extend(match words[..] {
                ["OpEntryPoint", stage, _, name, ..] => Some(format!("entry point {stage} {name}")),
                [_, _, "LocalSize" | "LocalSizeId", ref stated @ ..] => {
                    let sizes = size.unwrap_or(stated).iter().map(|it| self.number(it));
                    Some(format!("workgroup {:?}", sizes.collect::<Vec<_>>()))
                }
                ["OpExecutionMode" | "OpExecutionModeId", _, ref mode @ ..] => Some(mode.join(" ")),
                ["OpExtension", name] if !PASSING_EXTENSIONS.iter().any(|it| name.contains(it)) => {
                    Some(name.to_owned())
                }
                _ => None,
            });
        }
        for id in &self.order {
            match self.definitions[id][..] {
                ["OpVariable", pointer, class, ref initial @ ..] => {
                    facts.extend(self.variable(id, class, self.definitions[pointer][2], initial))
                }
                [_, ty, ..] if self.has(id, None, "SpecId") => {
                    facts.insert(format!("constant {} {}", self.ty(ty), self.number(id)));
                }
                [op, ty, ..]
                    if self.has(id, None, "NoContraction") && self.ty(ty).contains("Float") =>
                {
                    *exact.entry(op).or_default() += 1
                }
                _ => {}
            }
        }
        facts.extend(
            exact
                .iter()
                .map(|(op, count)| format!("{count} exact {op}")),
        );
        facts
    }

    fn variable(&self, id: &str, class: &str, ty: &'t str, initial: &[&str]) -> Option<String> {
        let uses = |it: &Vec<&str>| it.len() > 2 && it[0] != "OpEntryPoint" && it[2] == id;
        let (count, one) = match self.definitions[ty][..] {
            ["OpTypeArray", element, length] => (self.number(length), element),
            ["OpTypeRuntimeArray", element] => ("any".to_owned(), element),
            _ => ("1".to_owned(), ty),
        };
        let is_listed = |it: &Vec<&str>| it.first() == Some(&"OpEntryPoint") && it.contains(&id);
        let builtin = self.stated(id, None, "BuiltIn").unwrap_or_default();
        Some(match class {
            "Input" | "Output"
                if QUERIES.contains(&builtin) || !self.instructions.iter().any(is_listed) =>
            {
                return None;
            }
            "Input" | "Output" => format!("{class} {} {:?}", self.ty(ty), self.all(id, None)),
            "UniformConstant" => {
                let default = if initial.is_empty() {
                    ""
                } else {
                    " with a default"
                };
                format!("{count} {} {:?}{default}", self.ty(one), self.all(id, None))
            }
            "PushConstant" if self.instructions.iter().any(uses) => {
                let offsets =
                    (0..self.definitions[ty].len() - 1).map(|it| self.offset(ty, it, "Offset"));
                let (start, end) = (
                    offsets.min()? / 4 * 4,
                    self.end(ty, None).next_multiple_of(4),
                );
                format!("push constants {start}..{end}")
            }
            "Uniform" | "StorageBuffer" => {
                let is_storage = class == "StorageBuffer" || self.has(one, None, "BufferBlock");
                let mut all = self.all(id, None);
                let members = 0..self.definitions[one].len() - 1;
                let on = |name| {
                    members
                        .clone()
                        .filter(|it| self.has(one, Some(*it), name))
                        .count()
                };
                let everywhere = ["NonWritable", "Restrict"]
                    .into_iter()
                    .filter(|it| on(it) == members.len());
                let anywhere = ["Coherent", "Volatile"].into_iter().filter(|it| on(it) > 0);
                all.extend(everywhere.chain(anywhere).map(String::from));
                // An emulated store also reads its buffer, and a uniform is never written.
                all.retain(|it| it != "NonReadable" && (is_storage || it != "NonWritable"));
                format!(
                    "{count} {} {all:?}",
                    if is_storage { "storage" } else { "uniform" }
                )
            }
            _ => return None,
        })
    }

    fn ty(&self, id: &str) -> String {
        let words = &self.definitions[id];
        let part = |(index, word): (usize, &&str)| match words[0] {
            "OpTypeStruct" => {
                let (inner, own) = (self.ty(word), self.all(id, Some(index)));
                // All that is inside an invariant member is invariant, whether or not it says so.
                match own.contains("Invariant") {
                    true => format!("{} {own:?}", inner.replace("\"Invariant\"", "")),
                    false => format!("{inner} {own:?}"),
                }
            }
            "OpTypeArray" if index == 1 => self.number(word),
            _ if word.starts_with('%') => self.ty(word),
            _ => (*word).to_owned(),
        };
        let parts: Vec<_> = words[1..].iter().enumerate().map(part).collect();
        let block = if self.has(id, None, "Block") {
            " Block"
        } else {
            ""
        };
        format!("{}({}){block}", words[0], parts.join(", "))
    }

    /// The offset just past the last byte of a type that has an explicit layout. `member` is the struct
    /// member that has or contains the type.
    fn end(&self, ty: &'t str, member: Option<(&str, usize)>) -> u32 {
        let number = |text: &str| text.parse::<u32>().unwrap_or(1);
        match self.definitions[ty][..] {
            ["OpTypeStruct", ref members @ ..] => (members.iter().enumerate())
                .map(|(index, it)| {
                    self.offset(ty, index, "Offset") + self.end(it, Some((ty, index)))
                })
                .max()
                .unwrap_or(0),
            ["OpTypeArray", element, length] => {
                let stride = self.stated(ty, None, "ArrayStride").map_or(0, number);
                (number(self.definitions[length][2]) - 1) * stride + self.end(element, member)
            }
            ["OpTypeMatrix", column, columns] if let Some((owner, index)) = member => {
                let rows = number(self.definitions[column][2]);
                let (lines, lanes) = match self.has(owner, Some(index), "RowMajor") {
                    true => (rows, number(columns)),
                    false => (number(columns), rows),
                };
                (lines - 1) * self.offset(owner, index, "MatrixStride")
                    + self.end(column, None) / rows * lanes
            }
            ["OpTypeVector", lane, lanes] => self.end(lane, None) * number(lanes),
            ["OpTypeInt" | "OpTypeFloat", bits, ..] => number(bits) / 8,
            _ => 8,
        }
    }

    fn offset(&self, ty: &str, member: usize, name: &str) -> u32 {
        let stated = self.stated(ty, Some(member), name);
        stated.and_then(|it| it.parse().ok()).unwrap_or(0)
    }

    /// A literal or a constant, with its id if the host may set it.
    fn number(&self, word: &str) -> String {
        match self.definitions.get(word).map(Vec::as_slice) {
            Some(["OpConstant", _, value]) => (*value).to_owned(),
            Some(["OpSpecConstantOp", ..]) => "derived".to_owned(),
            Some([op, _, default @ ..]) => {
                format!("{op} {default:?} {:?}", self.stated(word, None, "SpecId"))
            }
            _ => word.to_owned(),
        }
    }

    /// The decorations of an id or a member. An operand that is an id is replaced by its binding, and
    /// `DescriptorSet 0` is left out.
    fn all(&self, id: &str, member: Option<usize>) -> BTreeSet<String> {
        let all = self.decorations.get(&(id, member)).into_iter().flatten();
        let all = all.filter(|it| it[..] != ["DescriptorSet", "0"]);
        let word = |it: &&'t str| self.stated(it, None, "Binding").unwrap_or(it).to_owned();
        all.map(|it| it.iter().map(word).collect::<Vec<_>>().join(" "))
            .collect()
    }

    fn stated(&self, id: &str, member: Option<usize>, name: &str) -> Option<&'t str> {
        let (id, _) = self.definitions.get_key_value(id)?;
        let found = self
            .decorations
            .get(&(*id, member))?
            .iter()
            .find(|it| it[0] == name);
        found.map(|it| it.get(1).copied().unwrap_or_default())
    }

    fn has(&self, id: &str, member: Option<usize>, name: &str) -> bool {
        self.stated(id, member, name).is_some()
    }
}
