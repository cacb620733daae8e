//! The shaders of llama.cpp, Vello and gpui.

use spvc_client::{
    Includes,
    proto::{CompileRequest, Reflection},
};
use spvc_drivers::{Binding, Driver, Resource};
use spvc_harness::{
    Run, bytes,
    corpora::{gpui, llama, vello},
    program,
};

use crate::fixture::{Fixture, dispatch, request, slice, storage};

/// The modules of spvc-glslc and of glslc, for these arguments.
fn both(fixture: &Fixture, arguments: &[String], level: &str) -> [Vec<u8>; 2] {
    [fixture.command(program("spvc-glslc")), fixture.real_glslc()]
        .map(|mut command| Run::of(command.args(arguments).args([level, "-o", "-"])).quiet())
}

fn interface(fixture: &Fixture, module: &[u8]) -> Reflection {
    let request = CompileRequest {
        features: vec!["all".into()],
        ..request("spirv", module)
    };
    fixture.compile(request).reflection.unwrap()
}

#[test]
fn llama_has_the_interface_that_glslc_gives_it() {
    let (fixture, jobs) = (Fixture::new(), llama::jobs().unwrap());
    assert_eq!(jobs.len(), 331);
    let (jobs, mut identical) = (slice(jobs, 28), 0);
    for job in &jobs {
        let [ours, theirs] = both(&fixture, &job.arguments(), "-O0");
        assert_eq!(
            interface(&fixture, &ours),
            interface(&fixture, &theirs),
            "{}",
            job.name
        );
        // The headers differ, since each names the program that wrote it.
        let is_identical = ours[12..] == theirs[12..];
        let is_expanded = String::from_utf8_lossy(&theirs).contains("SPV_VALVE_mixed_float_dot");
        assert!(is_identical || is_expanded, "{} has other words", job.name);
        identical += usize::from(is_identical);
        if job.is_optimized() {
            let [ours, theirs] =
                both(&fixture, &job.arguments(), "-O").map(|it| interface(&fixture, &it));
            assert_eq!(ours, theirs, "{} with -O", job.name);
        }
    }
    println!(
        "llama.cpp: {} compile with glslc's interface, {identical} to its very words",
        jobs.len()
    );
}

#[test]
fn llama_dequantizes_as_it_does_from_glslc() {
    let (fixture, mut jobs) = (Fixture::new(), llama::jobs().unwrap());
    // The other formats unroll so far that lavapipe takes many minutes to compile them.
    let formats = [
        "q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "iq4_nl", "mxfp4", "f32",
    ];
    jobs.retain(|job| {
        formats
            .iter()
            .any(|it| job.name.strip_prefix("dequant_") == Some(it))
    });
    let (jobs, mut random) = (slice(jobs, 3), fastrand::Rng::with_seed(5));
    for job in &jobs {
        // The mask keeps every `f16` finite, wherever it starts.
        let blocks: Vec<_> = (0..4096).map(|_| random.u32(..) & 0xbfbf_bfbf).collect();
        let [ours, theirs] = both(&fixture, &job.arguments(), "-O").map(|module| {
            let sizes = Binding::new(0, Resource::Value, bytes(&[1, 1024, 1024, 1024, 1024]));
            let bindings = vec![storage(0, &blocks), storage(1, &[0; 4096]), sizes];
            dispatch(Driver::Lavapipe, &module, 1, bindings).swap_remove(1)
        });
        assert!(
            ours == theirs && ours.iter().any(|word| *word != 0),
            "{}",
            job.name
        );
    }
    println!(
        "llama.cpp: {} give the results of glslc's modules on lavapipe",
        jobs.len()
    );
}

#[test]
fn vello_validates() {
    let (fixture, shaders) = (Fixture::new(), vello::shaders().unwrap());
    assert_eq!(shaders.len(), 23);
    for target in slice(vec!["vulkan1.2", "vulkan1.0", "vulkan1.1", "vulkan1.3"], 2) {
        for (name, source) in &shaders {
            let request = CompileRequest {
                file_name: name.clone(),
                target: target.into(),
                ..request("wgsl", source)
            };
            let entry = fixture
                .compile(request)
                .reflection
                .unwrap()
                .entry_points
                .remove(0);
            assert!(
                entry.workgroup_size.len() == 3 && !entry.parameters.is_empty(),
                "{name}"
            );
        }
        println!("Vello: {} validate for {target}", shaders.len());
    }
}

#[test]
fn gpui_validates() {
    let (fixture, (path, entry_points)) = (Fixture::new(), gpui::entry_points().unwrap());
    assert_eq!(entry_points.len(), 14);
    for (name, stage) in &entry_points {
        let request = CompileRequest {
            file_name: path.display().to_string(),
            entry: name.clone(),
            stage: stage.to_string(),
            features: vec!["ClipDistance".into()],
            ..request("hlsl", std::fs::read(&path).unwrap())
        };
        let response = fixture
            .client
            .compile_with(request, &Includes::default())
            .unwrap();
        let entry = &response.reflection.unwrap().entry_points[0];
        assert_eq!((&entry.name, &*entry.stage), (name, *stage));
        assert!(
            !entry.outputs.is_empty() && response.included.len() == 1,
            "{name}"
        );
    }
    println!("gpui: {} entry points validate", entry_points.len());
}
