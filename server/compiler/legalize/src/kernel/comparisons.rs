//! Comparisons of addresses whose results only the host knows.
//!
//! OpenCL's host may pass null for a buffer, or one buffer twice. A shader cannot see either, so its host says
//! so by specialization constants, which the module has only if the kernel looks.

use super::origins::{Allocations, Origin};
use super::{integers, sizes::host_constant};
use crate::Builder;
use foldhash::{HashMap, HashSet};
use spvc_import::kernel::AllocationKind;
use spvc_ir::rewrite::Step;
use spvc_ir::{Function, Imported, Math, Op, Value, formula};

pub(super) struct Comparisons {
    has_host_constants: bool,
    /// The old values that are compared with null or with another constant.
    null_tests: HashSet<Value>,
    /// By old integer: the offset and tag of its address, and the buffers that may be passed twice among its own.
    integers: HashMap<Value, ([Value; 2], Allocations)>,
}

impl Comparisons {
    pub(super) fn new(has_host_constants: bool) -> Self {
        Self {
            has_host_constants,
            null_tests: HashSet::default(),
            integers: HashMap::default(),
        }
    }

    pub(super) fn start(&mut self, source: &Function) {
        let is_constant = |value: Value| match source.definition(value) {
            Some(it) => {
                it.op == Op::Imported(Imported::AddressToInteger)
                    && source.operands(it)[0].as_constant().is_some()
            }
            None => true,
        };
        let tests = source
            .instructions()
            .iter()
            .filter(|it| matches!(it.op, Op::Math(Math::Eq | Math::Ne)));
        let tests = tests
            .map(|it| source.operands(it))
            .filter(|it| it.iter().any(|it| is_constant(*it)));
        self.null_tests = tests.flatten().copied().collect();
        self.integers = HashMap::default();
    }

    /// Builds the integer that a step makes of an address.
    pub(super) fn integer(
        &mut self,
        b: &mut Builder,
        step: &Step,
        [offset, mut tag]: [Value; 2],
        origin: &Origin,
    ) -> Value {
        let (old, mut shared) = (Value::of_instruction(step.index), Allocations::new());
        for allocation in origin.allocations().filter(|_| self.has_host_constants) {
            let AllocationKind::Buffer { may_alias, .. } =
                b.kernel.allocations[allocation as usize].kind
            else {
                continue;
            };
            shared.extend(may_alias.then_some(allocation));
            if self.null_tests.contains(&old) {
                let (own, is_null) = (
                    b.kernel.tag(allocation),
                    host_constant(b, Some(allocation), "is_null", 0),
                );
                tag = formula!(b, Select(And(Eq(tag, own), Ne(is_null, 0)), 0, tag));
            }
        }
        if !shared.is_empty() {
            self.integers.insert(old, ([offset, tag], shared));
        }
        let number = integers::of_address(b, offset, tag);
        b.cast(number, step.ty)
    }

    /// `None` unless the step compares or subtracts addresses that may be in two arguments.
    pub(super) fn of_two(&self, b: &mut Builder, step: &Step) -> Option<Value> {
        use Math::{Eq, Ge, Gt, Le, Lt, Ne, Sub};
        let (Op::Math(Eq | Ne | Lt | Le | Gt | Ge | Sub), &[first, _]) = (step.op, step.operands)
        else {
            return None;
        };
        let (one, other) = (
            self.integers.get(&step.old_operand(0))?,
            self.integers.get(&step.old_operand(1))?,
        );
        if one.1.len() == 1 && one.1 == other.1 {
            return None;
        }
        let [own_group, other_group] = [one, other].map(|([_, tag], allocations)| {
            allocations.iter().fold(b.word(0), |group, it| {
                let (own, alias) = (b.kernel.tag(*it), host_constant(b, Some(*it), "alias", 0));
                formula!(b, Select(Eq({ *tag }, own), alias, group))
            })
        });
        let ([_, own_tag], [offset, tag]) = (one.0, other.0);
        let tag = formula!(
            b,
            Select(
                And(Ne(own_group, 0), Eq(own_group, other_group)),
                own_tag,
                tag
            )
        );
        let number = integers::of_address(b, offset, tag);
        let second = b.cast(number, b.ty(first));
        Some(b.push_exactly(step.op, step.ty, &[first, second]))
    }
}
