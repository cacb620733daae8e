//! The state of a module while it is lowered for one target.

use crate::interface::Interface;
use crate::{Capability, Error, Options, Refusal, Target, Workaround, Workarounds};
use foldhash::HashMap;
use rspirv::spirv::BuiltIn;
use spvc_ir::build::{BuildState, Context};
use spvc_ir::limits::{MAX_DIAGNOSTICS, MAX_INSTRUCTIONS};
use spvc_ir::{
    ConstantId, Constants, DiagnosticKind, Function, Module, Site, Traits, TypeId, Types, Varying,
};
use std::ops::Range;

/// No lowering may depend on the ids of types or constants, or iterate over their tables. Both
/// tables also hold what unused declarations put there, and that is not in the cache key.
pub(crate) struct Unit<'a> {
    /// The checked module. Entry point N is function N there, and here too.
    pub source: &'a Module,
    pub target: &'a Target,
    /// By entry point.
    pub interfaces: &'a [Interface],
    workarounds: Workarounds,
    /// The traits of the types that the target cannot compute with.
    pub emulated: Traits,
    pub types: Types,
    pub constants: Constants,
    pub functions: Vec<Function>,
    /// What `Op::Global` indexes.
    pub globals: Vec<Global>,
    /// The `@decorate` strings of each global that has some.
    pub decorations: HashMap<usize, &'a [String]>,
    /// Whether floats may be fused, and compared as if none were a NaN.
    pub relaxed: bool,
    /// The functions that came from the maths library, in which nothing may be fused even so.
    pub exact_functions: Range<usize>,
    /// Pairs of globals that share a binding, entered in both directions.
    pub aliases: HashMap<usize, usize>,
    pub refusals: Vec<Refusal>,
    build_state: BuildState,
}

pub(crate) type Builder<'u, 'a> = spvc_ir::build::Builder<'u, Unit<'a>>;

/// A module-level variable, resource or kernel argument.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Global {
    /// The type of `Op::Global`: a pointer to the memory, or a handle or scalar itself.
    pub ty: TypeId,
    pub role: Role,
    /// The entry point whose parameter it is.
    pub entry_point: Option<usize>,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Descriptor {
        set: u32,
        binding: u32,
        /// Whether a barrier must make one invocation's writes visible to another.
        coherent: bool,
    },
    PushConstants,
    /// An OpenCL kernel's argument, by position.
    Argument(u32),
    Shared,
    /// A module's variable, of which each invocation has its own.
    Private,
    /// A stage's input or output, or a uniform outside any block. Only its `@decorate` strings say
    /// what it is.
    Decorated,
    /// The built-in variable behind a query. A fragment stage needs a separate one, decorated
    /// `Flat`.
    Query {
        builtin: BuiltIn,
        flat: bool,
    },
    Input(Varying),
    Output(Varying),
}

impl<'a> Unit<'a> {
    pub(crate) fn new(
        source: &'a Module,
        target: &'a Target,
        interfaces: &'a [Interface],
        options: &Options,
    ) -> Self {
        Self {
            source,
            target,
            interfaces,
            workarounds: options.workarounds(target),
            emulated: emulated(target),
            types: source.types.clone(),
            constants: source.constants.clone(),
            functions: Vec::new(),
            globals: Vec::new(),
            decorations: HashMap::default(),
            relaxed: source.entry_points.iter().all(|it| it.relaxed),
            exact_functions: 0..0,
            aliases: HashMap::default(),
            refusals: Vec::new(),
            build_state: BuildState::default(),
        }
    }

    /// Whether the target computes with this type as it is.
    pub(crate) fn is_native(&self, ty: TypeId) -> bool {
        !self.types.traits(ty).intersects(self.emulated)
    }

    /// Whether the target has the `Kernel` capability, and so physical pointers and OpenCL.std.
    pub(crate) fn is_kernel(&self) -> bool {
        self.target.api() == crate::Api::OpenCl
    }

    /// Whether to avoid this fault of a driver.
    pub(crate) fn needs(&self, workaround: Workaround) -> bool {
        self.workarounds.contains(workaround)
    }

    /// Records why the target cannot run the program. The message must hold none of the user's
    /// names, because it is cached for every program of the same structure.
    pub(crate) fn refuse(&mut self, site: Site, message: impl Into<String>) {
        self.record(site, DiagnosticKind::Unsupported, message.into());
    }

    /// Refuses `what` unless the target has a feature.
    pub(crate) fn require(&mut self, feature: impl Into<crate::Feature>, site: Site, what: &str) {
        let feature = feature.into();
        if self.target.has(feature) {
            return;
        }
        let which = match self.target.allows(feature) {
            true => "the target does not have".to_owned(),
            false => format!("{} does not allow", self.target.environment()),
        };
        let message = format!("{what} needs the feature {feature}, which {which}");
        self.refuse(site, message);
    }

    /// Fails if anything has been refused.
    pub(crate) fn fail_if_refused(&mut self) -> Result<(), Error> {
        match self.refusals.is_empty() {
            true => Ok(()),
            false => Err(Error::Refused(std::mem::take(&mut self.refusals))),
        }
    }

    pub(crate) fn record(&mut self, site: Site, kind: DiagnosticKind, message: String) {
        let repeats = self.refusals.iter().any(|it| it.message == message);
        if !repeats && self.refusals.len() < MAX_DIAGNOSTICS {
            self.refusals.push(Refusal {
                site,
                kind,
                message,
            });
        }
    }
}

impl Context for Unit<'_> {
    fn types(&self) -> &Types {
        &self.types
    }

    fn constants(&self) -> &Constants {
        &self.constants
    }

    fn tables_mut(&mut self) -> (&mut Types, &mut Constants) {
        (&mut self.types, &mut self.constants)
    }

    fn functions(&self) -> &[Function] {
        &self.functions
    }

    fn functions_mut(&mut self) -> &mut Vec<Function> {
        &mut self.functions
    }

    fn global_types(&self) -> impl Iterator<Item = TypeId> {
        self.globals.iter().map(|it| it.ty)
    }

    fn global_initial(&self, _index: usize) -> Option<ConstantId> {
        None
    }

    fn retype_global(&mut self, index: usize, ty: TypeId, _initial: Option<ConstantId>) {
        self.globals[index].ty = ty;
    }

    fn state(&self) -> &BuildState {
        &self.build_state
    }

    fn state_mut(&mut self) -> &mut BuildState {
        &mut self.build_state
    }

    #[cold]
    fn report_too_many_instructions(&mut self, site: Site) {
        let message = format!(
            "the module has too many instructions for this target: the limit is {MAX_INSTRUCTIONS}"
        );
        self.record(site, DiagnosticKind::Limit, message);
    }
}

const EMULATIONS: [(Capability, Traits); 6] = [
    (Capability::Int8, Traits::INT8),
    (Capability::Int16, Traits::INT16),
    (Capability::Int64, Traits::INT64),
    (Capability::Float16, Traits::FLOAT16),
    (Capability::Float64, Traits::FLOAT64),
    (Capability::Vector16, Traits::VECTOR16),
];

/// The traits of the types that a target cannot compute with.
pub fn emulated(target: &Target) -> Traits {
    let mut emulated = Traits::ODD_INT | Traits::ODD_VECTOR | Traits::EMPTY;
    for (capability, traits) in EMULATIONS {
        emulated.set(traits, !target.has(capability));
    }
    emulated.set(Traits::MATRIX, !target.has(Capability::Matrix));
    emulated
}

/// The names of the features whose types a module has, and the target lacks.
pub fn emulated_features(module: &Module, target: &Target) -> Vec<String> {
    let used = (module.functions.iter()).fold(Traits::empty(), |all, it| all | it.traits());
    let is_emulated = |it: &&(Capability, Traits)| used.contains(it.1) && !target.has(it.0);
    let features = EMULATIONS.iter().filter(is_emulated);
    let matrices =
        used.contains(Traits::COOPERATIVE) && crate::cooperative::is_emulated(module, target);
    let features = features
        .map(|it| it.0)
        .chain(matrices.then_some(Capability::CooperativeMatrixKHR));
    features.map(|it| format!("{it:?}")).collect()
}
