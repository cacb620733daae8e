//! The key, on kernels made from a random structure and, apart from it, a random spelling.

use std::collections::{HashMap, hash_map::Entry};

use fastrand::Rng;
use spvc_proto::v1::*;

use crate::harness::*;

/// Each thing that must count, and its choices.
const TRAITS: [&[&str]; 11] = [
    &["u32", "u8", "i32", "u64"],
    &["add", "sub", "xor"],
    &["3", "4"],
    &["main", "other"],
    &["64", "32"],
    &[", read", ""],
    &["2", "3"],
    &["vulkan1.2", "vulkan1.1", "opengl4.5", "opencl1.2"],
    &["", "Float64", "Float64,Float16"],
    &["", "1.0"],
    &["none", "performance", "size"],
];

/// One choice for each of [`TRAITS`].
type Structure = [&'static str; TRAITS.len()];

fn spell(structure: Structure, random: &mut Rng) -> CompileRequest {
    let [
        element,
        operation,
        constant,
        entry,
        workgroup,
        access,
        length,
        target,
        features,
        version,
        optimize,
    ] = structure;
    let mut numbers = random.clone();
    let [
        alias,
        record,
        first,
        second,
        amount,
        helper,
        argument,
        input,
        output,
        index,
    ] = std::array::from_fn(|at| format!("n{}_{at}", numbers.u16(..)));
    let scalar = if random.bool() { &alias } else { element };
    let mut declarations = vec![
        format!("type {alias} = {element}"),
        format!("type {record} = struct {{ {first}: {scalar}, {second}: array<{length}, u32> }}"),
        format!("const {amount}: {scalar} = {constant}"),
        format!(
            "fn {helper}({argument}: {scalar}) -> {element} {{ return {operation}({argument}, {amount}) }}"
        ),
        format!(
            "kernel {entry}({input}: buffer<{record}{access}>, {output}: buffer<{scalar}>) workgroup({workgroup}) {{\n\
             let {index} = global_id(0)\n{output}[{index}] = {helper}({input}[{index}].{first})\nreturn\nreturn\n}}"
        ),
    ];
    let unused = [
        "type Unused = vec<3, f32>",
        "const UNUSED: u32 = 9",
        "fn unused(x: f64) -> f64 { return x }",
    ];
    declarations.extend(
        unused
            .into_iter()
            .filter(|_| random.bool())
            .map(String::from),
    );
    random.shuffle(&mut declarations);
    let gap = random.choice(["\n", "\n\n\t", " // café\n"]).unwrap();
    let mut source = declarations.join(gap);
    if random.bool() {
        source = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    }
    let mut features: Vec<_> = features.split(',').map(String::from).collect();
    random.shuffle(&mut features);
    if random.bool() {
        features = vec![features.join(",").to_uppercase()];
    }
    CompileRequest {
        target: target.into(),
        features,
        spirv_version: version.into(),
        optimize: optimize.into(),
        file_name: format!("checkout{}/kernel.kir", random.u8(..)),
        ..request(&source)
    }
}

/// SPIR-V 1.0 is what these targets have anyway.
fn canonical(mut structure: Structure) -> Structure {
    if structure[7].starts_with("open") {
        structure[9] = "";
    }
    structure
}

#[tokio::test]
async fn the_key_is_the_structure_and_a_hit_is_a_fresh_compile() {
    let cached = Server::start(&[]).await;
    let uncached = Server::start(&["--cache-memory-size=0", "--cache-disk-size=0"]).await;
    let (mut cached, mut uncached) = (cached.grpc().await, uncached.grpc().await);
    let mut random = Rng::with_seed(1);
    let mut structure: Structure = TRAITS.map(|choices| choices[0]);
    let (mut keys, mut hits) = (HashMap::new(), 0);
    // A walk that changes at most one trait a step, so that structures are near misses.
    for _ in 0..400 {
        if random.bool() {
            let which = random.usize(..TRAITS.len());
            structure[which] = random.choice(TRAITS[which]).unwrap();
        }
        let mut asked = spell(structure, &mut random);
        if random.u8(..4) == 0 {
            let text = ConvertKirRequest {
                source: std::mem::take(&mut asked.source),
                locations: random.bool(),
                ..ConvertKirRequest::default()
            };
            asked.kir = cached.convert_kir(text).await.unwrap().into_inner().kir;
        }
        let mut reply = cached.compile(asked.clone()).await.unwrap().into_inner();
        match keys.entry(canonical(structure)) {
            Entry::Occupied(key) => {
                assert_eq!(
                    (&reply.key, &*reply.cache),
                    (key.get(), "hit; memory"),
                    "{asked:?}"
                );
                hits += 1;
            }
            Entry::Vacant(key) => {
                assert_eq!(reply.cache, "miss", "{asked:?}");
                key.insert(reply.key.clone());
            }
        }
        let mut repeated = cached.compile(asked.clone()).await.unwrap().into_inner();
        let fresh = uncached.compile(asked.clone()).await.unwrap().into_inner();
        assert!(!fresh.warnings.is_empty());
        (reply.cache, repeated.cache) = ("miss".into(), "miss".into());
        assert_eq!((&reply, &repeated), (&fresh, &fresh), "{asked:?}");
    }
    assert!(
        hits > 100 && keys.len() > 50,
        "{hits} hits, {} keys",
        keys.len()
    );
}

#[tokio::test]
async fn one_image_attribute_or_binding_makes_another_key() {
    let server = Server::start(&[]).await;
    for parameter in [
        "picture: image<2d, f32, storage, rgba8, write>",
        "picture: image<2d, f32, storage, rgba8, read>",
        "picture: image<2d, f32, storage, rgba16f, write>",
        "picture: image<2d, f32, storage, rgba8, write, arrayed>",
        "picture: image<3d, f32, storage, rgba8, write>",
        "@binding(1) picture: image<2d, f32, storage, rgba8, write>",
    ] {
        let source = format!("kernel k({parameter}) workgroup(1) {{}}");
        assert_eq!(server.compile(&source).await.cache(), "miss", "{parameter}");
    }
}

#[tokio::test]
async fn a_hit_has_the_askers_own_names() {
    let server = Server::start(&[]).await;
    server.compile(&kernel(1)).await;
    let renamed = request(&kernel(1).replace("out", "results"));
    let hit = send(server.post_json(&renamed)).await.response();
    assert_eq!(hit.cache, "hit; memory");
    assert_eq!(
        hit.reflection.unwrap().entry_points[0].parameters[0].name,
        "results"
    );
}

#[tokio::test]
async fn explain_names_exactly_the_parts_that_differ() {
    let server = Server::start(&[]).await;
    let client = server.grpc().await;
    let explain = async |request: &CompileRequest| {
        let question = ExplainKeyRequest {
            request: Some(request.clone()),
        };
        let answer = client
            .clone()
            .explain_key(question)
            .await
            .unwrap()
            .into_inner();
        assert_eq!(answer.key, send(server.post_json(request)).await.key());
        answer
    };
    type Edit = fn(&mut CompileRequest);
    let edits: [(Edit, &[&str], &[&str]); 8] = [
        (|it| it.target = "vulkan".into(), &[], &[]),
        (
            |it| it.source = kernel(2).into(),
            &["structure"],
            &["structure"],
        ),
        (
            |it| it.target = "vulkan1.3".into(),
            &["environment", "spirv_version", "features"],
            &["environment", "spirv_version", "features"],
        ),
        (
            |it| it.features = vec!["int64".into()],
            &["features"],
            &["features"],
        ),
        (
            |it| it.optimize = "size".into(),
            &["optimize"],
            &["optimize"],
        ),
        (|it| it.file_name = "other.kir".into(), &[], &["file_name"]),
        (
            |it| it.source = format!("\n{}", kernel(1)).into(),
            &[],
            &["names_and_lines"],
        ),
        (
            |it| it.source = kernel(1).replace("out", "put").into(),
            &[],
            &["names_and_lines"],
        ),
    ];
    for debug_info in [false, true] {
        let original = CompileRequest {
            debug_info,
            ..request(&kernel(1))
        };
        let before = explain(&original).await;
        for (edit, without_debug_info, with_debug_info) in edits {
            let mut edited = original.clone();
            edit(&mut edited);
            let after = explain(&edited).await;
            let changed = after
                .parts
                .iter()
                .filter(|part| !before.parts.contains(part));
            let changed: Vec<_> = changed.map(|part| &*part.name).collect();
            // An edit of the structure may move or rename things too.
            let expected = if debug_info {
                with_debug_info
            } else {
                without_debug_info
            };
            assert!(
                changed == expected
                    || changed == ["structure", "names_and_lines"] && expected == ["structure"],
                "{changed:?}"
            );
            assert_eq!(after.key == before.key, changed.is_empty());
        }
    }
}
