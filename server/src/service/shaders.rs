//! The languages other than KIR, whose key is known only when their front end has run.
//!
//! So the tiers also hold records, each from the key of a front end's job to the key of its module.
//! A request whose source reduces to a known job needs no worker.

use std::{sync::Arc, time::Instant};

use bytes::Bytes;
use prost::Message;
use serde::{Deserialize, Serialize};
use spvc_proto::v1::{CompileRequest, CompileResponse, ImportResponse, PreprocessResponse};

use super::{
    Caller, Reply, Service,
    budget::UNFORESEEABLE,
    check_compiler,
    flights::{Landing, Unbuilt},
    includes::fill_in_hashes,
    modules::Asked,
    reflection,
};
use crate::{
    cache::Entry,
    failure::{Failure, Kind},
    key::{Key, KeyPart},
    pipeline::{Note, Outcome, Purpose, Shader, Step, Unready},
    workers::WhenFull,
};

/// Each conditional on one of glslang's macros can hide another, which takes one more probe.
const MAX_PROBES: usize = 100;
/// Keeps a record from passing for a module.
const RECORD_TAG: &[u8] = b"jobs";

#[derive(Clone)]
pub(super) struct Built {
    record: Arc<Record>,
    entry: Arc<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    module: [u8; 32],
    warnings: Vec<Note>,
    /// Encoded, if the module was retargeted and so cannot tell it.
    reflection: Option<Vec<u8>>,
}

impl Service {
    pub(super) async fn compile_shader(
        self: &Arc<Self>,
        request: CompileRequest,
        asked: Asked,
    ) -> Result<Reply, Failure> {
        let start = Instant::now();
        let (shader, job_key) = self
            .prepare(request, Purpose::Compile, asked.when_full)
            .await?;
        self.metrics.stages.check.ran_since(start);

        let flight = || {
            let (service, shader, asked) = (self.clone(), shader.clone(), asked.clone());
            async move { service.find_or_translate(job_key, &shader, asked).await }
        };
        let landing = self
            .translations
            .join(job_key, asked.when_full, flight)
            .await;
        let (Built { record, entry }, origin) = landing.map_err(|it| failure(it, &shader))?;
        let key = Key(record.module);
        // Finding a warning's place reads its line, which can be the whole source.
        let size = match record.warnings.is_empty() {
            true => entry.module().len() / 8,
            false => UNFORESEEABLE / 2,
        };
        let describe = move |words: &[u32]| CompileResponse {
            reflection: (record.reflection.as_deref())
                .and_then(|bytes| Message::decode(bytes).ok())
                .or_else(|| {
                    spvc_spirv::reflection::of_module(words)
                        .ok()
                        .map(reflection::to_message)
                }),
            warnings: shader.diagnostics(&record.warnings),
            included: shader.included(),
            ..CompileResponse::default()
        };
        self.reply(&asked, key, &entry, origin, size, describe)
            .await
    }

    pub(super) async fn shader_key_parts(
        &self,
        request: CompileRequest,
        caller: &Caller,
    ) -> Result<Vec<KeyPart>, Failure> {
        let (shader, module, _) = self
            .translate_only(request, Purpose::Compile, caller)
            .await?;
        Ok(shader.with_module(module).key_parts)
    }

    pub(crate) async fn preprocess(
        &self,
        request: CompileRequest,
        caller: &Caller,
    ) -> Result<PreprocessResponse, Failure> {
        check_compiler(&request)?;
        let (shader, text, notes) = self
            .translate_only(request, Purpose::Preprocess, caller)
            .await?;
        let size = text.len();
        let respond = move || {
            Ok(PreprocessResponse {
                text: shader.with_file_names(&text),
                included: shader.included(),
                warnings: shader.diagnostics(&notes),
            })
        };
        self.budget.work_on(size, respond).await
    }

    pub(crate) async fn import(
        &self,
        request: CompileRequest,
        caller: &Caller,
    ) -> Result<ImportResponse, Failure> {
        check_compiler(&request)?;
        let _busy = caller.activity.busy();
        let (shader, module, _) = self
            .translate_only(request, Purpose::Import, caller)
            .await?;
        let job = shader.with_module(module).job;
        match self.pool.run(Step::Import, &job, WhenFull::Refuse).await? {
            Outcome::Translated {
                product: Some(text),
                ..
            } => Ok(ImportResponse {
                source: String::from_utf8_lossy(&text).into(),
            }),
            outcome => Err(failure(Unbuilt::of(outcome), &shader)),
        }
    }

    /// Reduces the source, and gives the key of its job too.
    async fn prepare(
        &self,
        request: CompileRequest,
        purpose: Purpose,
        when_full: WhenFull,
    ) -> Result<(Arc<Shader>, Key), Failure> {
        let request = Arc::new(request);
        for _ in 0..MAX_PROBES {
            let (request, predefined) = (request.clone(), self.predefined.clone());
            let reduce = move || {
                let shader = Shader::new(&request, purpose, &predefined);
                Ok(shader.map(|shader| (shader.job_key(), Arc::new(shader))))
            };
            let probe = match self.budget.work_on(UNFORESEEABLE, reduce).await? {
                Ok((key, shader)) => return Ok((shader, key)),
                Err(Unready::Failed(failure)) => return Err(failure),
                Err(Unready::Asks(probe)) => probe,
            };
            match self
                .pool
                .run(Step::Preprocess, &probe.request(), when_full)
                .await?
            {
                Outcome::Translated { product, .. } => {
                    self.predefined.learn(probe, &product.unwrap_or_default())
                }
                outcome => return Err(Unbuilt::of(outcome).into_failure()),
            }
        }
        Err(Kind::OverLimit
            .because("the conditionals depend on too many names that start with GL_"))
    }

    async fn find_or_translate(
        self: &Arc<Self>,
        job_key: Key,
        shader: &Shader,
        mut asked: Asked,
    ) -> Landing<Built> {
        if let Some(record) = self.record_of(job_key).await
            && let Some((entry, origin)) = self.cache.get(Key(record.module)).await
        {
            return Ok((
                Built {
                    record: record.into(),
                    entry,
                },
                origin,
            ));
        }
        let (module, warnings) = self
            .translate(shader, Step::Translate, asked.when_full)
            .await?;
        // Work that is half done is not turned away.
        if shader.binary().is_none() {
            asked.when_full = WhenFull::Wait;
        }
        let unfinished = shader.with_module(module);
        let key = Key::of(&unfinished.key_parts);
        let (entry, origin) = self
            .module_of(key, Step::Finish, unfinished.job.clone(), &asked)
            .await?;
        let (job, finished) = (unfinished.job, spvc_spirv::from_bytes(&entry.module()));
        let size = if spvc_codegen::is_own(&finished) {
            UNFORESEEABLE
        } else {
            0
        };
        let reflect = move || {
            Ok(crate::pipeline::reflection_of_job(&job, &finished)?.map(reflection::to_message))
        };
        let reflection = self.budget.work_on(size, reflect).await?;

        let record = Record {
            module: key.0,
            warnings,
            reflection: reflection.map(|it| it.encode_to_vec()),
        };
        let stored = postcard::to_extend(&record, RECORD_TAG.to_vec()).expect("a vector grows");
        self.cache
            .put(job_key, &Arc::new(Entry::new(job_key, &stored)));
        Ok((
            Built {
                record: record.into(),
                entry,
            },
            origin,
        ))
    }

    async fn record_of(&self, job_key: Key) -> Option<Record> {
        let (entry, _) = self.cache.get(job_key).await?;
        postcard::from_bytes(entry.module().strip_prefix(RECORD_TAG)?).ok()
    }

    async fn translate(
        &self,
        shader: &Shader,
        step: Step,
        when_full: WhenFull,
    ) -> Result<(Bytes, Vec<Note>), Unbuilt> {
        if let Some(module) = shader.binary() {
            return Ok((module, Vec::new()));
        }
        match self.pool.run(step, &shader.job, when_full).await? {
            Outcome::Translated {
                product: Some(product),
                notes,
                time,
            } => {
                self.metrics.stages.front_end.took(time);
                Ok((product, notes))
            }
            outcome => Err(Unbuilt::of(outcome)),
        }
    }

    /// Runs the front end and nothing after it.
    async fn translate_only(
        &self,
        mut request: CompileRequest,
        purpose: Purpose,
        caller: &Caller,
    ) -> Result<(Arc<Shader>, Bytes, Vec<Note>), Failure> {
        let _busy = caller.activity.busy();
        fill_in_hashes(&mut request.includes)?;
        self.exchange_includes(&mut request.includes)?;
        let _held = self
            .budget
            .hold(request.encoded_len(), WhenFull::Refuse)
            .await?;
        let (shader, _) = self.prepare(request, purpose, WhenFull::Refuse).await?;
        let step = match purpose {
            Purpose::Compile | Purpose::Import => Step::Translate,
            Purpose::Preprocess => Step::Preprocess,
        };
        let translated = self.translate(&shader, step, WhenFull::Refuse).await;
        let (product, notes) = translated.map_err(|it| failure(it, &shader))?;
        Ok((shader, product, notes))
    }
}

fn failure(unbuilt: Unbuilt, shader: &Shader) -> Failure {
    match unbuilt {
        Unbuilt::Untranslated(notes) => {
            Failure::diagnosed(Kind::InvalidSource, shader.diagnostics(&notes))
        }
        unbuilt => shader.blame(unbuilt.into_failure()),
    }
}
