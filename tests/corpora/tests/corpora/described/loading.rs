//! What spvc accepts for a device loads on it, in a host that has only the reflection, and Khronos's
//! validation layers find nothing wrong.

use std::fs;

use spvc_client::{
    Includes,
    proto::{BindingBase, CompilePipelineResponse, CompileRequest},
};
use spvc_drivers::Driver;
use spvc_harness::{
    Run,
    corpora::{gpui, llama, vello},
    program, repository, tool,
};

use super::{real_device, with_driver};
use crate::fixture::{Fixture, request, slice};

/// Each pipeline has a name for the messages.
#[track_caller]
pub(crate) fn assert_loads(driver: Driver, pipelines: &[(String, CompilePipelineResponse)]) {
    let run = run_host(driver, pipelines);
    assert!(
        run.code == Some(0) && run.stdout.is_empty(),
        "on {driver}, {:?}:\n{}{}",
        run.code,
        run.stdout,
        run.stderr
    );
}

fn run_host(driver: Driver, pipelines: &[(String, CompilePipelineResponse)]) -> Run {
    let (folder, mut command) = (
        tempfile::tempdir().unwrap(),
        with_driver(program("spvc-host"), driver),
    );
    command
        .current_dir(&folder)
        .arg(tool("vulkan-headers/share/vulkan/registry/vk.xml"));
    for (name, pipeline) in pipelines {
        fs::write(
            folder.path().join(name),
            serde_json::to_vec(pipeline).unwrap(),
        )
        .unwrap();
        command.arg(name);
    }
    Run::of(&mut command)
}

/// Lavapipe has nearly every type and SwiftShader none, so most sources go natively to the one and
/// retargeted to the other. Vulkan 1.1 needs extensions for what is in the core of 1.3.
const TARGETS: [(Driver, &str); 3] = [
    (Driver::Lavapipe, ""),
    (Driver::Lavapipe, "vulkan1.1"),
    (Driver::SwiftShader, ""),
];

/// Gives how many of the pipelines were accepted for each target, and how many of those emulate something.
fn load_all(pipelines: &[(String, Vec<CompileRequest>)]) -> [(usize, usize); 3] {
    let (fixture, includes) = (Fixture::new(), Includes::default());
    TARGETS.map(|(driver, environment)| {
        let (device, mut accepted) = (real_device(driver), Vec::new());
        for (name, stages) in pipelines {
            let mut stages = stages.clone();
            stages.iter_mut().for_each(|it| it.target.clear());
            (stages[0].devices, stages[0].target) = (vec![device.clone()], environment.into());
            match fixture.client.compile_pipeline(stages, &includes) {
                Ok(response) => accepted.push((name.clone(), response)),
                Err(error) => {
                    println!("{name} is refused for {driver} {environment}: {error}");
                    assert_eq!(error.problem().map(|it| it.status), Some(422), "{error}");
                }
            }
        }
        assert_loads(driver, &accepted);
        let emulates = |it: &&(_, CompilePipelineResponse)| {
            it.1.stages
                .iter()
                .flat_map(|it| &it.reflection)
                .any(|it| !it.emulated.is_empty())
        };
        let counts = (accepted.len(), accepted.iter().filter(emulates).count());
        println!(
            "{driver} {environment}: {counts:?} of {} load, and are emulated",
            pipelines.len()
        );
        counts
    })
}

pub(super) fn of_llama(job: &llama::Job) -> CompileRequest {
    CompileRequest {
        file_name: job.path.display().to_string(),
        defines: job.defines.iter().map(|it| it.to_string()).collect(),
        ..request("glsl", fs::read(&job.path).unwrap())
    }
}

#[test]
fn the_layers_notice_what_is_not_enabled() {
    let source = "kernel k(x: buffer<u64>) workgroup(1) { x[0] = mul(x[1], x[2]) }";
    let stage = super::job("kir", source, &real_device(Driver::Lavapipe));
    let mut response = Fixture::new()
        .client
        .compile_pipeline([stage], &Includes::default())
        .unwrap();
    response
        .layout
        .as_mut()
        .unwrap()
        .vulkan
        .as_mut()
        .unwrap()
        .features
        .clear();
    let run = run_host(Driver::Lavapipe, &[("bare".into(), response)]);
    assert!(
        run.code == Some(1) && run.stdout.contains("shaderInt64"),
        "{run:?}"
    );
}

#[test]
fn the_examples() {
    let mut pipelines = Vec::new();
    for folder in [
        "docs/examples",
        "docs/examples/opencl",
        "server/playground/examples",
        "tests/retarget/cases",
    ] {
        for path in fs::read_dir(repository(folder))
            .unwrap()
            .map(|it| it.unwrap().path())
        {
            let language = match path.extension().and_then(|it| it.to_str()) {
                Some(it @ ("kir" | "wgsl")) => it,
                Some("cl") if folder.starts_with("docs") => "opencl",
                Some("comp") => "glsl",
                _ => continue,
            };
            let name = path.file_name().unwrap().display().to_string();
            pipelines.push((name, vec![request(language, fs::read(&path).unwrap())]));
        }
    }
    let [native, older, retargeted] = load_all(&pipelines);
    assert!(native.0 + 1 >= pipelines.len() && older.0 >= 20 && retargeted.1 >= 10);
}

#[test]
fn llama_cpp() {
    let mut jobs = llama::jobs().unwrap();
    // These unroll so far that the drivers take many minutes to compile them.
    jobs.retain(|it| {
        !["iq", "flash_attn", "_k", "tq"]
            .iter()
            .any(|part| it.name.contains(part))
    });
    let pipelines = slice(jobs, 17)
        .into_iter()
        .map(|it| (it.name.to_owned(), vec![of_llama(&it)]));
    let [native, _, retargeted] = load_all(&pipelines.collect::<Vec<_>>());
    assert!(native.0 >= 8 && retargeted.1 >= 4);
}

#[test]
fn vello() {
    let shaders = slice(vello::shaders().unwrap(), 4).into_iter();
    let pipelines: Vec<_> = shaders
        .map(|(name, source)| (name, vec![request("wgsl", source)]))
        .collect();
    assert_eq!(load_all(&pipelines)[0].0, pipelines.len());
}

#[test]
fn gpui() {
    let (path, entry_points) = gpui::entry_points().unwrap();
    let stage = |(entry, stage): &(String, &str)| CompileRequest {
        file_name: path.display().to_string(),
        entry: entry.clone(),
        stage: stage.to_string(),
        ..request("hlsl", fs::read(&path).unwrap())
    };
    let pairs = entry_points
        .chunks(2)
        .map(|pair| (pair[0].0.clone(), Vec::from_iter(pair.iter().map(stage))));
    let mut pairs: Vec<_> = pairs.collect();
    // Three of them use both `b0` and `t0`, which are one binding until the registers are moved apart.
    assert_eq!(load_all(&pairs).map(|it| it.0), [4; 3]);
    let bases = [("texture", 8), ("sampler", 16)].map(|(kind, base)| BindingBase {
        kind: kind.into(),
        base,
        ..Default::default()
    });
    for stage in pairs.iter_mut().flat_map(|it| &mut it.1) {
        stage.shader.get_or_insert_default().binding_bases = bases.to_vec();
    }
    assert_eq!(load_all(&pairs).map(|it| it.0), [7; 3]);
}

#[test]
fn opencl_programs() {
    let folder = llama::folder("ggml-opencl/kernels").unwrap();
    let kernel = |name: &str| CompileRequest {
        cl_std: "CL2.0".into(),
        ..request(
            "opencl",
            fs::read(folder.join(name).with_extension("cl")).unwrap(),
        )
    };
    // Each kernel has push constants of its own, so each is a pipeline of its own.
    let kernels = [
        ("add", "kernel_add"),
        ("gelu", "kernel_gelu_4"),
        ("norm", "kernel_norm"),
        ("cpy", "kernel_cpy_f32_f16"),
    ];
    let pipelines = kernels.map(|(file, entry)| {
        (
            entry.to_owned(),
            vec![CompileRequest {
                entry: entry.into(),
                ..kernel(file)
            }],
        )
    });
    assert_eq!(load_all(&pipelines).map(|it| it.0), [4; 3]);
}
