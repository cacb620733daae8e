//! The built-in inputs that every API has, as KIR's queries.

use crate::Builder;
use rspirv::spirv::BuiltIn;
use spvc_ir::{Op, Query, TypeId, Value, formula};

type PerAxis = fn(&mut Builder, u8) -> Value;

enum Source {
    Vector(PerAxis),
    Scalar(Query),
    Constant(u32),
    /// The position in a grid of this size, counted along x first.
    Linear(Query, PerAxis),
}

pub(crate) fn is_grid_builtin(builtin: BuiltIn) -> bool {
    source(builtin).is_some()
}

/// The built-in's value as a `ty`. `None` for another built-in, or a type that cannot hold this one.
pub(crate) fn grid_builtin(b: &mut Builder, builtin: BuiltIn, ty: TypeId) -> Option<Value> {
    let element = Some(b.types.scalar(ty)).filter(|it| b.types.is_int(*it))?;
    let value = match source(builtin)? {
        Source::Vector(lane) => {
            // Each lane is cast by itself, so that it can be seen to fit a word.
            let lanes = [0, 1, 2].map(|axis| {
                let lane = lane(b, axis);
                b.cast(lane, element)
            });
            b.concatenate(&lanes)
        }
        Source::Scalar(it) => query(b, it, 0),
        Source::Constant(number) => b.word(number),
        Source::Linear(id, size) => {
            let [x, y, z] = [0, 1, 2].map(|axis| query(b, id, axis));
            let [width, height] = [0, 1].map(|axis| size(b, axis));
            formula!(b, Add(Mul(Add(Mul(z, height), y), width), x))
        }
    };
    (b.types.lanes(ty) == b.lanes(value)).then(|| b.cast(value, element))
}

/// This invocation's position in its workgroup.
pub(crate) fn invocation_index(b: &mut Builder) -> Value {
    grid_builtin(b, BuiltIn::LocalInvocationIndex, TypeId::U32).expect("it is a word")
}

/// How many invocations a workgroup has.
pub(crate) fn invocation_count(b: &mut Builder) -> Value {
    let [x, y, z] = [0, 1, 2].map(|axis| query(b, Query::GroupSize, axis));
    formula!(b, Mul(Mul(x, y), z))
}

fn source(builtin: BuiltIn) -> Option<Source> {
    use BuiltIn::*;
    let group_size: PerAxis = |b, axis| query(b, Query::GroupSize, axis);
    Some(match builtin {
        GlobalInvocationId => Source::Vector(|b, axis| query(b, Query::GlobalId, axis)),
        LocalInvocationId => Source::Vector(|b, axis| query(b, Query::LocalId, axis)),
        WorkgroupId => Source::Vector(|b, axis| query(b, Query::GroupId, axis)),
        NumWorkgroups => Source::Vector(|b, axis| query(b, Query::GroupCount, axis)),
        WorkgroupSize | EnqueuedWorkgroupSize => Source::Vector(group_size),
        GlobalSize => Source::Vector(global_size),
        GlobalOffset => Source::Vector(|b, _| b.word(0)),
        WorkDim => Source::Constant(3),
        LocalInvocationIndex => Source::Linear(Query::LocalId, group_size),
        GlobalLinearId => Source::Linear(Query::GlobalId, global_size),
        SubgroupSize | SubgroupMaxSize => Source::Scalar(Query::SubgroupSize),
        SubgroupLocalInvocationId => Source::Scalar(Query::SubgroupLocalId),
        SubgroupId => Source::Scalar(Query::SubgroupId),
        NumSubgroups | NumEnqueuedSubgroups => Source::Scalar(Query::SubgroupCount),
        _ => return None,
    })
}

pub(crate) fn query(b: &mut Builder, query: Query, axis: u8) -> Value {
    b.push_exactly(Op::Query(query, axis), TypeId::U32, &[])
}

fn global_size(b: &mut Builder, axis: u8) -> Value {
    let [size, count] = [Query::GroupSize, Query::GroupCount].map(|it| query(b, it, axis));
    formula!(b, Mul(size, count))
}
