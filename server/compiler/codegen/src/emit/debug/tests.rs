use crate::{Options, Target, compile};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, SourceLanguage};
use spvc_ir::{Location, Program, Site, SourceFile, SourceMap};

#[test]
fn lines_name_the_files_of_the_source_map() {
    let text = "kernel k(x: buffer<u32>) workgroup(1) {\nx[0] = 1\nx[1] = 2\nx[2] = 3\n}";
    let syntax = spvc_ir::parse(text.as_bytes()).unwrap();
    let (module, own_map) = spvc_ir::check(&syntax, None).unwrap().into_parts();
    // Longer than one instruction holds, with a character across the limit.
    let long_text = format!("x{}", "é".repeat(200_000));
    let mut map = SourceMap::default();
    let [main, header] =
        [("main.comp", Some(&long_text)), ("common.h", None)].map(|(name, text)| {
            map.add_file(SourceFile {
                name: name.to_owned(),
                text: text.cloned(),
                language: SourceLanguage::GLSL as u32,
                version: 450,
            })
        });
    for site in 0..own_map.site_count() as u32 {
        let (file, line) = match own_map.locate(Site(site)).line {
            2 => (Some(main), 20),
            3 => (Some(header), 20),
            _ => (None, 0),
        };
        map.add_site(file, Location { line, column: 1 });
    }
    let program = Program::from_module(module, map).unwrap();
    let options = Options {
        debug_file: Some("unused"),
        ..Options::default()
    };
    let words = compile(
        &program,
        &Target::new("vulkan1.1", None, []).unwrap(),
        &options,
    );
    let module = rspirv::dr::load_words(words.unwrap()).unwrap();

    let sources = || module.debug_string_source.iter();
    let is_text = |it: &&Instruction| it.class.opcode != Op::String;
    let pieces = sources()
        .filter(is_text)
        .filter_map(|it| match it.operands.last() {
            Some(Operand::LiteralString(piece)) => Some(piece.as_str()),
            _ => None,
        });
    assert!(pieces.collect::<String>() == long_text);

    let (mut place, mut places) = (None, Vec::new());
    for instruction in &module.functions[0].blocks[0].instructions {
        match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::Line, [Operand::IdRef(file), Operand::LiteralBit32(line), _]) => {
                let name = sources().find(|it| it.result_id == Some(*file)).unwrap();
                place = Some((name.operands[0].unwrap_literal_string(), *line));
            }
            (Op::NoLine, _) => place = None,
            (Op::Store, _) => places.push(place),
            _ => {}
        }
    }
    assert_eq!(
        places,
        [Some(("main.comp", 20)), Some(("common.h", 20)), None]
    );
}
