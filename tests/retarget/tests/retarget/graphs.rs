//! Unstructured control flow takes the same paths after retargeting.

use std::{collections::BTreeSet, fmt::Write};

use anyhow::{Result, ensure};
use spvc_drivers::Driver;
use spvc_harness::words;
use spvc_retarget::{Compiler, launch::PositionalLaunch, request};

const INVOCATIONS: u32 = 32;
/// How many back edges an invocation may take.
const FUEL: u32 = 6;

/// Each block mixes its number and a dominator's result into a state, whose bits choose the next.
struct Block {
    /// The first successor is the default, and is a later block. A block with no successors returns.
    successors: Vec<usize>,
    dominator: Option<usize>,
}

pub(crate) fn random_graphs_take_the_same_paths(compiler: &Compiler) -> Result<()> {
    for seed in 0..40 {
        let blocks = reducible_graph(&mut fastrand::Rng::with_seed(seed));
        let found = run(compiler, &blocks)?;
        let expected: Vec<_> = (0..INVOCATIONS).map(|it| follow(&blocks, it)).collect();
        ensure!(
            found == expected,
            "with the seed {seed}:\n{}",
            assembly(&blocks)
        );
    }
    Ok(())
}

/// A graph in which each block either continues to the next, or goes through an exit block of its own
/// to a common end.
pub(crate) fn long_rows_of_branches_are_not_nesting(compiler: &Compiler) -> Result<()> {
    const LAST: usize = 600;
    let block = |number: usize| Block {
        successors: match number {
            LAST => vec![],
            _ if number.is_multiple_of(2) => vec![number + 2, number + 1],
            _ => vec![LAST],
        },
        dominator: None,
    };
    let blocks: Vec<_> = (0..=LAST).map(block).collect();
    let expected: Vec<_> = (0..INVOCATIONS).map(|it| follow(&blocks, it)).collect();
    ensure!(run(compiler, &blocks)? == expected);
    Ok(())
}

fn run(compiler: &Compiler, blocks: &[Block]) -> Result<Vec<u32>> {
    let module = compiler.compile(request("spirv", assembly(blocks), "vulkan1.1"))?;
    let launch = PositionalLaunch {
        groups: [1; 3],
        workgroup: [INVOCATIONS, 1, 1],
        buffers: vec![vec![0; INVOCATIONS as usize * 4]],
        ..PositionalLaunch::default()
    };
    let bytes = launch.run(&module, Driver::SwiftShader)?.remove(0);
    Ok(words(&bytes))
}

/// A random graph, whose edges go forward to any block but back only to a dominator.
fn reducible_graph(random: &mut fastrand::Rng) -> Vec<Block> {
    let count = random.usize(4..24);
    let mut successors = vec![BTreeSet::new(); count];
    let mut dominators = vec![BTreeSet::from([0]); count];
    for number in 1..count {
        let recent = number.saturating_sub(random.usize(1..8));
        let predecessors: BTreeSet<_> = (0..random.usize(1..4))
            .map(|_| random.usize(recent..number))
            .collect();
        let common = predecessors
            .iter()
            .map(|it| dominators[*it].clone())
            .reduce(|a, b| &a & &b);
        dominators[number] = &common.unwrap_or_default() | &BTreeSet::from([number]);
        predecessors
            .iter()
            .for_each(|it| _ = successors[*it].insert(number));
    }
    let block = |(number, forward): (usize, BTreeSet<usize>)| {
        let mut successors = Vec::from_iter(forward);
        random.shuffle(&mut successors);
        let header = random.choice(
            dominators[number]
                .iter()
                .filter(|it| **it > 0)
                .collect::<Vec<_>>(),
        );
        successors.extend(header.filter(|_| !successors.is_empty() && random.u8(..3) == 0));
        let dominator = random.choice(
            dominators[number]
                .range(..number)
                .copied()
                .collect::<Vec<_>>(),
        );
        Block {
            successors,
            dominator,
        }
    };
    successors.into_iter().enumerate().map(block).collect()
}

fn follow(blocks: &[Block], mut state: u32) -> u32 {
    let (mut number, mut fuel, mut results) = (0, FUEL, vec![0; blocks.len()]);
    loop {
        let Block {
            successors,
            dominator,
        } = &blocks[number];
        state = (state ^ dominator.map_or(0, |it| results[it]))
            .wrapping_mul(0x9e37_79b1)
            .wrapping_add(number as u32);
        results[number] = state;
        if successors.is_empty() {
            return state;
        }
        let choice = if fuel == 0 {
            0
        } else {
            (state >> 16) as usize % successors.len()
        };
        fuel -= u32::from(successors[choice] <= number);
        number = successors[choice];
    }
}

fn assembly(blocks: &[Block]) -> String {
    let mut text = r#"OpCapability Addresses OpCapability Kernel OpCapability Int64 OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %main "k" %ids OpDecorate %ids BuiltIn GlobalInvocationId
        %void = OpTypeVoid %bool = OpTypeBool %u32 = OpTypeInt 32 0 %u64 = OpTypeInt 64 0 %three = OpTypeVector %u64 3
        %input = OpTypePointer Input %three %pointer = OpTypePointer CrossWorkgroup %u32
        %signature = OpTypeFunction %void %pointer %ids = OpVariable %input Input %odd = OpConstant %u32 0x9e3779b1
        "#
    .to_owned();
    for number in 0..blocks.len().max(17) {
        let _ = writeln!(text, "%c{number} = OpConstant %u32 {number}");
    }
    text.push_str(
        "%main = OpFunction %void None %signature %out = OpFunctionParameter %pointer %start = OpLabel
         %all = OpLoad %three %ids %id = OpCompositeExtract %u64 %all 0 %first = OpUConvert %u32 %id
         %place = OpInBoundsPtrAccessChain %pointer %out %id OpBranch %b0\n",
    );
    for (
        n,
        Block {
            successors,
            dominator,
        },
    ) in blocks.iter().enumerate()
    {
        let (mut states, mut fuels) = (String::new(), String::new());
        for from in (0..blocks.len()).filter(|it| blocks[*it].successors.contains(&n)) {
            let _ = write!(states, " %state{from} %b{from}");
            let _ = write!(
                fuels,
                " %{}{from} %b{from}",
                if from >= n { "less" } else { "fuel" }
            );
        }
        if n == 0 {
            (states, fuels) = (" %first %start".to_owned(), format!(" %c{FUEL} %start"));
        }
        let (mixed, count) = (
            dominator.map_or("c0".to_owned(), |it| format!("state{it}")),
            successors.len().max(1),
        );
        let terminator = match successors[..] {
            [] => format!("OpStore %place %state{n} OpReturn"),
            [only] => format!("OpBranch %b{only}"),
            [first, second] => format!(
                "%is{n} = OpIEqual %bool %choice{n} %c0 OpBranchConditional %is{n} %b{first} %b{second}"
            ),
            [first, ref rest @ ..] => {
                let cases: String = (1..)
                    .zip(rest)
                    .map(|(value, to)| format!(" {value} %b{to}"))
                    .collect();
                format!("OpSwitch %choice{n} %b{first}{cases}")
            }
        };
        let _ = writeln!(
            text,
            "%b{n} = OpLabel %given{n} = OpPhi %u32{states} %fuel{n} = OpPhi %u32{fuels}
             %x{n} = OpBitwiseXor %u32 %given{n} %{mixed} %y{n} = OpIMul %u32 %x{n} %odd %state{n} = OpIAdd %u32 %y{n} %c{n}
             %less{n} = OpISub %u32 %fuel{n} %c1 %high{n} = OpShiftRightLogical %u32 %state{n} %c16
             %any{n} = OpUMod %u32 %high{n} %c{count} %spent{n} = OpIEqual %bool %fuel{n} %c0
             %choice{n} = OpSelect %u32 %spent{n} %c0 %any{n} {terminator}"
        );
    }
    text + "OpFunctionEnd"
}
