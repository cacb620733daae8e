use crate::assembly::{KERNEL, SHADER, assemble};
use spvc_spirv::reflection::*;

#[test]
fn each_entry_point_has_what_it_reaches() {
    let reflection = of_module(&assemble(SHADER)).unwrap();
    let [a, b] = &reflection.entry_points[..] else {
        panic!("there are two entry points");
    };
    assert_eq!((&*a.name, a.workgroup_size), ("a", Some([8, 4, 2])));
    assert_eq!(a.parameters, []);
    assert_eq!(b.workgroup_size, Some([64, 1, 1]));
    assert_eq!(b.workgroup_size_ids, [Some(5), None, None]);
    let (set, binding, count) = (1, 3, 1);
    let buffer = Parameter {
        name: "Data".into(),
        type_name: "Data".into(),
        kind: ParameterKind::Block,
        writable: true,
        descriptor: Some(Descriptor {
            set,
            binding,
            count,
        }),
        size: 16,
        stride: Some(16),
        struct_index: Some(0),
        unused_fields: vec![0],
        ..Parameter::default()
    };
    assert_eq!(b.parameters, [buffer]);
    let values = &reflection.structs[0].fields[1];
    assert_eq!(values.type_name, "runtime_array<vec<3, u32>>");
    assert_eq!(reflection.specialization_constants[0].name, "width");
}

#[test]
fn a_kernel_has_arguments_laid_out_as_in_c() {
    let reflection = of_module(&assemble(KERNEL)).unwrap();
    let arguments = reflection.entry_points[0].parameters.iter();
    let found = arguments.map(|it| (it.kind.name(), it.writable, it.size, it.stride));
    let expected = [
        ("buffer", false, 0, Some(32)),
        ("value", false, 16, None),
        ("shared", true, 0, Some(4)),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    let fields = reflection.structs[0].fields.iter();
    let found: Vec<_> = fields.map(|it| (it.offset, it.size)).collect();
    assert_eq!(found, [(0, 1), (4, 4), (16, 16)]);
}

#[test]
fn a_note_gives_a_struct_its_size_even_after_stripping() {
    let (bytes, alignment) = (48, 32);
    let note = StructNote::Sized(StructSize { bytes, alignment }).text(7);
    let note = format!("SourceExtension \"{}\"; Source ", note.replace(' ', "~"));
    let (noted, plain) = (
        assemble(&SHADER.replace("Source ", &note)),
        assemble(SHADER),
    );
    let size = |it: Reflection| (it.structs[0].size, it.structs[0].alignment);
    assert_eq!(size(of_module(&plain).unwrap()), (16, 16));
    assert_eq!(size(of_module(&noted).unwrap()), (48, 32));
    assert_eq!(size(of_stripped(&noted, &plain).unwrap()), (48, 32));
}

#[test]
fn a_retargeted_module_is_described_by_its_original_if_it_binds_alike() {
    let original = assemble(SHADER);
    let emulated = SHADER.replace("\"Data\"", "\"Words\"");
    let alike = of_retargeted(
        &original,
        of_module(&assemble(&emulated)).unwrap(),
        &[],
        || panic!("it binds alike"),
    );
    assert_eq!(alike, of_module(&original));

    let moved = assemble(&emulated.replace("Binding 3", "Binding 0"));
    let mut imported = of_module(&moved).unwrap();
    imported.entry_points[1].parameters[0].name = "imported".into();
    let unlike = of_retargeted(&original, of_module(&moved).unwrap(), &[], || {
        imported.clone()
    });
    assert_eq!(unlike, Ok(imported));
}
