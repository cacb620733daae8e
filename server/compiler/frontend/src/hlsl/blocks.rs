//! Push constants and constant buffers that glslang would bind or lay out wrongly.
//!
//! It treats a plain variable with `vk::push_constant` as a uniform, and `ConstantBuffer<T>` drops
//! the offsets and matrix orders of `T`. Both are right as the only member of a `cbuffer`, which
//! [`super::resources`] removes from the module again.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::{
    Reader, Refusal,
    declarations::{Declaration, globals},
};

/// The name of such a `cbuffer` is this prefix and then the variable's name.
pub(super) const WRAPPER: &str = "spvc_around_";

impl<'a> Reader<'a> {
    pub(super) fn push_constant(
        &mut self,
        attribute: Range<usize>,
        Declaration { start, name, end }: Declaration,
    ) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let find = |words: &[&str]| {
            let mut before_name = tokens.level(start).take_while(|&at| at < name);
            before_name.find(|&at| words.contains(&tokens.get(at)))
        };
        self.facts.has_push_constants = true;
        if find(&["cbuffer", "ConstantBuffer"]).is_some() {
            return Ok(());
        }
        let is_plain = matches!(tokens.get(name + 1), ";" | ":") && tokens.get(end) == ";";
        if !is_plain
            || name == start
            || tokens.before(name) == "struct"
            || find(&["static"]).is_some()
        {
            let message = "`vk::push_constant` must be on one global variable that is no array";
            return Err((attribute.start, message.into()));
        }
        let variable = tokens.get(name);
        let opening = format!("[[vk::push_constant]] cbuffer {WRAPPER}{variable} {{");
        self.changes.replace(tokens.span(attribute), "");
        // A struct that is defined here must stay outside, where later code can name it.
        match find(&["{"]) {
            Some(brace) => {
                let mut ty = tokens.before(brace).to_owned();
                if ty == "struct" {
                    ty = format!("{variable}_type");
                    self.changes.insert(tokens.start(brace), format!(" {ty} "));
                }
                self.changes
                    .insert(tokens.start(name), format!("; {opening} {ty} "));
            }
            None => self.changes.insert(tokens.start(start), opening),
        }
        self.changes
            .replace(tokens.end(name)..tokens.start(end), "; }");
        self.facts.has_wrappers = true;
        Ok(())
    }

    pub(super) fn blocks(&mut self, has_matrix_pragma: bool) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let aliases = self.restore_matrix_orders(has_matrix_pragma)?;
        let states_layout = |at: usize| match tokens.get(at) {
            word if aliases.contains_key(word) => true,
            "row_major" | "packoffset" => true,
            "column_major" => has_matrix_pragma,
            "[" => tokens.has(at + 1, &["[", "vk", ":", ":", "offset"]),
            _ => false,
        };
        let (mut laid_out, mut last_register) = (HashSet::default(), None);
        for at in globals(tokens) {
            match tokens.get(at) {
                "struct"
                    if tokens.get(at + 2) == "{" && tokens.level(at + 3).any(states_layout) =>
                {
                    laid_out.insert(tokens.get(at + 1));
                }
                "typedef" if laid_out.contains(tokens.get(at + 1)) => {
                    laid_out.insert(tokens.get(at + 2));
                }
                "ConstantBuffer" => {
                    let after = tokens.after_template(at + 1);
                    if after > at + 3 && laid_out.contains(tokens.get(after - 2)) {
                        self.wrap_constant_buffer(at, after)?;
                    }
                }
                "cbuffer" | "tbuffer" => self.sort_members(Declaration::at(tokens, at).end)?,
                "register" if let Some(offset) = self.offset_in(at + 1) => {
                    if last_register > Some(offset) {
                        return Err((at, out_of_order("register(c...)")));
                    }
                    last_register = Some(offset);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// glslang forgets the matrix order of a `typedef`, so each declaration states it again. Returns
    /// the order of each such name.
    fn restore_matrix_orders(
        &mut self,
        has_pragma: bool,
    ) -> Result<HashMap<&'a str, &'a str>, Refusal> {
        let (tokens, mut orders) = (self.tokens, HashMap::default());
        for at in 0..tokens.len() {
            let word = tokens.get(at);
            let is_stated = word == "row_major" || word == "column_major" && has_pragma;
            let Some(order) = is_stated.then_some(word).or(orders.get(word).copied()) else {
                continue;
            };
            if tokens.before(at) == "typedef" {
                orders.insert(tokens.get(Declaration::at(tokens, at).name), order);
            } else if !is_stated && tokens.is_word(at + 1) {
                self.changes.insert(tokens.start(at), format!("{order} "));
            } else if tokens.before(at) == "<" && tokens.get(at + 1) == ">" {
                return Err((
                    at,
                    format!("`{word}` would lose its order here: put it in a struct"),
                ));
            }
        }
        Ok(orders)
    }

    fn wrap_constant_buffer(&mut self, keyword: usize, name: usize) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let (end, variable) = (Declaration::at(tokens, keyword).end, tokens.get(name));
        let ty = tokens.slice(keyword + 2..name - 1);
        if tokens.get(name + 1) == "[" || tokens.get(end) != ";" {
            let message = format!(
                "`{ty}` states offsets or a matrix order, so a ConstantBuffer of it must be \
                 declared by itself, and not as an array"
            );
            return Err((keyword, message));
        }
        let block = format!("cbuffer {WRAPPER}{variable}");
        self.changes.replace(tokens.span(keyword..name + 1), block);
        self.changes.replace(
            tokens.span(end..end + 1),
            format!("{{ {ty} {variable}; }};"),
        );
        self.facts.has_wrappers = true;
        Ok(())
    }

    /// glslang ignores an offset that is below the end of the member before it.
    fn sort_members(&mut self, brace: usize) -> Result<(), Refusal> {
        let tokens = self.tokens;
        if tokens.get(brace) != "{" {
            return Ok(());
        }
        let (mut members, mut start, mut offset) = (Vec::new(), brace + 1, None);
        let mut last_attribute = None;
        for at in tokens.level(start) {
            match tokens.get(at) {
                "packoffset" => offset = self.offset_in(at + 1),
                "[" if tokens.has(at + 1, &["[", "vk", ":", ":", "offset", "("]) => {
                    let stated = tokens.get(at + 7).parse::<u32>().ok();
                    if stated.is_some() && std::mem::replace(&mut last_attribute, stated) > stated {
                        return Err((at, out_of_order("vk::offset")));
                    }
                }
                ";" => members.push((offset.take(), std::mem::replace(&mut start, at + 1)..at)),
                _ => {}
            }
        }
        if members.iter().filter_map(|it| it.0).is_sorted() {
            return Ok(());
        }
        if let Some((_, member)) = members.iter().find(|it| it.0.is_none()) {
            return Err((
                member.start,
                "this member needs a `packoffset`, as the others have".into(),
            ));
        }
        let mut sorted = members.clone();
        sorted.sort_by_key(|it| it.0);
        for ((_, place), (_, member)) in members.into_iter().zip(sorted) {
            self.changes
                .replace(tokens.span(place), tokens.slice(member));
        }
        Ok(())
    }

    /// The offset that `(c1.y)` means, in 32-bit words.
    fn offset_in(&self, open: usize) -> Option<u32> {
        let register: u32 = self.tokens.get(open + 1).strip_prefix('c')?.parse().ok()?;
        let lane = Some(self.tokens.get(open + 3)).filter(|_| self.tokens.get(open + 2) == ".");
        register
            .checked_mul(4)?
            .checked_add(lane.map_or(Some(0), |it| "xyzw".find(it))? as u32)
    }
}

fn out_of_order(what: &str) -> String {
    format!("this `{what}` is below the one before it: declare them in ascending order")
}
