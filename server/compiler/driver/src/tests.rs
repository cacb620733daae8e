use super::*;
use crate::validate::validate_own;

const KERNEL: &str = "kernel k(x: buffer<u32>) workgroup(1) { x[0] = 7 }";
const SHADER: &str =
    "#version 450\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = 1; }";

struct NoClang;

impl Clang for NoClang {
    fn identity(&self) -> Result<&str, &str> {
        Err("install clang")
    }

    fn run(&self, _: &[String], _: &[VirtualFile]) -> Result<ClangOutput, Error> {
        panic!("a clang that is not there was run")
    }
}

struct NoSlang;

impl Slang for NoSlang {
    fn identity(&self) -> Result<&str, &str> {
        Err("install Slang")
    }

    fn compile(&self, _: &str, _: &[String], _: &SlangFiles) -> Result<SlangOutput, Error> {
        panic!("a Slang that is not there was run")
    }
}

fn compiler() -> Compiler {
    let build = BuildInfo {
        code_hash: "code",
        glslang_version: "glslang",
        naga_version: "naga",
        clang: &NoClang,
        slang: &NoSlang,
    };
    Compiler::new(&build, |_, _| panic!("no test here has a syntax tree"))
}

fn job(compiler: &Compiler, language: &str, file_name: &str, source: &str) -> Job {
    Job {
        language: compiler.language(language).unwrap().0,
        source: Source::File(source.to_owned().into()),
        file_name: file_name.into(),
        includes: Vec::new(),
        defines: Vec::new(),
        path_prefix_map: Vec::new(),
        options: Options::new(Target::new(None, None, &[], &Devices::default()).unwrap()),
        devices: Devices::default(),
        disassemble: false,
    }
}

fn with_header(mut job: Job, name: &str, text: &str) -> Job {
    job.includes.push(Include {
        name: name.into(),
        content: text.to_owned().into(),
        hash: blake3::hash(text.as_bytes()).into(),
        ..Include::default()
    });
    job
}

/// Has at most one module, and notes the keys that it is asked for.
#[derive(Default)]
struct TestHost {
    module: Option<Built>,
    asked: Vec<CacheKey>,
}

impl Host for TestHost {
    fn look_up(&mut self, query: Query) -> Lookup {
        self.asked.push(query.key);
        let hit = (self.module.clone()).filter(|it| CacheKey::Module(it.key) == query.key);
        hit.map_or(Lookup::Miss, Lookup::Hit)
    }
}

#[test]
fn a_job_gives_the_same_answer_whole_as_in_steps() {
    let compiler = compiler();
    for (language, source) in [("kir", KERNEL), ("glsl", SHADER)] {
        let job = job(&compiler, language, "a.comp", source);
        let mut host = TestHost::default();
        let whole = Session::new(&compiler, &mut host).compile(&job).unwrap();

        let prepared = compiler.prepare(&job).unwrap().unwrap();
        let key = prepared.key(&compiler).unwrap();
        assert_eq!(host.asked[0], key);
        let built = Session::new(&compiler, &mut host).build(prepared.unit(), key);
        let in_steps = prepared.answer(built.unwrap()).unwrap();
        assert_eq!(whole.key, in_steps.key);
        assert_eq!(whole.module.stored(), in_steps.module.stored());
        assert_eq!(whole.reflection, in_steps.reflection);
        assert_eq!(whole.reflection.entry_points[0].parameters.len(), 1);
    }
}

#[test]
fn a_module_that_the_host_has_is_not_validated_again() {
    let compiler = compiler();
    let mut host = TestHost::default();
    let first = job(&compiler, "glsl", "a.comp", SHADER);
    let Answer { key, module, .. } = Session::new(&compiler, &mut host).compile(&first).unwrap();
    let remarks = Remarks::default();
    host.module = Some(Built {
        key,
        module,
        remarks,
    });

    let second = job(
        &compiler,
        "glsl",
        "a.comp",
        &format!("{SHADER} void unused() {{}}"),
    );
    let mut session = Session::new(&compiler, &mut host);
    assert_eq!(session.compile(&second).unwrap().key, key);
    let Timings {
        front_end,
        validate,
        ..
    } = session.report.timings;
    assert!(front_end.is_some() && validate.is_none());
    assert_ne!(host.asked[0], host.asked[2]);
}

#[test]
fn what_is_over_the_budget_is_left_to_a_session() {
    let compiler = compiler();
    let folding = format!("const C = bit_reverse(splat<vec<256, u1024>>(1))\n{KERNEL}");
    let long = format!("{KERNEL}{}", " ".repeat(1 << 20));
    let including = format!("{SHADER}\n{}", "#include \"h\"\n".repeat(20));
    let header = format!("/*{}*/", " ".repeat(1 << 20));
    for job in [
        job(&compiler, "kir", "a", &folding),
        job(&compiler, "kir", "a", &long),
        with_header(job(&compiler, "glsl", "a.comp", &including), "h", &header),
    ] {
        assert!(compiler.prepare(&job).unwrap().is_none());
        (Session::new(&compiler, &mut TestHost::default()).compile(&job)).unwrap();
    }
}

#[test]
fn only_a_session_asks_glslang_for_its_macros() {
    let (daemon, worker) = (compiler(), compiler());
    let source = format!(
        "{SHADER}\n#ifdef VULKAN\n#ifndef GL_EXT_scalar_block_layout\n#error\n#endif\n#endif"
    );
    let job = job(&daemon, "glsl", "a.comp", &source);
    let mut host = TestHost::default();
    // The second session knows the macros already, and still has to report them.
    for _ in 0..2 {
        let daemon = compiler();
        assert!(daemon.prepare(&job).unwrap().is_none());
        let mut session = Session::new(&worker, &mut host);
        session.compile(&job).unwrap();
        daemon.remember(session.report.macros);
        let prepared = daemon.prepare(&job).unwrap().unwrap();
        assert_eq!(prepared.key(&daemon).unwrap(), host.asked[0]);
    }
}

/// Builds the first job's unit, which must be refused, and gives the file and line that each job is told.
fn refused_at(compiler: &Compiler, jobs: &[Job]) -> Vec<String> {
    let prepared = jobs
        .iter()
        .map(|job| compiler.prepare(job).unwrap().unwrap());
    let prepared: Vec<_> = prepared.collect();
    let (first, mut host) = (&prepared[0], TestHost::default());
    let built = Session::new(compiler, &mut host).build(first.unit(), first.key(compiler).unwrap());
    let error = built.err().unwrap();
    let place = |prepared: &Prepared| {
        assert_eq!(
            prepared.key(compiler).unwrap(),
            first.key(compiler).unwrap()
        );
        let error = prepared.error(&error);
        assert_eq!(error.kind, ErrorKind::Unsupported);
        format!(
            "{}:{}",
            error.diagnostics[0].file, error.diagnostics[0].line
        )
    };
    prepared.iter().map(place).collect()
}

#[test]
fn a_shared_refusal_has_each_jobs_own_file_and_line() {
    let compiler = compiler();
    let glsl = (
        "glsl",
        "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : require\n\
         layout(binding = 0) buffer B { int x[]; };\n",
        "",
        "subgroupAdd",
    );
    let hlsl = (
        "hlsl",
        "\n\nRWStructuredBuffer<int> x;\n",
        "[numthreads(1, 1, 1)] ",
        "WaveActiveSum",
    );
    for (language, start, attribute, sum) in [glsl, hlsl] {
        let main = format!("{attribute}void main() {{\nx[0] = {sum}(x[1]);\n}}\n");
        let job = |name, rest: &str| job(&compiler, language, name, &format!("{start}{rest}"));
        let mut jobs = [
            job("a.comp", &main),
            job("b.comp", &format!("// Two more\n// lines.\n{main}")),
            with_header(job("c.comp", "#include \"in/h\"\n"), "in/h", &main),
        ];
        assert_eq!(
            refused_at(&compiler, &jobs),
            ["a.comp:5", "b.comp:7", "in/h:2"]
        );

        // Debug info has the mapped name, and a diagnostic has the job's own.
        jobs[2].options.debug_info = true;
        jobs[2].path_prefix_map.push(("in".into(), "out".into()));
        assert_eq!(refused_at(&compiler, &jobs[2..]), ["in/h:2"]);
    }

    let source = "@group(0) @binding(0) var<storage, read_write> x: array<u32, 3>;
        @compute @workgroup_size(1) fn main() {
            x[0] = subgroupAdd(x[1]);
        }";
    let jobs = ["a.wgsl", "b.wgsl"].map(|name| job(&compiler, "wgsl", name, source));
    assert_eq!(refused_at(&compiler, &jobs), ["a.wgsl:3", "b.wgsl:3"]);
}

#[test]
fn no_other_kind_of_entry_passes_for_a_module() {
    let compiler = compiler();
    let job = job(&compiler, "glsl", "a.comp", SHADER);
    let answer = Session::new(&compiler, &mut TestHost::default())
        .compile(&job)
        .unwrap();
    let (stored, spirv) = (answer.module.stored(), answer.module.spirv());
    for module in [stored, &spirv] {
        assert_eq!(
            CachedModule::from_stored(module.clone()).unwrap().spirv(),
            spirv
        );
        assert!(SourceRecord::from_stored(module).is_none());
    }
    let record = SourceRecord {
        module: answer.key,
        remarks: Remarks::default(),
    };
    assert!(CachedModule::from_stored(record.to_stored().into()).is_none());
    assert!(CachedModule::from_stored(stored.slice(..spirv.len())).is_none());
}

#[test]
fn a_bad_module_of_our_own_is_a_bug_told_in_the_words_of_the_check() {
    let verdict = |assembly: &str, features: &str| {
        let words = spvc_khronos::assemble(assembly, "vulkan1.2".parse().unwrap()).unwrap();
        let target = spvc_codegen::Target::new("vulkan1.2", None, [features]).unwrap();
        validate_own(&words, &target)
    };
    let module = r#"OpCapability Shader OpCapability Int64 OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature %start = OpLabel OpReturn OpFunctionEnd"#;
    verdict(module, "Int64").unwrap();
    for (error, words) in [
        (verdict(module, ""), "feature Int64"),
        (
            verdict(&module.replace("OpReturn", ""), "Int64"),
            "Function end cannot be called in blocks",
        ),
    ] {
        let error = error.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Internal);
        assert!(error.message.contains(words), "{error}");
    }
}

#[test]
fn a_panic_is_a_bug_with_its_message() {
    let error = catch_panic::<(), Error>(|| panic!("index {}", 7)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Internal);
    assert_eq!(error.message, "the compiler panicked: index 7");
}
