use prost::Message;
use serde_json::{Value, json};
use spvc_ir::{check, limits, parse};
use spvc_proto::v1::Kir;

use super::*;

/// Every form of the syntax. It need not pass the checker.
const EVERY_FORM: &str = r#"
type Pair = struct { @offset(8) a: vec<mul(N, 2), f32>, b: array<4, u8, stride(16)> }
type Handles = struct { a: opaque("event"), b: image<2d, f32>, c: ptr<shared, u8>, d: tag<"text"> }
@id(3) const N: u32 = 0x1_0
const LOW = -inf
fn helper(p: ptr<local, Pair>) -> f32 { return p.*.a[1] }
vertex corner(@location(0) at: f32) -> (@position out: f32) { return }
fragment shade() { discard }
kernel all(data: block<Pair>) workgroup(8, N) {
  let a = shuffle(x, cast<u8>(1.5e-3), [0, 1])
  var b: bool = true
  var c: u8
  shared d: u32
  data.a[0] = helper(&c)
  if b { barrier() } else if false { continue } else { break }
  outer: loop { inner: block { break inner } continue outer }
  switch a { case 1, 2 { } default { block { } } }
}"#;

fn on_a_large_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
    thread.spawn(test).unwrap().join().unwrap();
}

/// Through both wire forms, whose decoders have limits of their own on nesting.
fn assert_round_trip(text: &str) {
    let module = parse(text.as_bytes()).unwrap();
    let message = from_syntax(&module, true);
    let decoded = Kir::decode(&message.encode_to_vec()[..]).unwrap();
    let decoded: Kir = serde_json::from_slice(&serde_json::to_vec(&decoded).unwrap()).unwrap();
    let (read, _) = to_syntax(&decoded).unwrap();
    assert_eq!(read.to_string(), module.to_string());
    assert_eq!(from_syntax(&read, true), message);
}

/// The first thing said about a message, as a client sees it.
fn complaint(message: Value) -> String {
    let message: Kir = serde_json::from_value(message).unwrap();
    let errors = to_syntax(&message)
        .and_then(|(module, paths)| check(&module, None).map_err(|errors| paths.add_to(errors)));
    errors.err().unwrap()[0].to_string()
}

fn kernel_of(statement: Value) -> Value {
    let kernel = json!({"workgroup": [{"integer": 1}], "body": [statement]});
    json!({"declarations": [{"name": "main", "kernel": kernel}]})
}

fn constant_of(value: Value, table: Value) -> Value {
    json!({"declarations": [{"name": "C", "constant": {"value": value}}], "expressions": table})
}

#[test]
fn every_form_survives_the_trip() {
    assert_round_trip(EVERY_FORM);
}

#[test]
fn the_deepest_text_survives_the_trip() {
    on_a_large_stack(|| {
        let nest = |open: &str, inside: &str, close: &str, depth| {
            open.repeat(depth) + inside + &close.repeat(depth)
        };
        let depth = limits::MAX_EXPRESSION_DEPTH - 1;
        let value = nest("neg(", "1", ")", depth);
        let body = nest(
            "if true { ",
            &format!("x = {value}"),
            "}",
            limits::MAX_BLOCK_DEPTH,
        );
        let ty = nest("struct { @a(f<", "u8", ">()) a: u8 }", depth / 2);
        assert_round_trip(&format!("type T = {ty}\nfn f() {{ {body} }}"));
    });
}

#[test]
fn the_examples_have_one_key_in_both_forms() {
    on_a_large_stack(|| {
        let examples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/examples"));
        let paths = examples.unwrap().map(|entry| entry.unwrap().path());
        let paths: Vec<_> = paths
            .filter(|path| path.extension() == Some("kir".as_ref()))
            .collect();
        assert!(!paths.is_empty());
        for path in paths {
            let text = std::fs::read(&path).unwrap();
            let module = parse(&text).unwrap();
            let program = check(&module, None).unwrap();
            let [bare, located] = [false, true].map(|locations| {
                check(
                    &to_syntax(&from_syntax(&module, locations)).unwrap().0,
                    None,
                )
                .unwrap()
            });
            assert_eq!(bare.structure_hash(), program.structure_hash(), "{path:?}");
            assert_eq!(located.debug_hash(), program.debug_hash(), "{path:?}");
        }
    });
}

#[test]
fn a_malformed_message_is_refused_with_the_path() {
    let negated = |index| json!({"call": {"name": "neg", "operands": [{"ref": index}]}});
    let twice = json!({"call": {"name": "add", "operands": [{"ref": 0}, {"ref": 0}]}});
    let value = "declarations[0].constant.value";
    let cases = [
        (
            constant_of(json!({"ref": 1}), json!([{}])),
            format!("{value}: `ref` is 1, but"),
        ),
        (
            constant_of(json!({"ref": 0}), json!([{"ref": 0}])),
            "expressions[0]: `expressions[0]` is already".into(),
        ),
        (
            constant_of(negated(0), json!([negated(0)])),
            "expressions[0].call.operands[0]: `expr".into(),
        ),
        (
            constant_of(twice, json!([{"integer": 1}])),
            format!("{value}.call.operands[1]: `expr"),
        ),
        (
            constant_of(json!({}), json!([])),
            format!("{value}: this expression is empty"),
        ),
        (
            constant_of(json!({"name": "a) b("}), json!([])),
            format!("{value}: \"a) b(\" is not a name"),
        ),
        (
            constant_of(json!({"number": "1\n2"}), json!([])),
            format!("{value}: \"1\\n2\" is not a number"),
        ),
        (
            constant_of(json!({"string": "\""}), json!([])),
            format!("{value}: \"\\\"\" is not a string"),
        ),
        (
            constant_of(json!({"name": "a".repeat(9000)}), json!([])),
            format!("{value}: a name is too long"),
        ),
        (
            kernel_of(json!({"let": {"name": "x"}})),
            "declarations[0].kernel.body[0].let: `value` is missing".into(),
        ),
        (
            kernel_of(json!({"ifElse": {}})),
            "declarations[0].kernel.body[0]: `if_else` needs".into(),
        ),
    ];
    for (message, expected) in cases {
        let complaint = complaint(message);
        assert!(
            complaint.starts_with(&format!("0:0: error: {expected}")),
            "{complaint}"
        );
    }
}

#[test]
fn long_chains_of_references_are_refused_before_the_stack_ends() {
    on_a_large_stack(|| {
        let chain = |link: fn(u32) -> Value| (1..50_000).map(link).collect::<Value>();
        let expressions = chain(|next| json!({"addressOf": {"ref": next}}));
        let complaint_of_value = complaint(constant_of(json!({"ref": 0}), expressions));
        assert!(
            complaint_of_value.contains("nested too deeply"),
            "{complaint_of_value}"
        );

        let mut message = kernel_of(json!({"ref": 0}));
        message["statements"] = chain(|next| json!({"loop": {"body": [{"ref": next}]}}));
        assert!(complaint(message).contains("blocks are nested too deeply"));
    });
}

#[test]
fn the_checker_speaks_of_the_front_ends_place_or_else_of_the_path() {
    let mut statement = json!({"let": {"name": "x", "value": {"name": "missing"}}});
    let by_path = complaint(kernel_of(statement.clone()));
    assert!(
        by_path.starts_with("0:0: error: declarations[0].kernel.body[0].let.value: "),
        "{by_path}"
    );

    statement["location"] = json!({"line": 12, "column": 5});
    let by_place = complaint(kernel_of(statement));
    assert!(
        by_place.starts_with("12:5: error: ") && by_place.contains("missing"),
        "{by_place}"
    );
}
