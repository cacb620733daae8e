//! Shaders that nest deeply or have long tables either compile, or get an error that names the limit.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use spvc_retarget::{Compiler, request};

use crate::values::{DRIVERS, compile, expect};

/// Some statements, and a function that gives the `y` that they compute from `x`.
type Nest = (String, Box<dyn Fn(u32) -> u32>);

/// One shader for each kind of nesting, at this depth.
fn nests(arms: u32) -> [Nest; 4] {
    let (mut chain, mut choices, mut inside, mut falling) =
        <(String, String, String, String)>::default();
    for arm in 0..arms {
        let _ = write!(
            chain,
            "if (x == {arm}) {{ y = {arm} * 3; if (x == 70) continue; }} else "
        );
        let _ = write!(choices, "x == {arm} ? x * {arm} : ");
        let _ = write!(inside, "if (x > {arm}) {{ y += 1; ");
        let _ = write!(falling, "case {arm}: y += 2; ");
    }
    let looped = "for (uint k = 0; k < 2; ++k) y += k; y += 100; }";
    inside += &(0..arms)
        .map(|it| if it % 50 == 0 { looped } else { "y += 100; }" })
        .collect::<String>();
    let loops = move |x: u32| {
        (0..arms)
            .filter(|it| it % 50 == 0 && arms - it <= x)
            .count() as u32
    };
    [
        (
            chain + "y = 1;",
            Box::new(move |x| match x {
                70 => x,
                _ if x < arms => x * 3,
                _ => 1,
            }),
        ),
        (
            format!("y = {choices} 1;"),
            Box::new(move |x| if x < arms { x * x } else { 1 }),
        ),
        (inside, Box::new(move |x| x.min(arms) * 101 + loops(x))),
        (
            format!("switch (x) {{ {falling} }}"),
            Box::new(move |x| arms.saturating_sub(x) * 2),
        ),
    ]
}

pub(crate) fn nesting_past_the_limit_of_kir_is_laid_out_in_a_row(
    compiler: &Compiler,
) -> Result<()> {
    const ARMS: u32 = 260;
    let given = [0, 1, 63, 64, 65, 70, 71, 200, ARMS - 1, ARMS, 5000];
    for (index, (nest, value)) in nests(ARMS).into_iter().enumerate() {
        let source = format!(
            "layout(binding = 0) buffer Data {{ uint data[]; }};
            void main() {{ for (int i = 0; i < data.length(); ++i) {{ uint x = data[i], y = 0; {nest} data[i] = uint16_t(y >> 16) << 16u | y; }} }}"
        );
        let (driver, target) = DRIVERS[index % 3];
        let module = compile(compiler, "compute", &source, target)?;
        expect(&module, driver, &given, &given.map(&value))
            .with_context(|| format!("shape {index}"))?;
    }
    Ok(())
}

pub(crate) fn a_table_past_one_instruction_names_the_limit(compiler: &Compiler) -> Result<()> {
    let entries: String = (1..65_536).map(|it| format!(",{}u", it % 7)).collect();
    let glsl = format!(
        "#version 450\nconst uint table[] = uint[](0u{entries}); layout(binding = 0) buffer B {{ uint x; }};
        void main() {{ x = table[x]; }}"
    );
    let problem = compiler
        .client
        .compile(request("glsl", glsl, "vulkan"))
        .err();
    let message = problem.map(|it| it.to_string()).unwrap_or_default();
    ensure!(
        message.contains("65536 elements at once, and the limit is 65532"),
        "{message}"
    );
    Ok(())
}
