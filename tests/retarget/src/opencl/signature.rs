//! The kernels of a source and their parameters, as clang reports them.

use anyhow::{Context, Result};

use super::Source;

pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub required_size: Option<[u32; 3]>,
}

pub struct Parameter {
    pub name: String,
    /// A built-in type such as `float4` or `image2d_t`, or a struct's name. For a pointer, its pointee.
    pub ty: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Value,
    Buffer,
    Local,
    Image { is_written: bool },
}

/// The inner error is clang's.
pub fn signatures(source: &Source) -> Result<Result<Vec<Signature>, String>> {
    let ir = match source.through_clang(&["-S", "-emit-llvm", "-O0", "-cl-kernel-arg-info"])? {
        Ok(ir) => String::from_utf8(ir)?,
        Err(reason) => return Ok(Err(reason)),
    };
    let nodes: Vec<_> = ir.lines().filter_map(|it| it.split_once(" = !{")).collect();
    let kernels = ir
        .lines()
        .filter(|it| it.starts_with("define") && it.contains("spir_kernel"));
    let all =
        kernels.map(|line| signature(line, &nodes).with_context(|| format!("cannot read {line}")));
    Ok(Ok(all.collect::<Result<_>>()?))
}

fn signature(line: &str, nodes: &[(&str, &str)]) -> Option<Signature> {
    let list = |key: &str| {
        let id = line.split_once(&format!("!{key} "))?.1.split(' ').next()?;
        let items = nodes
            .iter()
            .find(|it| it.0 == id)?
            .1
            .trim_end_matches('}')
            .split(", ");
        let items = items.filter(|it| !it.is_empty());
        Some(Vec::from_iter(items.map(|it| {
            it.trim_start_matches("i32 ").trim_matches(['!', '"'])
        })))
    };
    let (spaces, accesses, types) = (
        list("kernel_arg_addr_space")?,
        list("kernel_arg_access_qual")?,
        list("kernel_arg_base_type")?,
    );
    let parameter = |(index, name): (usize, &str)| {
        let ty = types[index].trim_end_matches('*');
        let vector = ty.split_once(" __attribute__((ext_vector_type(");
        Parameter {
            name: name.into(),
            ty: vector.map_or(ty.into(), |(scalar, lanes)| {
                format!("{scalar}{}", lanes.trim_end_matches(')'))
            }),
            kind: match (spaces[index], accesses[index]) {
                ("0", "none") => Kind::Value,
                ("3", _) => Kind::Local,
                (_, "none") => Kind::Buffer,
                (_, access) => Kind::Image {
                    is_written: access != "read_only",
                },
            },
        }
    };
    let size =
        list("reqd_work_group_size").map(|it| [0, 1, 2].map(|axis| it[axis].parse().unwrap_or(1)));
    Some(Signature {
        name: line.split_once('@')?.1.split('(').next()?.into(),
        parameters: list("kernel_arg_name")?
            .into_iter()
            .enumerate()
            .map(parameter)
            .collect(),
        required_size: size,
    })
}
