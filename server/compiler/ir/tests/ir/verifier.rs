//! Modules that are built as data: the verifier, and the way from a module to a program.

use crate::check;
use crate::text::EVERY_FORM;
use fastrand::Rng;
use spvc_ir::build::{Builder, Editor};
use spvc_ir::limits::*;
use spvc_ir::{
    DiagnosticKind, EntryPoint, Function, FunctionId, GlobalVariable, Listing, Location, Math,
    Module, Op, Program, Query, Site, SourceFile, SourceMap, Space, Spelling, Stage, TypeId, Value,
    verify,
};

type Body = fn(&mut Builder<'_, Editor>);

fn entry_point(name: &str, stage: Stage, function: FunctionId) -> EntryPoint {
    EntryPoint {
        name: name.to_owned(),
        stage,
        function,
        workgroup: [1; 3],
        workgroup_from: [None; 3],
        passing: Vec::new(),
        decorations: Vec::new(),
        modes: Vec::new(),
        capabilities: Vec::new(),
        relaxed: false,
    }
}

/// A module whose kernel `k` has this body.
fn built(body: Body) -> Module {
    let mut editor = Editor::default();
    let mut b = Builder::new(&mut editor, TypeId::VOID, Site::default());
    body(&mut b);
    b.effect(Op::Return, &[]);
    let id = b.finish();
    editor
        .entry_points
        .push(entry_point("k", Stage::Kernel, id));
    editor.module
}

fn id(b: &mut Builder<'_, Editor>) -> Value {
    b.push(Op::Query(Query::GlobalId, 0), TypeId::U32, &[])
}

fn nested_arrays(b: &mut Builder<'_, Editor>, length: u32, depth: usize) {
    let ty = (0..depth).fold(TypeId::U32, |inner, _| b.types.array(length, inner));
    b.undefined_variable(ty);
}

#[test]
fn it_refuses_in_the_words_of_the_checker() {
    let deep_type = format!("var v: {}u32{}", "array<1, ".repeat(200), ">".repeat(200));
    let pairs: [(String, Body); _] = [
        ("sin(global_id(0))".into(), |b| {
            let x = id(b);
            b.math(Math::Sin, &[x]);
        }),
        ("var v: array<2, u32>\nv[2] = 0".into(), |b| {
            let ty = b.types.array(2, TypeId::U32);
            let (array, index) = (b.undefined_variable(ty), b.word(2));
            b.element(array, index);
        }),
        ("discard".into(), |b| _ = b.effect(Op::Discard, &[])),
        ("switch 0 { default {} default {} }".into(), |b| {
            let zero = b.word(0);
            b.effect(Op::Switch, &[zero]);
            for op in [Op::Case, Op::Case, Op::End] {
                b.effect(op, &[]);
            }
        }),
        ("var v: u1025".into(), |b| {
            let ty = b.types.int(1025, false);
            b.undefined_variable(ty);
        }),
        ("var v: array<300000, u32>".into(), |b| {
            nested_arrays(b, 300_000, 1)
        }),
        ("var v: array<99999, array<99999, u32>>".into(), |b| {
            nested_arrays(b, 99_999, 2)
        }),
        (deep_type, |b| nested_arrays(b, 1, 100_000)),
        ("block {}\n".repeat(MAX_BRANCHES + 1), |b| {
            for _ in 0..=MAX_BRANCHES {
                b.effect(Op::Block, &[]);
                b.effect(Op::End, &[]);
            }
        }),
        ("block {".repeat(257) + &"}".repeat(257), |b| {
            for op in [Op::Block, Op::End] {
                (0..=MAX_BLOCK_DEPTH).for_each(|_| _ = b.effect(op, &[]));
            }
        }),
    ];
    let compare = move || {
        for (text, body) in pairs {
            let errors = check(format!("kernel k() workgroup(1) {{\n{text}\n}}")).unwrap_err();
            let error = verify(&built(body)).unwrap_err();
            assert_eq!(
                (error.kind, &error.message),
                (errors[0].kind, &errors[0].message)
            );
        }
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(compare).unwrap().join().unwrap();
}

#[test]
fn it_refuses_what_text_cannot_even_say() {
    let pairs: [(&str, Body); _] = [
        (
            "a value is used after the end of the block that defines it",
            |b| {
                b.effect(Op::Block, &[]);
                let x = id(b);
                b.effect(Op::End, &[]);
                b.variable(x);
            },
        ),
        ("a value is used before it is defined", |b| {
            b.effect(Op::Switch, &[Value::of_instruction(0)]);
        }),
        ("a construct has no end", |b| _ = b.effect(Op::Loop, &[])),
        ("this `end` is in no construct", |b| {
            _ = b.effect(Op::End, &[])
        }),
        ("this `break` is not inside its target", |b| {
            let block = b.effect(Op::Block, &[]);
            b.effect(Op::End, &[]);
            b.effect(Op::Break, &[block]);
        }),
        (
            "this `add` cannot take (`u32`, `f32`) and give `u32`",
            |b| {
                let operands = [id(b), b.zero(TypeId::F32)];
                b.push_exactly(Op::Math(Math::Add), TypeId::U32, &operands);
            },
        ),
        ("this calls a function that the module does not have", |b| {
            b.effect(Op::Call(FunctionId(7)), &[]);
        }),
        (
            "this call makes `f0` recursive; recursion is not allowed",
            |b| {
                b.effect(Op::Call(FunctionId(0)), &[]);
            },
        ),
    ];
    for (message, body) in pairs {
        let error = verify(&built(body)).unwrap_err();
        assert_eq!(
            (error.kind, error.message.as_str()),
            (DiagnosticKind::Invalid, message)
        );
    }
}

#[test]
fn a_program_keeps_only_what_its_entry_points_reach() {
    let (mut editor, mut map) = (Editor::default(), SourceMap::default());
    let mut site = |name| {
        let site = map.add_site(None, Location::default());
        map.declare(site, name, Spelling::NONE);
        site
    };
    for name in ["unused", "loop"] {
        editor.globals.push(GlobalVariable {
            space: Space::Private,
            ty: TypeId::U32,
            site: site(name),
            initial: None,
            decorations: Vec::new(),
        });
    }
    let mut broken = Builder::new(&mut editor, TypeId::VOID, site("broken"));
    broken.effect(Op::Else, &[]);
    broken.finish();
    let mut b = Builder::new(&mut editor, TypeId::VOID, site("add"));
    let pointer = b.types.pointer(Space::Local, TypeId::U32, true);
    let (global, one) = (b.push(Op::Global(1), pointer, &[]), b.word(1));
    b.store(global, one);
    b.effect(Op::Return, &[]);
    let callee = b.finish();
    let mut b = Builder::new(&mut editor, TypeId::VOID, site("main("));
    b.effect(Op::Call(callee), &[]);
    b.effect(Op::Return, &[]);
    let main = b.finish();
    for stage in [Stage::Kernel, Stage::Vertex] {
        editor.entry_points.push(entry_point("main", stage, main));
    }
    let text = Program::from_module(editor.module, map).unwrap().to_kir();
    let expected = r#"var loop_: u32 = undefined<u32>()

@export("main")
kernel main_() workgroup(1) {
    add_()
}

@export("main")
vertex main__1() {
    add_()
}

fn add_() {
    loop_ = 1
}
"#;
    assert_eq!(text, expected);
    check(text).unwrap();
}

#[test]
fn a_refusal_names_its_file_and_line() {
    let mut map = SourceMap::default();
    let files = ["main.comp", "common.h"].map(|name| {
        map.add_file(SourceFile {
            name: name.to_owned(),
            ..SourceFile::default()
        })
    });
    map.add_site(Some(files[0]), Location { line: 1, column: 1 });
    map.add_site(Some(files[1]), Location { line: 7, column: 3 });
    let module = built(|b| {
        b.site = Site(1);
        b.effect(Op::Discard, &[]);
    });
    assert_eq!(
        Program::from_module(module, map).unwrap_err().to_string(),
        "common.h:7:3: `discard` is only for a fragment, and the kernel `k` reaches it"
    );
}

const OTHER_FORMS: &str = r#"@id(0) const N: u32 = 3
const TABLE = make<array<2, vec<2, f16>>>(1, 2)
shared total: u64
var words: array<8, u32>
fn turned(m: mat<2, 3, f32>, v: vec<3, f32>) -> vec<2, f32> { return matmul(transpose(m), v) }
kernel k(all: array<2, buffer<i8>>, u: uniform<struct { m: mat<2, 3, f32> }>, p: ptr<physical, u32>,
         texture: image<2d, f32, sampled>, filter: sampler, texels: image<1d, u32, storage>) workgroup(N) {
  var open: array<N, u32>
  let i = global_id(0)
  let sum = add_overflow(i, open[i])
  let at = turned(u.m, splat<vec<3, f32>>(cast<f32>(TABLE[i][1])))
  let color = image_sample(image_combine(texture, filter), at, 0)
  image_store(texels, i, bitcast<vec<4, u32>>(color))
  view<vec<2, f32>>(words) = select(lt(at, 1), at, 0)
  all[i][len(all[0])] = shl(cast<i8>(subgroup_shuffle(p.*, i)), spirv<u32>("OpBitCount", i))
  if sum.overflow { atomic_add(&total, cast<u64>(p)) }
}
"#;

/// The same function, with one instruction changed, dropped or moved.
fn damaged(module: &Module, function: &Function, random: &mut Rng) -> Function {
    let all: Vec<_> = module
        .functions
        .iter()
        .flat_map(|it| it.instructions().iter().map(move |x| (it, x)))
        .collect();
    let (owner, other) = all[random.usize(..all.len())];
    let chosen = random.usize(..function.instructions().len());
    let mut result = Function::new(function.result, function.site);
    for (index, instruction) in function.instructions().iter().enumerate() {
        let (mut op, mut ty) = (instruction.op, instruction.ty);
        let mut operands = function.operands(instruction).to_vec();
        let position = random.choice(0..operands.len());
        match ((index == chosen).then(|| random.u8(..7)), position) {
            (None, _) => {}
            (Some(0), _) => op = other.op,
            (Some(1), _) => ty = other.ty,
            (Some(2), _) => op = Op::Math(*random.choice(Math::ALL).unwrap()),
            (Some(3), _) => {
                (op, ty, operands) = (other.op, other.ty, owner.operands(other).to_vec())
            }
            (Some(4), Some(at)) => _ = operands.remove(at),
            (Some(5), Some(at)) => operands[at] = Value::of_instruction(random.usize(..=index)),
            _ => operands.extend(owner.operands(other).last()),
        }
        // A function looks at the first operand of arithmetic as it is built.
        if operands
            .first()
            .and_then(|it| it.as_instruction())
            .is_some_and(|it| it >= index)
        {
            operands.clear();
        }
        result.push(
            (&module.types, &module.constants),
            op,
            ty,
            &operands,
            instruction.site,
        );
    }
    result
}

#[test]
fn a_damaged_module_is_refused_or_prints_as_valid_text() {
    let (mut random, mut refused, mut accepted) = (Rng::with_seed(1), 0, 0);
    for source in [EVERY_FORM, OTHER_FORMS] {
        let (module, map) = check(source).unwrap().into_parts();
        verify(&module).unwrap();
        for _ in 0..3000 {
            let (mut changed, index) = (module.clone(), random.usize(..module.functions.len()));
            changed.functions[index] = damaged(&module, &module.functions[index], &mut random);
            let (text, outcome) = (Listing::new(&changed, &map).to_string(), verify(&changed));
            if outcome.is_err() {
                refused += 1;
            } else if let Err(errors) = check(&text) {
                panic!("{errors:?} in\n{text}");
            } else {
                accepted += 1;
            }
        }
    }
    assert!(
        refused > 3000 && accepted > 200,
        "{refused} refused, {accepted} accepted"
    );
}
