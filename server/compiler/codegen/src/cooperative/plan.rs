//! Decides how each matrix type is cut, and who shares its cells.

use super::groups::{Group, groups};
use super::layout::{Cell, Layout, Members, Team};
use super::storage::HostSize;
use super::tiling::tiles;
use crate::{Api, Capability, Refusal, Target, emulated};
use spvc_ir::{
    CoopMatrix, DiagnosticKind, EntryPoint, MatrixScope, Module, Op, Site, Stage, TypeId, Uses,
};

/// With this in `@requires`, the author answers for the shapes that cannot be checked, and for the
/// alignment of their memory. An imported shader has it if the target does.
pub(super) const VOUCHER: &str = "CooperativeMatrixKHR";

pub(super) struct Plan {
    /// In order of first use.
    pub layouts: Vec<(TypeId, Layout)>,
    /// Whether the workgroup stands for its one subgroup, since the target's own cannot be used.
    pub is_one_subgroup: bool,
}

/// What the module's kernels and the target allow.
struct Setting<'a> {
    module: &'a Module,
    target: &'a Target,
    kernels: Vec<&'a EntryPoint>,
    /// The smallest and the largest subgroup, if they are known and every subgroup is full.
    full_subgroups: Option<[u32; 2]>,
}

impl Plan {
    pub(super) fn new(module: &Module, target: &Target) -> Self {
        let kernels: Vec<_> = module
            .entry_points
            .iter()
            .filter(|it| it.stage == Stage::Kernel)
            .collect();
        // Some drivers begin a new subgroup for each row of a workgroup. A width that the host sets must be
        // a multiple of the subgroup's size, as Vulkan demands for its own matrices.
        let fills = |[_, most]: &[u32; 2]| {
            kernels
                .iter()
                .all(|it| it.workgroup_from[0].is_some() || it.workgroup[0].is_multiple_of(*most))
        };
        let sizes = target.tensor_cores.subgroup_sizes;
        let full_subgroups = sizes
            .filter(fills)
            .filter(|_| target.has(Capability::GroupNonUniform));
        let setting = Setting {
            module,
            target,
            kernels,
            full_subgroups,
        };
        let layouts: Vec<_> = groups(module)
            .iter()
            .flat_map(|it| setting.layouts(it))
            .collect();
        let stands_in = |it: &Layout| {
            it.matrix.scope == MatrixScope::Subgroup && it.team.members == Members::Invocations
        };
        Self {
            is_one_subgroup: layouts.iter().any(|it| stands_in(&it.1)),
            layouts,
        }
    }

    pub(super) fn is_emulated(&self) -> bool {
        self.layouts.iter().any(|it| it.1.cell == Cell::Element)
    }

    /// The workgroup cannot stand for a subgroup in a module that also knows the real ones.
    pub(super) fn check_subgroups(&self, module: &Module) -> Result<(), Refusal> {
        let names_them = |it: &EntryPoint| {
            it.capabilities
                .iter()
                .any(|it| it.starts_with("GroupNonUniform"))
        };
        let knows_them = module.entry_points.iter().any(names_them)
            || module
                .functions
                .iter()
                .any(|it| it.uses().contains(Uses::SUBGROUP));
        if !self.is_one_subgroup || !knows_them {
            return Ok(());
        }
        let mut instructions = module.functions.iter().flat_map(|it| it.instructions());
        let first = instructions.find(|it| matches!(it.op, Op::Cooperative(_)));
        Err(Refusal {
            site: first.map_or(Site::default(), |it| it.site),
            kind: DiagnosticKind::Unsupported,
            message:
                "a cooperative matrix of subgroup scope, in a module that relies on the device's \
                      subgroups, needs Vulkan's feature GroupNonUniformArithmetic"
                    .into(),
        })
    }
}

impl Setting<'_> {
    fn layouts(&self, group: &Group) -> Vec<(TypeId, Layout)> {
        let matrices: Vec<_> = group
            .matrices
            .iter()
            .filter_map(|it| self.module.types.coop_matrix(*it))
            .collect();
        let cells = self
            .native_cells(group, &matrices)
            .unwrap_or_else(|| vec![Cell::Element; matrices.len()]);
        let mut layouts: Vec<_> = (matrices.iter().zip(cells))
            .map(|(&matrix, cell)| Layout {
                matrix,
                cell,
                team: self.team(matrix.scope, cell),
                is_in_runs: group.is_read_along,
            })
            .collect();
        if layouts[0].team.count.is_some() {
            // The grid in which each member holds the least.
            let bits: u32 = layouts[0].team.grid.iter().sum();
            let held = |grid| {
                layouts
                    .iter()
                    .map(|it| u64::from(it.most_cells(grid)))
                    .sum::<u64>()
            };
            let grids = (0..=bits).map(|rows| [rows, bits - rows]);
            let best = grids.min_by_key(|it| held(*it)).unwrap_or_default();
            layouts.iter_mut().for_each(|it| it.team.grid = best);
        }
        group.matrices.iter().copied().zip(layouts).collect()
    }

    fn native_cells(&self, group: &Group, matrices: &[CoopMatrix]) -> Option<Vec<Cell>> {
        let (types, target) = (&self.module.types, self.target);
        let has_numbers = matrices
            .iter()
            .all(|it| !types.traits(it.element).intersects(emulated(target)));
        let has_instructions =
            target.has(Capability::CooperativeMatrixKHR) && has_memory_model(target);
        (has_numbers && has_instructions && self.kernels.len() == self.module.entry_points.len())
            .then_some(())?;
        let is_vouched = self
            .kernels
            .iter()
            .all(|it| it.capabilities.iter().any(|it| it == VOUCHER));
        let shapes = target.tensor_cores.shapes.as_ref();
        if is_vouched && (shapes.is_none() || matrices.iter().any(|it| it.is_specialized())) {
            return Some(vec![Cell::Whole; matrices.len()]);
        }
        self.full_subgroups?;
        Some(
            tiles(types, group, shapes?)?
                .into_iter()
                .map(Cell::Tile)
                .collect(),
        )
    }

    fn team(&self, scope: MatrixScope, cell: Cell) -> Team {
        let (least, is_exact) = self.invocations();
        let has_sums = self.target.api() == Api::Vulkan
            && self.target.has(Capability::GroupNonUniformArithmetic);
        match (scope, cell, self.full_subgroups) {
            (_, Cell::Whole, _) | (MatrixScope::Subgroup, Cell::Tile(_), _) => {
                Team::new(Members::Alone, 1, true)
            }
            (_, Cell::Tile(_), Some([smallest, largest])) => Team {
                set_by_host: self.set_by_host(largest),
                ..Team::new(
                    Members::Subgroups,
                    (least / largest).max(1),
                    is_exact && smallest == largest,
                )
            },
            (MatrixScope::Subgroup, _, Some([smallest, largest]))
                if smallest == largest || !has_sums =>
            {
                Team::new(Members::Lanes, smallest, smallest == largest)
            }
            (MatrixScope::Subgroup, ..) if has_sums => {
                Team::new(Members::CountedLanes, self.least_lanes(), false)
            }
            _ => Team {
                set_by_host: self.set_by_host(1),
                ..Team::new(Members::Invocations, least, is_exact)
            },
        }
    }

    /// On OpenCL, no constant has the size that the host gives.
    fn set_by_host(&self, lanes: u32) -> Option<HostSize> {
        let size = |it: &&EntryPoint| HostSize {
            workgroup: it.workgroup,
            from: it.workgroup_from,
            lanes,
        };
        let first = self.kernels.first().map(size)?;
        let is_shared = self.kernels.iter().map(size).all(|it| it == first);
        (is_shared && first.from != [None; 3] && self.target.api() != Api::OpenCl).then_some(first)
    }

    /// The fewest invocations that a workgroup can have, and whether every one has so many.
    fn invocations(&self) -> (u32, bool) {
        let sizes = self.kernels.iter().map(|it| {
            let fixed = (0..3).filter(|axis| it.workgroup_from[*axis].is_none());
            fixed.fold(1_u32, |all, axis| all.saturating_mul(it.workgroup[axis]))
        });
        let is_fixed = self.kernels.iter().all(|it| it.workgroup_from == [None; 3]);
        (
            sizes.clone().min().unwrap_or(1),
            is_fixed && sizes.clone().min() == sizes.max(),
        )
    }

    /// The fewest invocations that a subgroup can have, even if it is not full.
    fn least_lanes(&self) -> u32 {
        const SMALLEST_SUBGROUP: u32 = 4;
        let smallest = self
            .target
            .tensor_cores
            .subgroup_sizes
            .map_or(SMALLEST_SUBGROUP, |it| it[0]);
        let fixed = self
            .kernels
            .iter()
            .filter(|it| it.workgroup_from[0].is_none());
        fixed
            .map(|it| 1 << it.workgroup[0].trailing_zeros())
            .fold(smallest, u32::min)
    }
}

/// The instructions of tensor cores need it.
pub(super) fn has_memory_model(target: &Target) -> bool {
    target.has(Capability::VulkanMemoryModel) && target.spirv_version().minor >= 3
}
