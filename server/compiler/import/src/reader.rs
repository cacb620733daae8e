//! The state of one import: what each of the module's ids has become.

use crate::constants::Constant;
use crate::imported::delegate_context;
use crate::{ImportedModule, Refusal, Result, kernel, shader};
use foldhash::HashMap;
use rspirv::spirv::{Capability, Decoration};
use spvc_ir::{ConstantId, FileId, FunctionId, Origin, Type, TypeId, Value};
use spvc_spirv::{Id, Location, Module};
use std::ops::{Deref, DerefMut};

pub(crate) type Builder<'r, 's, 'a> = spvc_ir::build::Builder<'r, Reader<'s, 'a>>;

/// Dereferences to the module that it is making.
pub(crate) struct Reader<'s, 'a> {
    pub source: &'s Module<'a>,
    pub imported: ImportedModule,
    /// A type or a constant that cannot be imported is refused only where it is used.
    pub declared_types: HashMap<Id, Result<TypeId>>,
    pub declared_constants: HashMap<Id, Result<Constant>>,
    /// For a derived integer that is not 32 bits wide: a specialization that has its low 32 bits.
    pub low_words: HashMap<Id, Value>,
    pub specialization_indices: HashMap<(Origin, ConstantId), usize>,
    /// The current entry point's copy of each function.
    pub function_ids: HashMap<Id, FunctionId>,
    /// The results of the current function.
    pub values: HashMap<Id, Value>,
    pub files: HashMap<Id, FileId>,
    pub last_location: Option<Location>,
    /// Whether an entry point has the mode `RoundingModeRTZ`.
    pub may_round_toward_zero: bool,
    /// Whether the module may have cooperative matrices, and `bfloat16`s.
    pub has_matrices: bool,
    pub has_bfloats: bool,
    pub shader_state: shader::State,
    pub kernel_state: kernel::State,
}

impl<'s, 'a> Reader<'s, 'a> {
    pub(crate) fn new(source: &'s Module<'a>) -> Self {
        let float_rules = [Decoration::NoContraction, Decoration::FPFastMathMode];
        let mut imported = ImportedModule {
            is_kernel: source.is_kernel,
            has_float_rules: float_rules.into_iter().any(|it| source.uses_decoration(it)),
            capabilities: source.capabilities.clone(),
            extensions: source.extensions.clone(),
            ..ImportedModule::default()
        };
        imported.kernel.may_have_lost_arrays = spvc_spirv::translated::is_from_llvm(source.words);
        Self {
            source,
            imported,
            declared_types: HashMap::default(),
            declared_constants: HashMap::default(),
            low_words: HashMap::default(),
            specialization_indices: HashMap::default(),
            function_ids: HashMap::default(),
            values: HashMap::default(),
            files: HashMap::default(),
            last_location: None,
            may_round_toward_zero: false,
            has_matrices: !source.is_kernel
                && source
                    .capabilities
                    .contains(&Capability::CooperativeMatrixKHR),
            has_bfloats: source.capabilities.contains(&Capability::BFloat16TypeKHR),
            shader_state: shader::State::default(),
            kernel_state: kernel::State::default(),
        }
    }

    /// Records what a result of the current function has become.
    pub(crate) fn define(&mut self, id: Id, value: Value) {
        self.values.insert(id, value);
    }
}

/// What an id has become, whatever it is: data, a handle or a typed pointer.
pub(crate) fn operand(b: &mut Builder, id: Id) -> Result<Value> {
    if let Some(value) = b.values.get(&id) {
        return Ok(*value);
    } else if let Some(constant) = b.declared_constants.get(&id) {
        return match constant.clone() {
            Err(_) if b.is_kernel && b.source.is(id, rspirv::spirv::Op::SpecConstantOp) => {
                kernel::expression(b, id)
            }
            constant => Ok(constant?.build(b)),
        };
    }
    let is_global =
        (b.source.is_pointer(id) || kernel::holds_address(b, id)) && b.is_declaration(id);
    match (is_global, b.is_kernel) {
        (true, true) => kernel::global(b, id),
        (true, false) => shader::global(b, id),
        (false, _) => Err(Refusal::malformed(format_args!(
            "%{id} is used where it has no value"
        ))),
    }
}

/// An id as data or as a handle. A shader's physical pointer is then a `u64`.
pub(crate) fn value(b: &mut Builder, id: Id) -> Result<Value> {
    let found = operand(b, id)?;
    match b.types[b.ty(found)] {
        Type::Pointer { .. } if !b.is_kernel => shader::pointer_as_value(b, id, found),
        _ => Ok(found),
    }
}

pub(crate) fn values(b: &mut Builder, ids: &[Id]) -> Result<smallvec::SmallVec<[Value; 4]>> {
    ids.iter().map(|id| value(b, *id)).collect()
}

/// An id as a value of exactly this type.
pub(crate) fn value_of_type(b: &mut Builder, id: Id, ty: TypeId) -> Result<Value> {
    let found = value(b, id)?;
    match b.ty(found) == ty {
        true => Ok(found),
        false => Err(Refusal::malformed(format_args!("%{id} has the wrong type"))),
    }
}

impl Reader<'_, '_> {
    /// Whether an id is defined outside the functions.
    fn is_declaration(&self, id: Id) -> bool {
        let declarations = &self.source.declarations;
        (self.source.get(id)).is_some_and(|it| {
            (declarations.binary_search_by_key(&it.offset, |it| it.offset)).is_ok()
        })
    }
}

delegate_context!(Reader<'_, '_>, imported);

impl Deref for Reader<'_, '_> {
    type Target = ImportedModule;

    fn deref(&self) -> &ImportedModule {
        &self.imported
    }
}

impl DerefMut for Reader<'_, '_> {
    fn deref_mut(&mut self) -> &mut ImportedModule {
        &mut self.imported
    }
}
