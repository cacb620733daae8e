use crate::{check, key};

pub(crate) const EVERY_FORM: &str = r#"type Pair = struct { a: u33, @offset(16) b: array<mul(N, 2), f32, stride(8)> }
const N: u32 = 2
@id(1) const GAIN = f32(-1.5e-3)

fn first(p: ptr<generic, Pair, read>, name: opaque("é")) -> u33 {
  return p.*.a
}

kernel k(@binding(3) pairs: buffer<Pair>, name: opaque("é"), texels: image<2d, f32, storage, rgba8>) workgroup(4, N) {
  shared tile: vec<4, u8>
  var count: i8
  outer: loop {
    inner: block {
      if true {
        break inner
      } else if eq(count, -1) {
        continue outer
      } else {
        break
      }
    }
    switch count {
      case 1, 0x2 {
        return
      }
      default {
        barrier()
      }
    }
  }
  let lanes = shuffle(tile, tile, [0, 5])
  pairs[lanes[1]].b[0] = mul(GAIN, cast<f32>(first(&pairs[0], name)))
}

fragment f(@location(0) @flat c: f32) -> (@location(0) color: f32) {
  color = c
}
"#;

#[test]
fn printing_gives_back_the_text() {
    check(EVERY_FORM).unwrap();
    let module = spvc_ir::parse(EVERY_FORM.as_bytes()).unwrap();
    assert_eq!(module.to_string(), EVERY_FORM);
}

#[test]
fn a_file_as_people_save_it_is_the_same_module() {
    let saved: [Vec<u8>; 6] = [
        EVERY_FORM.replace('\n', "\r\n").into(),
        EVERY_FORM.replace('\n', "\r").into(),
        EVERY_FORM.replace("  ", "\t").trim_end().into(),
        format!("\u{feff}{EVERY_FORM}").into(),
        format!("// déjà vu\n{EVERY_FORM}// 終").into(),
        [b"// d\xe9j\xe0 vu\n", EVERY_FORM.as_bytes()].concat(),
    ];
    for bytes in saved {
        assert_eq!(key(bytes), key(EVERY_FORM));
    }
}

#[test]
fn damaged_text_is_refused_or_accepted_but_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<_> = EVERY_FORM
        .split_inclusive([' ', '(', ')', '<', '>', ',', '\n'])
        .collect();
    let mut refused = 0;
    for _ in 0..3000 {
        let mut words = words.clone();
        for _ in 0..random.usize(1..4) {
            let (to, from) = (random.usize(..words.len()), random.usize(..words.len()));
            words[to] = if random.bool() { words[from] } else { "" };
        }
        if let Err(errors) = check(words.concat()) {
            assert!(
                errors
                    .iter()
                    .all(|it| it.location.line > 0 && !it.message.is_empty())
            );
            refused += 1;
        }
    }
    assert!(refused > 2000, "only {refused} were refused");
}
