//! What is shared while a module is written out.
//!
//! Every name made here starts with an underscore, and a name taken from the module never does.

use crate::function::Body;
use crate::instruction::Id;
use crate::refusal::{PLACE_COMMENT, Refusal, Result};
use crate::source::{EntryPoint, Source};
use crate::{kernel, shader};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Capability, ExecutionModel, Op};
use spvc_codegen::{Api, Target};
use spvc_ir::{Traits, TypeId, Types};
use std::rc::Rc;

/// Functions are written once for each entry point that calls them, so the text can outgrow the module.
const MAX_TEXT_BYTES: usize = 64 << 20;
const MAX_ENTRY_POINTS: usize = 1024;

pub(crate) struct Importer<'s, 'a> {
    pub source: &'s Source<'a>,
    pub target: &'s Target,
    /// The traits of the types that the target cannot compute with.
    pub emulated: Traits,
    /// Whether the module and the target are both for shaders or both for kernels, so that an
    /// instruction can pass through as it is.
    pub is_same_family: bool,
    pub has_doubles_as_integers: bool,
    /// An array's `length_from` is the id of the constant here.
    pub types: Types,
    /// By id. What cannot be imported is refused only if it is used.
    pub value_types: HashMap<Id, Result<TypeId>>,
    pub spellings: HashMap<TypeId, Rc<str>>,
    pub constants: HashMap<Id, Result<Expression>>,
    /// By derived constant: its lanes, where each is a constant of its own.
    pub derived_lanes: HashMap<Id, Vec<Expression>>,
    /// By derived integer of another width: a constant that has its low 32 bits.
    pub low_words: HashMap<Id, Expression>,
    /// The name of each parameter that the host binds. Its type is `_resourceID`.
    pub resource_names: HashMap<Id, String>,
    /// By function: the resources that it and its callees use, which follow its own parameters.
    pub resources_used: HashMap<Id, Vec<Id>>,
    /// The index of the entry point that is being written.
    pub entry: usize,
    pub body: Body,
    pub shader: shader::State,
    pub kernel: kernel::State,
    pub text: String,
    names: HashSet<String>,
    parameter_names: HashSet<String>,
}

/// KIR text that has no effect, and so may be repeated.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub text: String,
    pub ty: TypeId,
}

pub(crate) fn import(source: &Source, target: &Target) -> Result<String> {
    let entry_points = &source.entry_points;
    if entry_points.is_empty() {
        refuse!("the module has no entry point");
    } else if entry_points.len() > MAX_ENTRY_POINTS {
        return Err(Refusal::over_limit(
            "the module has too many entry points",
            MAX_ENTRY_POINTS,
        ));
    }
    crate::decorations::check(source)?;
    let mut importer = Importer {
        source,
        target,
        emulated: spvc_codegen::emulated(target),
        is_same_family: source.is_kernel == (target.api() == Api::OpenCl),
        has_doubles_as_integers: source.is_kernel
            && source.capabilities.contains(&Capability::Float64)
            && !target.has(Capability::Float64)
            && kernel::only_moves_doubles(source),
        types: Types::default(),
        value_types: HashMap::default(),
        spellings: HashMap::default(),
        constants: HashMap::default(),
        derived_lanes: HashMap::default(),
        low_words: HashMap::default(),
        resource_names: HashMap::default(),
        resources_used: HashMap::default(),
        entry: 0,
        body: Body::default(),
        shader: shader::State::default(),
        kernel: kernel::State::default(),
        text: String::new(),
        parameter_names: HashSet::default(),
        names: HashSet::from_iter(["inf", "nan"].map(String::from)),
    };
    importer.declarations();
    for entry in entry_points {
        let written = match source.is_kernel {
            true => importer.kernel_entry_point(entry),
            false => importer.shader_entry_point(entry, entry_points.len() == 1),
        };
        written.map_err(|it| it.within(|| source.describe("entry point", entry.function)))?;
        importer.entry += 1;
    }
    Ok(importer.text)
}

impl Importer<'_, '_> {
    pub(crate) fn is_native(&self, ty: TypeId) -> bool {
        !self.types.traits(ty).intersects(self.emulated)
    }

    pub(crate) fn is_for_opencl(&self) -> bool {
        self.target.api() == Api::OpenCl
    }

    /// Adds a line at the top of the module.
    pub(crate) fn declare(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    /// Says whose the next declarations are, for messages about them.
    pub(crate) fn note_origin(&mut self, kind: &str, id: Id) {
        let place = self.source.describe(kind, id);
        self.declare(&format!("\n{PLACE_COMMENT}{place}"));
    }

    /// The wanted name, if it is one and is still free.
    pub(crate) fn claim_name(&mut self, wanted: String, id: impl std::fmt::Display) -> String {
        let is_usable = spvc_ir::is_name(&wanted) && !wanted.starts_with('_');
        match is_usable && self.names.insert(wanted.clone()) {
            true => wanted,
            false => format!("_g{id}"),
        }
    }

    /// As [`Self::claim_name`], for a name that several entry points may each have.
    pub(crate) fn claim_parameter_name(
        &mut self,
        wanted: String,
        id: Id,
        siblings: &[String],
    ) -> String {
        if !siblings.contains(&wanted)
            && !wanted.starts_with('_')
            && self.parameter_names.contains(&wanted)
        {
            return wanted;
        }
        let name = self.claim_name(wanted, id);
        self.parameter_names.insert(name.clone());
        name
    }

    /// Whether this is the first time that something of this made name is asked for.
    pub(crate) fn is_new(&mut self, name: &str) -> bool {
        self.names.insert(name.to_owned())
    }

    pub(crate) fn check_size(&self) -> Result<()> {
        match self.text.len() + self.body.text.len() {
            ..=MAX_TEXT_BYTES => Ok(()),
            _ => Err(Refusal::over_limit(
                "the module has too many bytes as KIR",
                MAX_TEXT_BYTES,
            )),
        }
    }

    /// What precedes an entry point's parameters. `attributes` are its others.
    pub(crate) fn entry_head(&self, entry: &EntryPoint, attributes: &str) -> Result<String> {
        let stage = match entry.model {
            ExecutionModel::GLCompute | ExecutionModel::Kernel => "kernel",
            ExecutionModel::Vertex => "vertex",
            ExecutionModel::Fragment => "fragment",
            other => refuse!(
                "the {other:?} stage cannot be retargeted: only compute, vertex and fragment stages can"
            ),
        };
        if entry.name.contains(|it: char| it == '"' || it.is_control()) {
            refuse!("the entry point's name holds a quotation mark or a control character");
        }
        let required = self.requirements();
        Ok(format!(
            "{attributes}{required}@export(\"{}\")\n{stage} _entry{}",
            entry.name, self.entry
        ))
    }

    fn declarations(&mut self) {
        let fixed = self.fixed_specializations();
        for it in &self.source.declarations {
            if it.op.is_type() {
                let ty = self.declared_type(it);
                self.value_types.insert(it.id, ty);
                if self.source.is_kernel {
                    self.note_layout(it);
                }
            } else if self.source.is_kernel && self.source.is_pointer(it.id) {
                self.note_constant_address(it);
            } else if it.op.is_constant() || it.op == Op::Undef {
                let constant = self.declared_constant(it, fixed.contains(&it.id));
                self.constants.insert(it.id, constant);
            }
        }
    }
}
