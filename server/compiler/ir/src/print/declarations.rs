//! Prints what stands at the top of a module.

use super::expressions::{Expression, Form, takes_bare_literal};
use super::names::Namespace;
use super::statements::Body;
use super::{Printer, enclosed, list, quoted};
use crate::rules::collide;
use crate::{
    EntryPoint, FunctionId, GlobalVariable, Interpolation, Op, Origin, Passing, Site, Space,
    Spelling, Stage, TypeId, Value, Varying,
};
use foldhash::{HashMap, HashSet};

impl<'a> Printer<'a> {
    pub(super) fn module(&mut self) -> String {
        let code = self.code;
        self.choose_names();
        let variables = self.variables();
        let entry_points: HashMap<_, _> =
            (code.module.entry_points.iter().map(|it| (it.function, it))).collect();
        let ids = (0..code.functions.len() as u32).map(FunctionId);
        let mut functions: Vec<_> = ids
            .map(|id| self.function(id, entry_points.get(&id).copied()))
            .collect();
        let (specializations, unused) = self.specialization_constants();
        // The checker keeps only what an entry point uses, but a host may set these too.
        if let (Some((header, _)), None) = (functions.first_mut(), code.lowered_globals) {
            header.extend(unused.iter().map(|name| format!("    let _ = {name}\n")));
        }
        let (types, constants) = (&self.type_lines, &self.constant_lines);
        let sections = [&specializations, types, constants, &variables].map(String::clone);
        let sections = sections.into_iter().filter(|it| !it.is_empty());
        let functions = functions
            .into_iter()
            .map(|(header, body)| header + &body + "}\n");
        sections.chain(functions).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn declared_at(&self, site: Site) -> (&'a str, Spelling) {
        self.code.source_map.declared_at(site).unwrap_or_default()
    }

    fn choose_names(&mut self) {
        let (code, mut functions) = (self.code, Namespace::default());
        for (index, function) in code.functions.iter().enumerate() {
            let entry = code.module.entry_points.get(index);
            let wanted = match (self.declared_at(function.site).0, entry) {
                ("", Some(entry)) => &entry.name,
                (declared, _) => declared,
            };
            self.functions.push(functions.callable(wanted, "f"));
        }
        let sites: Vec<_> = match code.lowered_globals {
            Some(globals) => globals.iter().map(|it| it.site).collect(),
            None => code.module.globals.iter().map(|it| it.site).collect(),
        };
        for site in sites {
            let (wanted, spelling) = self.declared_at(site);
            // A lowering may have changed the fields.
            let spelling = code.lowered_globals.map_or(spelling, |_| Spelling::NONE);
            self.globals
                .push((self.value_names.global(wanted, "g"), spelling));
        }
        for index in 0..code.module.specializations.len() {
            let wanted = code.source_map.specialization_name(index);
            self.specializations
                .push((self.value_names.global(wanted, "s"), false));
        }
    }

    fn variables(&mut self) -> String {
        let Some(lowered) = self.code.lowered_globals else {
            let globals = self.code.module.globals.iter().enumerate();
            return globals
                .map(|(index, it)| self.variable(index, it))
                .collect();
        };
        let line = |(index, global): (usize, &super::LoweredGlobal)| {
            let ty = self.ty(global.ty, Spelling::NONE);
            format!(
                "{}global {}: {ty}\n",
                global.attributes, self.globals[index].0
            )
        };
        lowered.iter().enumerate().map(line).collect()
    }

    fn variable(&mut self, index: usize, global: &GlobalVariable) -> String {
        let (name, spelling) = self.globals[index].clone();
        let ty = self.ty(global.ty, spelling);
        let keyword = match global.space {
            Space::Shared => "shared".to_owned(),
            Space::Private => "var".to_owned(),
            Space::Values => "@storage(push_constant) var".to_owned(),
            space => format!("@storage({}) var", space.name().trim_matches(['(', ')'])),
        };
        let value = match (global.initial, global.space) {
            (Some(zero), Space::Private) if self.code.constants.is_zero(zero) => String::new(),
            (Some(initial), _) => format!(" = {}", self.constant(initial, true)),
            (None, Space::Private) => format!(" = undefined<{ty}>()"),
            (None, _) => String::new(),
        };
        let decorations = attributes("decorate", &global.decorations, " ");
        format!("{decorations}{keyword} {name}: {ty}{value}\n")
    }

    /// Their declarations, and the names of those that the host may set and that nothing uses.
    fn specialization_constants(&mut self) -> (String, Vec<String>) {
        let (code, all) = (self.code, &self.code.module.specializations);
        let mut unused = Vec::new();
        for (index, it) in all.iter().enumerate().rev() {
            match (&it.origin, &self.specializations[index]) {
                (Origin::Host(_), (name, false)) => unused.push(name.clone()),
                (Origin::Derived(_, operands), (_, true)) => {
                    let earlier = operands.iter().filter_map(|it| it.as_instruction());
                    earlier.for_each(|it| drop(self.specialization(it)));
                }
                _ => {}
            }
        }
        unused.reverse();

        let (mut text, mut ids) = (String::new(), HashSet::default());
        for (index, it) in all.iter().enumerate() {
            let (name, ty) = (self.specialization(index), code.constants.ty(it.default));
            text += &match &it.origin {
                Origin::Host(id) => {
                    let overlaps = if ids.insert(id) { "" } else { "@overlaps " };
                    let (ty, default) =
                        (self.ty(ty, Spelling::NONE), self.constant(it.default, true));
                    format!("@id({id}) {overlaps}const {name}: {ty} = {default}\n")
                }
                Origin::Derived(math, operands) => {
                    let op = Op::Math(*math);
                    let operand = |(position, it): (usize, &Value)| match it.as_constant() {
                        Some(it) => self.constant(it, takes_bare_literal(op, position, operands)),
                        None => self.specialization(it.as_instruction().unwrap_or_default()),
                    };
                    let operands = list(operands.iter().enumerate().map(operand));
                    format!("const {name} = {}({operands})\n", self.callee(op, ty))
                }
            };
        }
        (text, unused)
    }

    /// The text up to the opening brace, and the statements.
    fn function(&mut self, id: FunctionId, entry: Option<&EntryPoint>) -> (String, String) {
        let function = &self.code.functions[id.index()];
        let passing = match (entry, self.code.lowered_globals) {
            (Some(entry), None) => &entry.passing[..],
            _ => &[],
        };
        let (mut inputs, mut outputs, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (index, parameter) in function.parameters().iter().enumerate() {
            let (wanted, spelling) = self.declared_local(parameter.site);
            let name = self.value_names.local(wanted, "p");
            let attributes = entry.filter(|_| index < passing.len());
            let attributes = attributes.map_or(String::new(), |it| parameter_attributes(it, index));
            let (members, ty, form) =
                match (passing.get(index), self.code.types.target_of(parameter.ty)) {
                    (Some(Passing::Output(_)), Some((_, held))) => {
                        (&mut outputs, held, Form::Place)
                    }
                    _ => (&mut inputs, parameter.ty, Form::Value),
                };
            members.push(format!("{attributes}{name}: {}", self.ty(ty, spelling)));
            values.push(Expression::new(name, form).spelled(spelling));
        }

        let name = self.functions[id.index()].clone();
        let mut header = match entry {
            Some(entry) => format!("{}{} ", entry_attributes(entry, &name), entry.stage),
            None => "fn ".to_owned(),
        };
        header += &(name + &enclosed("(", &inputs, ")"));
        if !outputs.is_empty() {
            header += &format!(" -> {}", enclosed("(", &outputs, ")"));
        } else if function.result != TypeId::VOID {
            header += &format!(" -> {}", self.ty(function.result, Spelling::NONE));
        }
        if let Some(entry) = entry.filter(|it| it.stage == Stage::Kernel) {
            header += &format!(" workgroup({})", self.workgroup(entry));
        }
        let body = Body::new(self, id, values).statements(outputs.len());
        self.value_names.end_function();
        (header + " {\n", body)
    }

    /// As [`Self::declared_at`], for a parameter or a variable.
    pub(super) fn declared_local(&self, site: Site) -> (&'a str, Spelling) {
        let (name, spelling) = self.declared_at(site);
        (
            name,
            self.code
                .lowered_globals
                .map_or(spelling, |_| Spelling::NONE),
        )
    }

    fn workgroup(&mut self, entry: &EntryPoint) -> String {
        let has_size =
            |axis: &usize| entry.workgroup[*axis] != 1 || entry.workgroup_from[*axis].is_some();
        let last = (0..3).rfind(has_size).unwrap_or(0);
        list((0..=last).map(|axis| match entry.workgroup_from[axis] {
            Some(index) => self.specialization(index as usize),
            None => entry.workgroup[axis].to_string(),
        }))
    }
}

fn attributes(name: &str, texts: &[String], after: &str) -> String {
    let attribute = |text: &String| format!("@{name}({}){after}", quoted(text));
    texts.iter().map(attribute).collect()
}

fn entry_attributes(entry: &EntryPoint, name: &str) -> String {
    let export = (entry.name != name).then(|| entry.name.clone());
    attributes("export", export.as_slice(), "\n")
        + &attributes("requires", &entry.capabilities, "\n")
        + &attributes("mode", &entry.modes, "\n")
        + if entry.relaxed { "@relaxed\n" } else { "" }
}

fn parameter_attributes(entry: &EntryPoint, index: usize) -> String {
    let (passing, mut text) = (entry.passing[index], String::new());
    match passing {
        Passing::Value => {}
        Passing::Descriptor { set, binding } => {
            text.extend((set != 0).then(|| format!("@set({set}) ")));
            text.extend(binding.map(|it| format!("@binding({it}) ")));
        }
        Passing::Input(varying) | Passing::Output(varying) => {
            text = match varying {
                Varying::Builtin(builtin) => format!("@builtin({builtin}) "),
                Varying::Location(location, interpolation) => {
                    let interpolation = match interpolation {
                        Interpolation::Perspective => "",
                        Interpolation::NoPerspective => "@noperspective ",
                        Interpolation::Flat => "@flat ",
                    };
                    format!("@location({location}) {interpolation}")
                }
            }
        }
    }
    if entry.passing[..index]
        .iter()
        .any(|it| collide(*it, passing))
    {
        text += "@overlaps ";
    }
    let decorations = entry.decorations.get(index);
    text + &attributes("decorate", decorations.map_or(&[], |it| it), " ")
}
