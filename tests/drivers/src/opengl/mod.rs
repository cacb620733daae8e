//! OpenGL 4.5 with `GL_ARB_gl_spirv`, on an EGL device with no window.

mod context;
mod resources;

use std::{ffi::CString, ptr, time::Duration};

use anyhow::{Result, ensure};
use gl::types::{GLenum, GLuint};

use crate::{
    Attribute, Description, Device, Driver, Format, Image, Job, Outcome, Shape, Stage, Work,
    cleanup::Cleanup,
};
use context::Context;

const SHADER_BINARY_FORMAT_SPIR_V: GLenum = 0x9551;

pub(crate) fn open(driver: Driver) -> Result<Box<dyn Device>> {
    Ok(Box::new(Context::new(driver == Driver::Llvmpipe)?))
}

impl Device for Context {
    fn description(&self) -> &Description {
        &self.description
    }

    fn run(&mut self, job: &Job) -> Result<Outcome> {
        let cleanup = &mut Cleanup::default();
        let mut outcome = Outcome::default();
        // SAFETY: a `Context` cannot leave the thread on which it is current.
        unsafe {
            let mut objects = Vec::new();
            for binding in &job.bindings {
                objects.push(resources::bind(binding, &objects, cleanup)?);
            }
            match &job.work {
                Work::Compute {
                    stage,
                    groups: [x, y, z],
                    ..
                } => {
                    self.use_program(&[(gl::COMPUTE_SHADER, stage)], job, cleanup)?;
                    outcome.times = timed(job.runs, || gl::DispatchCompute(*x, *y, *z));
                }
                Work::Source { .. } => anyhow::bail!("OpenGL does not compile OpenCL C"),
                Work::Draw {
                    vertex,
                    fragment,
                    vertices,
                    attributes,
                    size: [width, height],
                } => {
                    self.use_program(
                        &[(gl::VERTEX_SHADER, vertex), (gl::FRAGMENT_SHADER, fragment)],
                        job,
                        cleanup,
                    )?;
                    bind_attributes(attributes, cleanup);
                    let image = Image {
                        shape: Shape::Plane,
                        format: Format::Rgba8,
                        extent: [*width, *height, 1],
                    };
                    outcome.pixels = vec![0; (width * height * 4) as usize];
                    let texture = resources::texture(image, &outcome.pixels, cleanup);
                    bind_framebuffer(texture, image, cleanup);
                    outcome.times = timed(job.runs, || {
                        gl::DrawArrays(gl::TRIANGLES, 0, *vertices as i32)
                    });
                    resources::read_texture(texture, image, &mut outcome.pixels);
                }
            }
            let contents = job.bindings.iter().zip(objects);
            outcome.contents = contents
                .map(|(binding, object)| resources::read(binding, object).into())
                .collect();
            let error = gl::GetError();
            ensure!(error == gl::NO_ERROR, "OpenGL error {error:#x}");
        }
        Ok(outcome)
    }
}

impl Context {
    unsafe fn use_program(
        &self,
        stages: &[(GLenum, &Stage)],
        job: &Job,
        cleanup: &mut Cleanup,
    ) -> Result<()> {
        // OpenGL takes one word for each constant.
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .take(4)
                .rev()
                .fold(0, |word, &byte| word << 8 | u32::from(byte))
        };
        let (ids, values): (Vec<u32>, Vec<u32>) = job
            .specialization
            .iter()
            .map(|(id, bytes)| (*id, word(bytes)))
            .unzip();
        let (mut succeeded, mut log, mut length) = (0, vec![0_u8; 1 << 20], 0);
        // SAFETY: the context is current, and every pointer comes with its slice's length.
        unsafe {
            let program = cleanup.own(gl::CreateProgram(), |program| gl::DeleteProgram(program));
            for &(kind, stage) in stages {
                let shader = cleanup.own(gl::CreateShader(kind), |shader| gl::DeleteShader(shader));
                let (bytes, entry) = (stage.bytes(), CString::new(&*stage.entry)?);
                gl::ShaderBinary(
                    1,
                    &shader,
                    SHADER_BINARY_FORMAT_SPIR_V,
                    bytes.as_ptr().cast(),
                    bytes.len() as i32,
                );
                (self.specialize_shader)(
                    shader,
                    entry.as_ptr(),
                    ids.len() as u32,
                    ids.as_ptr(),
                    values.as_ptr(),
                );
                gl::GetShaderiv(shader, gl::COMPILE_STATUS, &mut succeeded);
                gl::GetShaderInfoLog(
                    shader,
                    log.len() as i32,
                    &mut length,
                    log.as_mut_ptr().cast(),
                );
                ensure!(
                    succeeded != 0,
                    "specializing: {}",
                    String::from_utf8_lossy(&log[..length as usize])
                );
                gl::AttachShader(program, shader);
            }
            gl::LinkProgram(program);
            gl::GetProgramiv(program, gl::LINK_STATUS, &mut succeeded);
            gl::GetProgramInfoLog(
                program,
                log.len() as i32,
                &mut length,
                log.as_mut_ptr().cast(),
            );
            ensure!(
                succeeded != 0,
                "linking: {}",
                String::from_utf8_lossy(&log[..length as usize])
            );
            gl::UseProgram(program);
            job.bindings
                .iter()
                .for_each(|it| resources::set_uniform(it));
        }
        Ok(())
    }
}

unsafe fn bind_attributes(attributes: &[Attribute], cleanup: &mut Cleanup) {
    let mut array = 0;
    // SAFETY: the context is current.
    unsafe {
        gl::CreateVertexArrays(1, &mut array);
        gl::BindVertexArray(cleanup.own(array, |array| gl::DeleteVertexArrays(1, &array)));
        for Attribute {
            location,
            lanes,
            bytes,
        } in attributes
        {
            gl::BindBuffer(gl::ARRAY_BUFFER, resources::buffer(bytes, cleanup));
            gl::VertexAttribPointer(
                *location,
                *lanes as i32,
                gl::FLOAT,
                gl::FALSE,
                0,
                ptr::null(),
            );
            gl::EnableVertexAttribArray(*location);
        }
    }
}

unsafe fn bind_framebuffer(texture: GLuint, image: Image, cleanup: &mut Cleanup) {
    let mut framebuffer = 0;
    // SAFETY: the context is current.
    unsafe {
        gl::CreateFramebuffers(1, &mut framebuffer);
        cleanup.own(framebuffer, |framebuffer| {
            gl::DeleteFramebuffers(1, &framebuffer)
        });
        gl::NamedFramebufferTexture(framebuffer, gl::COLOR_ATTACHMENT0, texture, 0);
        gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
        gl::Viewport(0, 0, image.extent[0] as i32, image.extent[1] as i32);
    }
}

unsafe fn timed(runs: u32, work: impl Fn()) -> Vec<Duration> {
    let run = |_| {
        let (mut query, mut nanoseconds) = (0, 0);
        // SAFETY: the context is current.
        unsafe {
            gl::GenQueries(1, &mut query);
            gl::BeginQuery(gl::TIME_ELAPSED, query);
            work();
            gl::MemoryBarrier(gl::ALL_BARRIER_BITS);
            gl::EndQuery(gl::TIME_ELAPSED);
            gl::GetQueryObjectui64v(query, gl::QUERY_RESULT, &mut nanoseconds);
            gl::DeleteQueries(1, &query);
        }
        Duration::from_nanos(nanoseconds)
    };
    (0..runs).map(run).collect()
}
