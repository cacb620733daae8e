//! Finds which allocations each address may point into, and how it is aligned in them.
//!
//! This is a points-to analysis that ignores the order of instructions and who calls a function.
//! Addresses flow along the edges of a graph until nothing changes. An address that is made from an
//! integer, as one that is loaded is, may be in any allocation whose address its kernel makes an integer of.

use super::offsets::{constant_index, without_factor};
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use spvc_import::kernel::{AllocationKind, ArgumentKind};
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::{Function, FunctionId, Imported, Instruction, Op, Space, Traits, Value};

/// An access is built once for each allocation that it may be in.
const MAX_ALLOCATIONS: usize = 64;

/// The same, before the access has ruled out the other spaces.
const MAX_TARGETS: usize = 4 * MAX_ALLOCATIONS;

/// The alignment of the start of an allocation, as far as any access cares.
const START_ALIGNMENT: u32 = 16;

pub(super) type Allocations = SmallVec<[u32; 2]>;

pub(super) struct Origins {
    found: HashMap<Node, Origin>,
    edges: HashMap<Node, SmallVec<[(Node, Movement); 2]>>,
    null: Origin,
    unknown: Origin,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    /// The allocations in order, after `None` if the address may be null.
    targets: SmallVec<[Option<u32>; 2]>,
    movement: Movement,
    /// Whether it may be a pointer that the host wrote, which means nothing here.
    pub is_foreign: bool,
    /// Whether it may be made from an integer that was never an address in memory.
    pub is_computed: bool,
}

/// The lowest bit that may be set in what has been added to the start of an allocation, or else 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Movement(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// An address, or the addresses that a variable or a composite holds.
    Value(FunctionId, Value),
    Result(FunctionId),
    /// Every address that the kernel with this function makes an integer of.
    Integers(FunctionId),
}

/// What an address is used for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Load(Space),
    Store(Space),
    Atomic,
    Image,
    Sampler,
}

impl Origins {
    pub(super) fn find(module: &ImportedModule) -> Result<Self> {
        let mut graph = Graph::default();
        for (entry, arguments) in module.entry_points.iter().zip(&module.kernel.arguments) {
            graph.exposed.clear();
            for index in entry
                .functions
                .clone()
                .filter(|it| super::has_addresses(&module.functions[*it]))
            {
                graph.add_function(
                    module,
                    FunctionId(index as u32),
                    Node::Integers(entry.function),
                );
            }
            for (index, argument) in arguments.iter().enumerate() {
                if let ArgumentKind::Pointer(allocation) | ArgumentKind::Struct { allocation, .. } =
                    argument.kind
                {
                    let parameter = Node::Value(entry.function, Value::of_instruction(index));
                    graph
                        .pending
                        .push((parameter, Some(allocation), Movement(0)));
                }
            }
        }
        let mut origins = Self {
            found: graph.solve(module)?,
            edges: graph.edges,
            null: Origin {
                targets: smallvec::smallvec![None],
                ..Origin::default()
            },
            unknown: Origin::default(),
        };
        origins.mark_foreign(module, &graph.loaded, &graph.stored);
        origins.spread(graph.computed, |it| &mut it.is_computed);
        Ok(origins)
    }

    pub(super) fn of(&self, function: FunctionId, address: Value) -> &Origin {
        match address.as_constant() {
            Some(_) => &self.null,
            None => (self.found.get(&Node::Value(function, address))).unwrap_or(&self.unknown),
        }
    }

    /// An address is the host's if it is loaded from arguments in which the kernel stores none.
    fn mark_foreign(&mut self, module: &ImportedModule, loaded: &[(Node, Node)], stored: &[Node]) {
        let allocations = |node| {
            self.found
                .get(node)
                .into_iter()
                .flat_map(Origin::allocations)
        };
        let holding: HashSet<_> = stored.iter().flat_map(allocations).collect();
        let is_hosts = |it: u32| {
            let kind = &module.kernel.allocations[it as usize].kind;
            matches!(kind, AllocationKind::Buffer { .. } | AllocationKind::Passed)
                && !holding.contains(&it)
        };
        let is_from_host =
            |node| allocations(node).next().is_some() && allocations(node).all(is_hosts);
        let starts = loaded
            .iter()
            .filter(|it| is_from_host(&it.0))
            .map(|it| it.1)
            .collect();
        self.spread(starts, |it| &mut it.is_foreign);
    }

    /// Sets a flag of these nodes, and of all that their addresses flow to.
    fn spread(&mut self, mut pending: Vec<Node>, flag: fn(&mut Origin) -> &mut bool) {
        while let Some(node) = pending.pop() {
            let origin = self
                .found
                .get_mut(&node)
                .filter(|_| !matches!(node, Node::Integers(_)));
            if origin.is_some_and(|it| !std::mem::replace(flag(it), true)) {
                pending.extend(self.edges.get(&node).into_iter().flatten().map(|it| it.0));
            }
        }
    }
}

impl Origin {
    pub(super) fn allocations(&self) -> impl Iterator<Item = u32> {
        self.targets.iter().flatten().copied()
    }

    /// The allocations, less those for which this use would be undefined.
    pub(super) fn allocations_for(
        &self,
        module: &ImportedModule,
        purpose: Purpose,
    ) -> Result<Allocations> {
        use AllocationKind::{ConstantSampler, Image, Sampler};
        let kind = |it: &u32| &module.kernel.allocations[*it as usize].kind;
        let mut found: Allocations = self.allocations().collect();
        found.retain(|it| match purpose {
            Purpose::Image => matches!(kind(it), Image(_)),
            Purpose::Sampler => matches!(kind(it), Sampler | ConstantSampler(_)),
            _ => kind(it).space().is_some(),
        });
        let suits = |it: &u32| match (purpose, kind(it).space()) {
            (Purpose::Store(_) | Purpose::Atomic, Some(Space::Constant))
            | (Purpose::Atomic, Some(Space::Local)) => false,
            (Purpose::Load(wanted) | Purpose::Store(wanted), Some(space)) => {
                [Space::Generic, space].contains(&wanted)
            }
            _ => true,
        };
        if found.iter().any(suits) {
            found.retain(|it| suits(it));
        }
        match found.len() {
            ..=MAX_ALLOCATIONS => Ok(found),
            _ => Err(too_many()),
        }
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
        self.movement.0 != 0
    }

    /// What its offset in an allocation is a multiple of.
    pub(super) fn alignment(&self) -> u32 {
        self.movement.and(Movement(START_ALIGNMENT)).0
    }
}

impl Movement {
    const ANY: Self = Self(1);

    fn and(self, other: Self) -> Self {
        let bits = self.0 | other.0;
        Self((bits & bits.wrapping_neg()).min(START_ALIGNMENT))
    }
}

fn too_many() -> Refusal {
    Refusal::over_limit(
        "a pointer may point into too many arguments and variables",
        MAX_ALLOCATIONS,
    )
}

#[derive(Default)]
struct Graph {
    /// By where an address comes from: where it goes, and how it is moved on the way.
    edges: HashMap<Node, SmallVec<[(Node, Movement); 2]>>,
    /// Facts that have yet to be recorded and passed on: a node, and an address that reaches it.
    pending: Vec<(Node, Option<u32>, Movement)>,
    /// The allocations whose first contents the current kernel's integers include.
    exposed: HashSet<u32>,
    /// For each address that is loaded from memory: where from, and the address.
    loaded: Vec<(Node, Node)>,
    /// Each address that is made from an integer that was not just loaded.
    computed: Vec<Node>,
    /// Each address at which an address is stored.
    stored: Vec<Node>,
}

impl Graph {
    fn add_function(&mut self, module: &ImportedModule, id: FunctionId, integers: Node) {
        let function = &module.functions[id.index()];
        let holds_address = |ty| module.types.traits(ty).contains(Traits::ADDRESS);
        for (index, it) in function.instructions().iter().enumerate() {
            let (result, operands) = (
                Node::Value(id, Value::of_instruction(index)),
                function.operands(it),
            );
            let source = |position: usize| function.definition(operands[position]);
            match it.op {
                Op::Imported(Imported::Allocation(allocation)) => {
                    self.pending.push((result, Some(allocation), Movement(0)));
                    self.expose_contents(module, allocation, integers);
                }
                Op::Call(callee) if holds_address(it.ty) => {
                    self.add_edge(Node::Result(callee), result, Movement(0))
                }
                Op::Imported(Imported::IntegerToAddress | Imported::Load(_))
                    if holds_address(it.ty) =>
                {
                    self.pending.push((result, None, Movement::ANY));
                    self.add_edge(integers, result, Movement::ANY);
                    if let Some(load) =
                        source(0).filter(|it| matches!(it.op, Op::Imported(Imported::Load(_))))
                    {
                        self.loaded
                            .push((Node::Value(id, function.operands(load)[0]), result));
                    } else if it.op == Op::Imported(Imported::IntegerToAddress) {
                        self.computed.push(result);
                    }
                    continue;
                }
                Op::Imported(Imported::Store(_))
                    if source(1)
                        .is_some_and(|it| it.op == Op::Imported(Imported::AddressToInteger)) =>
                {
                    self.stored.push(Node::Value(id, operands[0]))
                }
                _ => {}
            }
            for (position, &operand) in operands.iter().enumerate() {
                if !holds_address(function.type_of(operand, &module.constants)) {
                    continue;
                }
                let to = match (it.op, position) {
                    (Op::Call(callee), _) => Node::Value(callee, Value::of_instruction(position)),
                    (Op::Return, _) => Node::Result(id),
                    (Op::Store, 1) => Node::Value(id, function.root(operands[0])),
                    (Op::Imported(Imported::AddressToInteger), _)
                    | (Op::Imported(Imported::Store(_)), 1) => integers,
                    _ if holds_address(it.ty) => result,
                    _ => continue,
                };
                let movement = movement(module, function, it);
                match operand.as_constant() {
                    Some(_) => self.pending.push((to, None, movement)),
                    None => self.add_edge(Node::Value(id, operand), to, movement),
                }
            }
        }
    }

    /// A variable may start with pointers to others. Those that outlive a kernel may also have been made to
    /// point to each other by an earlier one.
    fn expose_contents(&mut self, module: &ImportedModule, first: u32, integers: Node) {
        let mut holders = SmallVec::<[_; 2]>::from_slice(&[first]);
        while let Some(holder) = holders.pop() {
            let kind = &module.kernel.allocations[holder as usize].kind;
            let itself = matches!(kind, AllocationKind::Program(_)).then_some(holder);
            if (itself.is_some() || !kind.pointers().is_empty()) && self.exposed.insert(holder) {
                for allocation in kind.pointers().iter().map(|it| it.allocation).chain(itself) {
                    self.pending
                        .push((integers, Some(allocation), Movement::ANY));
                    holders.push(allocation);
                }
            }
        }
    }

    fn add_edge(&mut self, from: Node, to: Node, movement: Movement) {
        self.edges.entry(from).or_default().push((to, movement));
    }

    /// A node changes at most once for each allocation and each alignment, so this is linear.
    fn solve(&mut self, module: &ImportedModule) -> Result<HashMap<Node, Origin>> {
        let mut found = HashMap::<Node, Origin>::default();
        while let Some((node, target, movement)) = self.pending.pop() {
            // Nothing is lost by leaving out integers that are never made addresses again.
            if matches!(node, Node::Integers(_)) && !self.edges.contains_key(&node) {
                continue;
            }
            let origin = found.entry(node).or_default();
            let movement = origin.movement.and(movement);
            match origin.targets.binary_search(&target) {
                Ok(_) if movement == origin.movement => continue,
                Ok(_) => {}
                Err(_) if origin.targets.len() == MAX_TARGETS => {
                    let (Node::Value(function, _)
                    | Node::Result(function)
                    | Node::Integers(function)) = node;
                    return Err(too_many().within(module.functions[function.index()].site));
                }
                Err(position) => origin.targets.insert(position, target),
            }
            origin.movement = movement;
            let onward = self.edges.get(&node).into_iter().flatten();
            (self.pending).extend(onward.map(|&(to, step)| (to, target, movement.and(step))));
        }
        Ok(found)
    }
}

fn movement(module: &ImportedModule, function: &Function, it: &Instruction) -> Movement {
    let Op::Imported(Imported::Offset(stride)) = it.op else {
        return Movement(0);
    };
    let (index, stride) = without_factor(module, function, function.operands(it)[1], stride);
    Movement(stride.wrapping_mul(constant_index(module, index).unwrap_or(1)))
}
