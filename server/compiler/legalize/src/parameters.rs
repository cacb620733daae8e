//! Passes what the host binds to the functions that use it, since KIR has no global resources.

use crate::Builder;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::limits::MAX_PARAMETERS;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, FunctionId, Imported, Op, Site, TypeId, Uses, Value, callees_first};

/// The resources that each function takes after its own parameters.
pub(crate) struct UsedResources(Vec<Vec<(u32, TypeId)>>);

impl UsedResources {
    /// The number and the type of each, in order.
    pub(crate) fn of(&self, function: FunctionId) -> &[(u32, TypeId)] {
        &self.0[function.index()]
    }
}

/// Gives each function a parameter for each `Imported::Resource` that it or a callee uses.
/// `sites` has, by number, the sites that name these parameters, if any do.
pub(crate) fn pass_resources(module: &mut ImportedModule, sites: &[Site]) -> Result<UsedResources> {
    let used = find_uses(&module.functions)?;
    let mut pass = PassResources {
        used: &used,
        sites,
        own_parameters: 0,
    };
    rewrite(module, &mut pass);
    module.check_size()?;
    Ok(used)
}

fn find_uses(functions: &[Function]) -> Result<UsedResources> {
    let mut used = vec![Vec::new(); functions.len()];
    let all = (0..functions.len() as u32).map(FunctionId);
    for id in callees_first(functions, all, |_, _| {}) {
        let (function, mut own) = (&functions[id.index()], Vec::new());
        let mut add = |resource: (u32, TypeId)| {
            if let Err(position) = own.binary_search_by_key(&resource.0, |it: &(u32, _)| it.0) {
                own.insert(position, resource);
            }
            own.len() <= MAX_PARAMETERS
        };
        let fits = function.instructions().iter().all(|it| match it.op {
            Op::Imported(Imported::Resource(number)) => add((number, it.ty)),
            Op::Call(callee) => used[callee.index()].iter().copied().all(&mut add),
            _ => true,
        });
        if !fits {
            let what = "a function uses too many resources";
            return Err(Refusal::over_limit(what, MAX_PARAMETERS).within(function.site));
        }
        used[id.index()] = own;
    }
    Ok(UsedResources(used))
}

struct PassResources<'u> {
    used: &'u UsedResources,
    sites: &'u [Site],
    /// How many parameters the current function had.
    own_parameters: usize,
}

impl Rewriter<ImportedModule> for PassResources<'_> {
    fn concerns(&self, function: &Function) -> bool {
        function.uses().intersects(Uses::IMPORTED | Uses::CALL)
    }

    fn start(&mut self, source: &Function) {
        self.own_parameters = source.parameters().len();
    }

    fn instruction(&mut self, b: &mut Builder, step: &Step) -> Value {
        let own = self.used.of(step.function);
        if step.index == self.own_parameters {
            let site = b.site;
            for &(number, ty) in own {
                b.site = self.sites.get(number as usize).copied().unwrap_or(site);
                b.push_exactly(Op::Parameter, ty, &[]);
            }
            b.site = site;
        }
        let parameter = |number: u32| {
            Value::of_instruction(self.own_parameters + own.partition_point(|it| it.0 < number))
        };
        match step.op {
            Op::Imported(Imported::Resource(number)) => parameter(number),
            Op::Call(callee) => {
                let resources = self.used.of(callee).iter().map(|it| parameter(it.0));
                let arguments: Vec<_> = step.operands.iter().copied().chain(resources).collect();
                b.push_exactly(step.op, step.ty, &arguments)
            }
            _ => b.push_exactly(step.op, step.ty, step.operands),
        }
    }
}
