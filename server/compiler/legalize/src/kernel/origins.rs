//! Finds which allocations each address may point into, and how it is aligned in them.
//!
//! This is a points-to analysis that ignores the order of instructions and who calls a function.
//! Addresses flow along the edges of a graph until nothing changes.

use foldhash::HashMap;
use smallvec::SmallVec;
use spvc_import::kernel::ArgumentKind;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::{Function, FunctionId, Imported, Instruction, Op, Traits, Value};

/// An access is built once for each allocation that it may be in.
const MAX_ALLOCATIONS: usize = 64;

pub(super) struct Origins {
    found: HashMap<Node, Origin>,
    null: Origin,
    unknown: Origin,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    /// The allocations in order, after `None` if the address may be null.
    targets: SmallVec<[Option<u32>; 2]>,
    movement: Movement,
}

/// What may have been added to the start of an allocation. Each variant includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Movement {
    #[default]
    None,
    Words,
    HalfWords,
    Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// An address, or the address that a variable holds.
    Value(FunctionId, Value),
    Result(FunctionId),
}

impl Origins {
    pub(super) fn find(module: &ImportedModule) -> Result<Self> {
        let mut graph = Graph::default();
        for (id, function) in (0..).map(FunctionId).zip(&module.functions) {
            if super::has_addresses(function) {
                graph.add_function(module, id, function);
            }
        }
        for (entry, arguments) in module.entry_points.iter().zip(&module.kernel.arguments) {
            for (index, argument) in arguments.iter().enumerate() {
                if let ArgumentKind::Pointer(allocation) | ArgumentKind::Struct { allocation, .. } =
                    argument.kind
                {
                    let parameter = Node::Value(entry.function, Value::of_instruction(index));
                    graph
                        .pending
                        .push((parameter, Some(allocation), Movement::None));
                }
            }
        }
        Ok(Self {
            found: graph.solve(module)?,
            null: Origin {
                targets: smallvec::smallvec![None],
                movement: Movement::None,
            },
            unknown: Origin::default(),
        })
    }

    pub(super) fn of(&self, function: FunctionId, address: Value) -> &Origin {
        match address.as_constant() {
            Some(_) => &self.null,
            None => (self.found.get(&Node::Value(function, address))).unwrap_or(&self.unknown),
        }
    }
}

impl Origin {
    /// Whether anything flows here. Nothing does from a variable that is never set.
    pub(super) fn is_known(&self) -> bool {
        !self.targets.is_empty()
    }

    pub(super) fn allocations(&self) -> impl Iterator<Item = u32> {
        self.targets.iter().flatten().copied()
    }

    /// The allocation, if the address is certain to be in one and not null.
    pub(super) fn certain_allocation(&self) -> Option<u32> {
        match self.targets[..] {
            [only] => only,
            _ => None,
        }
    }

    /// Whether it may point elsewhere than to the start of an allocation.
    pub(super) fn may_have_moved(&self) -> bool {
        self.movement != Movement::None
    }

    /// What its offset in an allocation is a multiple of, up to a word.
    pub(super) fn alignment(&self) -> u32 {
        match self.movement {
            Movement::None | Movement::Words => 4,
            Movement::HalfWords => 2,
            Movement::Bytes => 1,
        }
    }
}

impl Movement {
    fn by_multiples_of(bytes: u32) -> Self {
        match bytes.trailing_zeros() {
            0 => Self::Bytes,
            1 => Self::HalfWords,
            2..32 => Self::Words,
            _ => Self::None,
        }
    }
}

#[derive(Default)]
struct Graph {
    /// By where an address comes from: where it goes, and how it is moved on the way.
    edges: HashMap<Node, SmallVec<[(Node, Movement); 2]>>,
    /// Facts that have yet to be recorded and passed on: a node, and an address that reaches it.
    pending: Vec<(Node, Option<u32>, Movement)>,
}

impl Graph {
    fn add_function(&mut self, module: &ImportedModule, id: FunctionId, function: &Function) {
        let holds_address = |ty| module.types.traits(ty).contains(Traits::ADDRESS);
        for (index, it) in function.instructions().iter().enumerate() {
            let result = Node::Value(id, Value::of_instruction(index));
            let operands = function.operands(it);
            match it.op {
                Op::Imported(Imported::Allocation(allocation)) => {
                    self.pending
                        .push((result, Some(allocation), Movement::None))
                }
                Op::Call(callee) if holds_address(it.ty) => {
                    self.add_edge(Node::Result(callee), result, Movement::None)
                }
                _ => {}
            }
            for (position, &operand) in operands.iter().enumerate() {
                if !holds_address(function.type_of(operand, &module.constants)) {
                    continue;
                }
                let to = match it.op {
                    Op::Call(callee) => Node::Value(callee, Value::of_instruction(position)),
                    Op::Return => Node::Result(id),
                    Op::Store if position == 1 => Node::Value(id, operands[0]),
                    _ if holds_address(it.ty) => result,
                    _ => continue,
                };
                let movement = movement(module, it, operands);
                match operand.as_constant() {
                    Some(_) => self.pending.push((to, None, movement)),
                    None => self.add_edge(Node::Value(id, operand), to, movement),
                }
            }
        }
    }

    fn add_edge(&mut self, from: Node, to: Node, movement: Movement) {
        self.edges.entry(from).or_default().push((to, movement));
    }

    /// A node changes at most once for each allocation and each kind of movement, so this is linear.
    fn solve(mut self, module: &ImportedModule) -> Result<HashMap<Node, Origin>> {
        let mut found = HashMap::<Node, Origin>::default();
        while let Some((node, target, movement)) = self.pending.pop() {
            let origin = found.entry(node).or_default();
            match origin.targets.binary_search(&target) {
                Ok(_) if movement <= origin.movement => continue,
                Ok(_) => {}
                Err(_) if origin.targets.len() == MAX_ALLOCATIONS => {
                    let (Node::Value(function, _) | Node::Result(function)) = node;
                    let what = "a pointer may point into too many arguments and variables";
                    let site = module.functions[function.index()].site;
                    return Err(Refusal::over_limit(what, MAX_ALLOCATIONS).within(site));
                }
                Err(position) => origin.targets.insert(position, target),
            }
            origin.movement = origin.movement.max(movement);
            let onward = self.edges.get(&node).into_iter().flatten();
            (self.pending)
                .extend(onward.map(|&(to, step)| (to, target, origin.movement.max(step))));
        }
        Ok(found)
    }
}

fn movement(module: &ImportedModule, it: &Instruction, operands: &[Value]) -> Movement {
    let Op::Imported(Imported::Offset(stride)) = it.op else {
        return Movement::None;
    };
    let index = super::offsets::constant_index(module, operands[1]);
    Movement::by_multiples_of(stride.wrapping_mul(index.unwrap_or(1)))
}
