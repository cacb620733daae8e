//! Gives each loop one way in, with no code copied.
//!
//! A loop that a `goto` enters at several blocks gets a new header. Each branch to one of those blocks,
//! from outside the loop or inside, stores the block's number and goes to the header, which switches on it.
//! Whatever dominated a block still does, so every value stays usable where it was.

use super::graph::Graph;
use crate::Builder;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::limits::MAX_BLOCK_DEPTH;
use spvc_ir::{Function, Imported, Op, TypeId, Value};

enum Block {
    /// The block of the old graph that has the same index.
    Old,
    /// Goes to the successor whose position was stored.
    Header,
    /// Stores this position, and goes to a header.
    Choice(u32),
}

struct Blocks {
    kinds: Vec<Block>,
    successors: Vec<Vec<usize>>,
}

pub(super) fn rebuild(
    imported: &mut ImportedModule,
    old: &Function,
    graph: &Graph,
) -> Result<Function> {
    let mut blocks = Blocks {
        kinds: graph.nodes.iter().map(|_| Block::Old).collect(),
        successors: graph
            .nodes
            .iter()
            .map(|it| it.edges.iter().map(|it| it.0).collect())
            .collect(),
    };
    // Each is a loop's blocks, its header first, and its depth. The function counts as one.
    let mut regions = vec![(Vec::from_iter(0..graph.nodes.len()), 0)];
    while let Some((region, depth)) = regions.pop() {
        if depth > MAX_BLOCK_DEPTH {
            return Err(Refusal::over_limit(
                "control flow is nested too deeply",
                MAX_BLOCK_DEPTH,
            ));
        }
        regions.extend(
            blocks
                .mend_loops_in(&region)
                .into_iter()
                .map(|it| (it, depth + 1)),
        );
    }
    Ok(write(imported, old, graph, &blocks))
}

impl Blocks {
    fn add(&mut self, kind: Block, successors: Vec<usize>) -> usize {
        self.kinds.push(kind);
        self.successors.push(successors);
        self.kinds.len() - 1
    }

    /// The blocks of a region, or of the whole function, in reverse postorder from its first.
    fn in_order(&self, first: usize, is_inside: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), foldhash::HashSet::from_iter([first]));
        let mut path = vec![(first, self.successors[first].iter().rev())];
        while let Some((block, rest)) = path.last_mut() {
            match rest.find(|it| is_inside(**it) && seen.insert(**it)) {
                Some(&next) => path.push((next, self.successors[next].iter().rev())),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Finds the outermost loops inside a region, by Kosaraju's method, and gives each one header.
    fn mend_loops_in(&mut self, region: &[usize]) -> Vec<Vec<usize>> {
        let mut predecessors: foldhash::HashMap<_, Vec<usize>> =
            region[1..].iter().map(|it| (*it, Vec::new())).collect();
        for &from in region {
            for to in &self.successors[from] {
                predecessors
                    .get_mut(to)
                    .into_iter()
                    .for_each(|it| it.push(from));
            }
        }
        let (mut roots, mut loops) = (
            foldhash::HashMap::from_iter([(region[0], region[0])]),
            Vec::new(),
        );
        for root in self.in_order(region[0], |it| predecessors.contains_key(&it)) {
            let (mut members, mut pending) = (Vec::new(), vec![root]);
            while let Some(block) = pending.pop() {
                if let std::collections::hash_map::Entry::Vacant(free) = roots.entry(block) {
                    free.insert(root);
                    members.push(block);
                    pending.extend(&predecessors[&block]);
                }
            }
            if members.len() < 2 {
                continue;
            }
            let is_inside = |it: &usize| roots.get(it) == Some(&root);
            let entries = members
                .iter()
                .copied()
                .filter(|it| !predecessors[it].iter().all(is_inside));
            let entries: Vec<_> = entries.collect();
            if entries.len() > 1 {
                let header = self.add(Block::Header, entries.clone());
                members.insert(0, header);
                for (position, entry) in (0..).zip(entries) {
                    let [outer, inner] =
                        [(); 2].map(|()| self.add(Block::Choice(position), vec![header]));
                    members.push(inner);
                    for from in &predecessors[&entry] {
                        let choice = if is_inside(from) { inner } else { outer };
                        self.successors[*from]
                            .iter_mut()
                            .filter(|it| **it == entry)
                            .for_each(|it| *it = choice);
                    }
                }
            }
            loops.push(members);
        }
        loops
    }
}

fn write(
    imported: &mut ImportedModule,
    old: &Function,
    graph: &Graph,
    blocks: &Blocks,
) -> Function {
    let (order, mut numbers) = (blocks.in_order(0, |_| true), vec![0; blocks.kinds.len()]);
    (0..)
        .zip(&order)
        .for_each(|(number, block)| numbers[*block] = number);
    let mut b = Builder::new(imported, old.result, old.site);
    let mut values = vec![b.word(0); old.instructions().len()];
    let new = |values: &[Value], it: Value| it.as_instruction().map_or(it, |index| values[index]);
    let copy = |b: &mut Builder, values: &mut [Value], range: std::ops::Range<usize>| {
        for (index, it) in range.clone().zip(&old.instructions()[range]) {
            let operands: Vec<_> = old.operands(it).iter().map(|it| new(values, *it)).collect();
            b.site = it.site;
            values[index] = b.push_exactly(it.op, it.ty, &operands);
        }
    };
    copy(&mut b, &mut values, 0..graph.nodes[0].code.start - 1);
    // A header always comes straight after a choice, so one variable serves them all.
    let chosen = b.undefined_variable(TypeId::U32);
    for block in order {
        b.effect(Op::Imported(Imported::Label(numbers[block])), &[]);
        let targets: Vec<_> = blocks.successors[block]
            .iter()
            .map(|it| b.word(numbers[*it]))
            .collect();
        let (chooser, cases): (_, Vec<_>) = match blocks.kinds[block] {
            Block::Old => {
                let node = &graph.nodes[block];
                copy(&mut b, &mut values, node.code.clone());
                (
                    node.chooser.map(|it| (new(&values, it), node.is_switch)),
                    node.edges.iter().filter_map(|it| it.1).collect(),
                )
            }
            Block::Header => (
                Some((b.load(chosen), true)),
                (1..targets.len() as u32).map(|it| b.word(it - 1)).collect(),
            ),
            Block::Choice(position) => {
                let position = b.word(position);
                b.store(chosen, position);
                (None, Vec::new())
            }
        };
        let (op, operands) = match (chooser, &targets[..]) {
            (_, []) => continue,
            (None, _) => (Imported::Branch, targets),
            (Some((condition, false)), _) => {
                (Imported::BranchIf, [&[condition], &targets[..]].concat())
            }
            (Some((selector, true)), [others @ .., default]) => {
                let cases = cases
                    .iter()
                    .zip(others)
                    .flat_map(|(value, to)| [*value, *to]);
                (
                    Imported::BranchTable,
                    [selector, *default].into_iter().chain(cases).collect(),
                )
            }
        };
        b.effect(Op::Imported(op), &operands);
    }
    b.function
}
