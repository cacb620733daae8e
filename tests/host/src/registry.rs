//! Turns Vulkan's names into its numbers, as a host's own headers would.

use std::collections::HashMap;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

pub(crate) struct Registry {
    constants: HashMap<String, i32>,
    /// The name of each struct's `sType`, and its other members but `pNext`.
    structs: HashMap<String, (Option<String>, Vec<String>)>,
}

impl Registry {
    pub(crate) fn read(text: &str) -> Result<Self> {
        let (document, name) = (Document::parse(text)?, |it: Node| {
            it.attribute("name").map(String::from)
        });
        let enums = document.descendants().filter(|it| it.has_tag_name("enum"));
        let structs = document
            .descendants()
            .filter(|it| it.attribute("category") == Some("struct"));
        let describe = |structure: Node| {
            let members = structure.children().filter(|it| it.has_tag_name("member"));
            let kind = members.clone().find_map(|it| it.attribute("values"));
            let names =
                members.filter_map(|it| it.children().find(|it| it.has_tag_name("name"))?.text());
            let own = names.filter(|it| !["sType", "pNext"].contains(it));
            (kind.map(String::from), own.map(String::from).collect())
        };
        Ok(Self {
            constants: enums
                .filter_map(|it| Some((name(it)?, value(it)?)))
                .collect(),
            structs: structs
                .filter_map(|it| Some((name(it)?, describe(it))))
                .collect(),
        })
    }

    pub(crate) fn constant(&self, name: &str) -> Result<i32> {
        let found = self.constants.get(name).copied();
        found.with_context(|| format!("Vulkan has no {name:?}"))
    }

    /// A struct's `sType`, if it has one, and its members.
    pub(crate) fn structure(&self, name: &str) -> Result<(Option<i32>, &[String])> {
        let (kind, members) =
            (self.structs.get(name)).with_context(|| format!("Vulkan has no {name:?}"))?;
        Ok((
            kind.as_deref().map(|it| self.constant(it)).transpose()?,
            members,
        ))
    }
}

fn value(constant: Node) -> Option<i32> {
    let number = |node: Node, name| node.attribute(name)?.parse::<i32>().ok();
    let Some(offset) = number(constant, "offset") else {
        return number(constant, "value")
            .or_else(|| 1_i32.checked_shl(number(constant, "bitpos")? as u32));
    };
    let extension =
        number(constant, "extnumber").or_else(|| number(constant.parent()?.parent()?, "number"))?;
    Some(1_000_000_000 + (extension - 1) * 1000 + offset)
}
