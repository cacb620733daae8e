//! The parameters of `POST /v1/compile`, which are `CompileRequest`'s fields.

use spvc_proto::v1::{CompileRequest, Device};

use crate::failure::{Failure, Kind};

/// Each parameter, and the field that it sets.
pub(super) const PARAMETERS: &[(&str, &str)] = &[
    ("target", "target"),
    ("features", "features"),
    ("device", "devices"),
    ("language", "language"),
    ("spirv_version", "spirv_version"),
    ("entry", "entry"),
    ("stage", "stage"),
    ("optimize", "optimize"),
    ("define", "defines"),
    ("cl_std", "cl_std"),
    ("cl_option", "cl_options"),
    ("slang_option", "slang_options"),
    ("workgroup_size", "workgroup_size"),
    ("file_name", "file_name"),
    ("path_prefix_map", "path_prefix_map"),
    ("debug_info", "debug_info"),
    ("debug_level", "debug_level"),
    ("require_compiler", "require_compiler"),
];

/// A parameter that is not understood is an error: `feature=Int64` must not compile without it.
pub(super) fn apply(query: &str, request: &mut CompileRequest) -> Result<(), Failure> {
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let value = value.into_owned();
        let text = |field: &mut String, value: String| {
            if !field.is_empty() && *field != value {
                return Err(Kind::Malformed.because(format!(
                    "{name} is given twice, as {field:?} and as {value:?}"
                )));
            }
            *field = value;
            Ok(())
        };
        match &*name {
            "target" => text(&mut request.target, value)?,
            "features" => request.features.push(value),
            "device" => request.devices.extend(value.split(',').map(|name| Device {
                name: name.trim().into(),
                ..Device::default()
            })),
            "language" => text(&mut request.language, value)?,
            "spirv_version" => text(&mut request.spirv_version, value)?,
            "entry" => text(&mut request.entry, value)?,
            "stage" => text(&mut request.stage, value)?,
            "optimize" => text(&mut request.optimize, value)?,
            "define" => request.defines.push(value),
            "cl_std" => text(&mut request.cl_std, value)?,
            "cl_option" => request.cl_options.push(value),
            "slang_option" => request.slang_options.push(value),
            "debug_level" => text(&mut request.debug_level, value)?,
            "workgroup_size" => {
                let numbers = value.split(',').map(|number| number.trim().parse());
                request.workgroup_size = numbers.collect::<Result<_, _>>().map_err(|_| {
                    Kind::Malformed.because(format!("workgroup_size is like 64,1,1, not {value:?}"))
                })?;
            }
            "path_prefix_map" => request.path_prefix_map.push(value),
            "file_name" => text(&mut request.file_name, value)?,
            "require_compiler" => text(&mut request.require_compiler, value)?,
            "debug_info" => {
                request.debug_info = match &*value {
                    "" | "true" | "1" => true,
                    "false" | "0" => false,
                    _ => {
                        let detail = format!("debug_info is true or false, not {value:?}");
                        return Err(Kind::Malformed.because(detail));
                    }
                }
            }
            _ => {
                let names: Vec<_> = PARAMETERS.iter().map(|it| it.0).collect();
                return Err(Kind::Malformed.because(format!(
                    "unknown parameter {name:?}; the parameters are {}",
                    names.join(", ")
                )));
            }
        }
    }
    Ok(())
}
