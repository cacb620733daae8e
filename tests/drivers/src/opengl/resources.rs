//! Buffers and textures. Every function needs a current context, and bytes that match the image's extent.

use anyhow::{Result, bail};
use gl::types::{GLenum, GLuint};

use crate::{Binding, Format, Image, Resource, Sampler, Shape, cleanup::Cleanup};

/// Makes and binds the binding's object, and returns its name.
pub(super) unsafe fn bind(
    binding: &Binding,
    earlier: &[GLuint],
    cleanup: &mut Cleanup,
) -> Result<GLuint> {
    // The elements of an array take consecutive binding points.
    let unit = binding.number + binding.element;
    // SAFETY: as the module says.
    unsafe {
        let (image, sampler) = match binding.resource {
            Resource::StorageBuffer | Resource::UniformBuffer => {
                let is_uniform = binding.resource == Resource::UniformBuffer;
                let kind = if is_uniform {
                    gl::UNIFORM_BUFFER
                } else {
                    gl::SHADER_STORAGE_BUFFER
                };
                let buffer = buffer(&binding.bytes, cleanup);
                gl::BindBufferBase(kind, unit, buffer);
                return Ok(buffer);
            }
            Resource::StorageImage(image) | Resource::Texture(image) => (image, Sampler::Nearest),
            Resource::SampledImage(image, sampler) => (image, sampler),
            Resource::SameAs(position) => {
                gl::BindBufferBase(gl::SHADER_STORAGE_BUFFER, unit, earlier[position]);
                return Ok(0);
            }
            Resource::LooseUniform { .. } => return Ok(0),
            other => bail!("OpenGL cannot bind {other:?}"),
        };
        let texture = texture(image, &binding.bytes, cleanup);
        let filter = if sampler == Sampler::Linear {
            gl::LINEAR
        } else {
            gl::NEAREST
        };
        for parameter in [gl::TEXTURE_MIN_FILTER, gl::TEXTURE_MAG_FILTER] {
            gl::TextureParameteri(texture, parameter, filter as i32);
        }
        for parameter in [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R] {
            gl::TextureParameteri(texture, parameter, gl::CLAMP_TO_EDGE as i32);
        }
        if let Resource::StorageImage(_) = binding.resource {
            gl::BindImageTexture(
                unit,
                texture,
                0,
                gl::TRUE,
                0,
                gl::READ_WRITE,
                formats(image.format).0,
            );
        } else {
            gl::BindTextureUnit(unit, texture);
        }
        Ok(texture)
    }
}

/// Sets a loose uniform of the current program.
pub(super) unsafe fn set_uniform(binding: &Binding) {
    let Resource::LooseUniform { signed } = binding.resource else {
        return;
    };
    let words: Vec<_> = binding
        .bytes
        .as_chunks()
        .0
        .iter()
        .map(|it| u32::from_le_bytes(*it))
        .collect();
    let (location, lanes) = (binding.number as i32, words.len().clamp(1, 4));
    let count = (words.len() / lanes) as i32;
    // SAFETY: as the module says, and there are `count` times `lanes` words.
    unsafe {
        match signed {
            true => [
                gl::Uniform1iv,
                gl::Uniform2iv,
                gl::Uniform3iv,
                gl::Uniform4iv,
            ][lanes - 1](location, count, words.as_ptr().cast()),
            false => [
                gl::Uniform1uiv,
                gl::Uniform2uiv,
                gl::Uniform3uiv,
                gl::Uniform4uiv,
            ][lanes - 1](location, count, words.as_ptr()),
        }
    }
}

pub(super) unsafe fn read(binding: &Binding, object: GLuint) -> Vec<u8> {
    let mut bytes = binding.bytes.clone();
    // SAFETY: as the module says.
    unsafe {
        match binding.resource {
            Resource::StorageBuffer => gl::GetNamedBufferSubData(
                object,
                0,
                bytes.len() as isize,
                bytes.as_mut_ptr().cast(),
            ),
            Resource::StorageImage(image) => read_texture(object, image, &mut bytes),
            _ => {}
        }
    }
    bytes
}

pub(super) unsafe fn buffer(bytes: &[u8], cleanup: &mut Cleanup) -> GLuint {
    let mut buffer = 0;
    // SAFETY: as the module says.
    unsafe {
        gl::CreateBuffers(1, &mut buffer);
        gl::NamedBufferStorage(buffer, bytes.len() as isize, bytes.as_ptr().cast(), 0);
        cleanup.own(buffer, |buffer| gl::DeleteBuffers(1, &buffer))
    }
}

pub(super) unsafe fn texture(image: Image, bytes: &[u8], cleanup: &mut Cleanup) -> GLuint {
    let kind = match image.shape {
        Shape::Line => gl::TEXTURE_1D,
        Shape::LineArray => gl::TEXTURE_1D_ARRAY,
        Shape::Plane => gl::TEXTURE_2D,
        Shape::PlaneArray => gl::TEXTURE_2D_ARRAY,
        Shape::Volume => gl::TEXTURE_3D,
        Shape::Cube => gl::TEXTURE_CUBE_MAP,
    };
    let (stored, channels, channel) = formats(image.format);
    let [width, height, depth] = image.extent.map(|size| size as i32);
    let (mut texture, texels) = (0, bytes.as_ptr().cast());
    // SAFETY: as the module says.
    unsafe {
        gl::CreateTextures(kind, 1, &mut texture);
        match image.shape {
            Shape::Line => gl::TextureStorage1D(texture, 1, stored, width),
            Shape::LineArray | Shape::Plane | Shape::Cube => {
                gl::TextureStorage2D(texture, 1, stored, width, height)
            }
            Shape::PlaneArray | Shape::Volume => {
                gl::TextureStorage3D(texture, 1, stored, width, height, depth)
            }
        }
        match image.shape {
            Shape::Line => gl::TextureSubImage1D(texture, 0, 0, width, channels, channel, texels),
            Shape::LineArray | Shape::Plane => {
                gl::TextureSubImage2D(texture, 0, 0, 0, width, height, channels, channel, texels)
            }
            _ => gl::TextureSubImage3D(
                texture, 0, 0, 0, 0, width, height, depth, channels, channel, texels,
            ),
        }
        cleanup.own(texture, |texture| gl::DeleteTextures(1, &texture))
    }
}

pub(super) unsafe fn read_texture(texture: GLuint, image: Image, bytes: &mut [u8]) {
    let (_, channels, channel) = formats(image.format);
    // SAFETY: as the module says.
    unsafe {
        gl::GetTextureImage(
            texture,
            0,
            channels,
            channel,
            bytes.len() as i32,
            bytes.as_mut_ptr().cast(),
        )
    }
}

/// The internal format, then the channels and the channel type of the host's bytes.
fn formats(format: Format) -> (GLenum, GLenum, GLenum) {
    match format {
        Format::Rgba8 => (gl::RGBA8, gl::RGBA, gl::UNSIGNED_BYTE),
        Format::Rgba32f => (gl::RGBA32F, gl::RGBA, gl::FLOAT),
        Format::Rgba32i => (gl::RGBA32I, gl::RGBA_INTEGER, gl::INT),
        Format::Rgba32ui => (gl::RGBA32UI, gl::RGBA_INTEGER, gl::UNSIGNED_INT),
        Format::R32f => (gl::R32F, gl::RED, gl::FLOAT),
        Format::R32ui => (gl::R32UI, gl::RED_INTEGER, gl::UNSIGNED_INT),
    }
}
