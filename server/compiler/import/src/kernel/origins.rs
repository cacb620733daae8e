//! Finds the roots that each pointer may point into, without regard to the order of instructions or
//! to who calls a function.

use crate::importer::Importer;
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use crate::source::{Function, Source};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op};

/// An access through a pointer is written once for each of its roots.
const MAX_ROOTS: usize = 64;

/// Stands for a null pointer among the roots.
pub(super) const NULL: Id = 0;

#[derive(Default)]
pub(super) struct Origins {
    /// The variables that are only loaded and stored whole. They stay variables, and may hold pointers.
    pub plain_variables: HashSet<Id>,
    found: HashMap<Node, Origin>,
}

#[derive(Clone, Default)]
pub(super) struct Origin {
    pub roots: Vec<Id>,
    /// Whether it may point elsewhere than to the start.
    pub has_moved: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Value(Id),
    /// What a variable holds, a function returns, or a parameter was before it was copied.
    Held(Id),
}

impl Origins {
    pub(super) fn of(&self, node: Node) -> Option<&Origin> {
        self.found.get(&node)
    }
}

/// Whether a parameter points to a copy that the function may change.
pub(super) fn is_by_value(source: &Source, parameter: Id) -> bool {
    let by_value = (
        Decoration::FuncParamAttr,
        &[FunctionParameterAttribute::ByVal as u32][..],
    );
    source.decorations(parameter, None).contains(&by_value)
}

/// Where what is passed for a parameter arrives.
pub(super) fn passed(source: &Source, parameter: Id) -> Node {
    if is_by_value(source, parameter) {
        Node::Held(parameter)
    } else {
        Node::Value(parameter)
    }
}

#[derive(Default)]
struct Flows {
    /// By where a pointer comes from: where it goes, and whether it is moved on the way.
    edges: HashMap<Node, Vec<(Node, bool)>>,
    /// A node, a root that it is in, and whether it has moved.
    seeds: Vec<(Node, Id, bool)>,
}

impl<'a> Importer<'_, 'a> {
    /// The last function is the entry point's. `argument_root` gives the root of each of its pointers.
    pub(super) fn find_origins(
        &mut self,
        functions: &[&Function<'a>],
        argument_root: impl Fn(Id) -> Id,
    ) -> Result<()> {
        let (mut origins, mut flows) = (Origins::default(), Flows::default());
        for function in functions {
            let variables = function.instructions().filter(|it| it.op == Op::Variable);
            origins.plain_variables.extend(variables.map(|it| it.id));
            for it in function.instructions() {
                let own = (it.op == Op::ExtInst)
                    .then(|| self.source.extended(it).ok())
                    .flatten();
                let skipped = usize::from(matches!(it.op, Op::Load | Op::Store));
                for id in own.map_or(*it, |it| it.1).ids().skip(skipped) {
                    origins.plain_variables.remove(&id);
                }
            }
            for it in function.instructions() {
                self.note_flows(it, function.id, &origins.plain_variables, &mut flows)?;
            }
            let copied = function
                .parameters
                .iter()
                .filter(|it| is_by_value(self.source, it.id));
            flows
                .seeds
                .extend(copied.map(|it| (Node::Value(it.id), it.id, false)));
        }
        let arguments = functions.last().into_iter().flat_map(|it| &it.parameters);
        for it in arguments.filter(|it| self.source.is_pointer(it.id)) {
            flows
                .seeds
                .push((passed(self.source, it.id), argument_root(it.id), false));
        }

        while let Some((node, root, has_moved)) = flows.seeds.pop() {
            let origin = origins.found.entry(node).or_default();
            let position = origin.roots.binary_search(&root);
            if position.is_ok() && (origin.has_moved || !has_moved) {
                continue;
            } else if origin.roots.len() == MAX_ROOTS {
                return Err(Refusal::over_limit(
                    "a pointer may point into too many arguments and variables",
                    MAX_ROOTS,
                ));
            } else if let Err(position) = position {
                origin.roots.insert(position, root);
            }
            origin.has_moved |= has_moved;
            let onward = flows.edges.get(&node).into_iter().flatten();
            flows
                .seeds
                .extend(onward.map(|(to, moves)| (*to, root, origin.has_moved || *moves)));
        }
        self.kernel.origins = origins;
        Ok(())
    }

    fn note_flows(
        &self,
        it: &Instruction,
        function: Id,
        plain: &HashSet<Id>,
        flows: &mut Flows,
    ) -> Result<()> {
        use Node::{Held, Value};
        let source = self.source;
        let mut flow = |from: Node, to: Node, moves: bool| {
            let constant = if let Value(id) = from {
                self.kernel.constant_addresses.get(&id)
            } else {
                None
            };
            match constant {
                Some(it) => flows.seeds.push((
                    to,
                    it.roots.first().copied().unwrap_or(NULL),
                    moves || it.constant != 0,
                )),
                None => flows.edges.entry(from).or_default().push((to, moves)),
            }
        };
        match it.op {
            Op::Store if plain.contains(&it.word(0)?) && source.is_pointer(it.word(1)?) => {
                flow(Value(it.word(1)?), Held(it.word(0)?), false)
            }
            Op::ReturnValue if source.is_pointer(it.word(0)?) => {
                flow(Value(it.word(0)?), Held(function), false)
            }
            Op::FunctionCall => {
                let parameters = source
                    .functions
                    .get(&it.word(0)?)
                    .into_iter()
                    .flat_map(|it| &it.parameters);
                for (parameter, argument) in parameters
                    .zip(it.from(1))
                    .filter(|it| source.is_pointer(*it.1))
                {
                    flow(Value(*argument), passed(source, parameter.id), false);
                }
                flow(Held(it.word(0)?), Value(it.id), false);
            }
            _ if it.id == 0 || !source.is_pointer(it.id) => {}
            Op::Load => flow(Held(it.word(0)?), Value(it.id), false),
            Op::Variable if plain.contains(&it.id) => it
                .from(1)
                .iter()
                .for_each(|initial| flow(Value(*initial), Held(it.id), false)),
            Op::Variable => flows.seeds.push((Value(it.id), it.id, false)),
            Op::Undef => flows.seeds.push((Value(it.id), NULL, false)),
            op => {
                let moves = (Op::AccessChain..=Op::InBoundsPtrAccessChain).contains(&op);
                it.ids()
                    .filter(|id| source.is_pointer(*id))
                    .for_each(|from| flow(Value(from), Value(it.id), moves));
            }
        }
        Ok(())
    }
}
