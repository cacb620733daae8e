//! What the interpreter declines to give an answer for. The conformance cases check the answers that it gives.

use std::collections::BTreeMap;

use spvc_interpreter::{Error, run};

fn outcome(body: &str) -> Result<Vec<u8>, Error> {
    let text = format!("kernel k(x: buffer<u8>) workgroup(4) {{ let i = global_id(0)\n{body} }}");
    let program = spvc_ir::check(&spvc_ir::parse(text.as_bytes()).unwrap(), None).unwrap();
    let mut arguments = BTreeMap::from([("x".to_owned(), vec![1, 2, 3, 4])]);
    run(&program, None, [1; 3], &mut arguments).map(|()| arguments["x"].clone())
}

#[test]
fn a_barrier_holds_every_invocation() {
    assert_eq!(
        outcome("let next = x[and(add(i, 1), 3)]\nbarrier()\nx[i] = next"),
        Ok(vec![2, 3, 4, 1])
    );
}

#[test]
fn what_the_language_leaves_open_is_an_error() {
    for body in [
        "x[add(i, 1)] = 0",
        "var a: array<3, u8>\nx[i] = a[i]",
        "if eq(i, 0) { barrier() }",
        "shared s: array<4, u8>\ns[0] = 1\nx[i] = s[i]",
    ] {
        assert!(matches!(outcome(body), Err(Error::Undefined(_))), "{body}");
    }
}
