//! The kernels that are timed, their inputs, and the ratios that they are meant to stay within.

use fastrand::Rng;
use spvc_harness::Launch;

pub(super) struct Row {
    pub(super) title: &'static str,
    pub(super) kir: &'static str,
    /// The name and text of the hand-written GLSL, which uses every native type unless the title says
    /// otherwise.
    pub(super) peer: (&'static str, &'static str),
    /// The features that spvc compiles without.
    pub(super) without: &'static str,
    /// Makes the inputs. Its argument is the number of elements that a simple kernel would process.
    pub(super) launch: fn(u32) -> Launch,
}

macro_rules! peer {
    ($name:literal) => {
        (
            $name,
            include_str!(concat!("../../benchmarks/", $name, ".comp")),
        )
    };
}

const ROUNDS: u32 = 256;

pub(super) const ROWS: [Row; 10] = [
    Row {
        title: "saxpy",
        kir: include_str!("../../../../docs/examples/saxpy.kir"),
        peer: peer!("saxpy"),
        without: "",
        launch: |load| {
            Launch::new(
                [load / 64, 1, 1],
                [
                    ("a", 3_f32.to_le_bytes().into()),
                    ("x", floats(load)),
                    ("y", floats(load)),
                ],
            )
        },
    },
    Row {
        title: "tiled matmul",
        kir: include_str!("../../../../docs/examples/matmul.kir"),
        peer: peer!("matmul"),
        without: "",
        launch: |load| {
            let n = (load / 8).isqrt().next_multiple_of(16);
            Launch::new(
                [n / 16, n / 16, 1],
                [
                    ("a", floats(n * n)),
                    ("b", floats(n * n)),
                    ("c", floats(n * n)),
                    ("n", word(n)),
                ],
            )
        },
    },
    Row {
        title: "reduction",
        kir: include_str!("../../../../docs/examples/reduce.kir"),
        peer: peer!("reduce"),
        without: "",
        launch: |load| {
            Launch::new(
                [load / 4096, 1, 1],
                [("values", noise(4 * load)), ("total", word(0))],
            )
        },
    },
    Row {
        title: "SplitMix64",
        kir: include_str!("../../benchmarks/splitmix.kir"),
        peer: peer!("splitmix"),
        without: "-Int64",
        launch: |load| {
            Launch::new(
                [load / 16 / 64, 1, 1],
                [("states", noise(load / 2)), ("rounds", word(ROUNDS))],
            )
        },
    },
    Row {
        title: "SHA-512",
        kir: include_str!("../../../../docs/examples/sha512.kir"),
        peer: peer!("sha512"),
        without: "-Int64",
        launch: |load| {
            // The messages overlap, so that they stay in the cache and the time is spent on arithmetic.
            let messages = load / 128;
            let spans = (0..messages)
                .flat_map(|start| [word(start), word(1000)].concat())
                .collect();
            Launch::new(
                [messages / 64, 1, 1],
                [
                    ("text", noise(messages + 1000)),
                    ("spans", spans),
                    ("digests", noise(64 * messages)),
                ],
            )
        },
    },
    Row {
        title: "u64 division, divisors of 1 to 63 bits",
        kir: include_str!("../../benchmarks/divide.kir"),
        peer: peer!("divide"),
        without: "-Int64",
        launch: |load| division(load, |random| random.u64(..) >> random.u32(1..64)),
    },
    Row {
        title: "u64 division, divisors of 31 bits",
        kir: include_str!("../../benchmarks/divide.kir"),
        peer: peer!("divide"),
        without: "-Int64",
        launch: |load| division(load, |random| random.u64(..1 << 31)),
    },
    Row {
        title: "byte stores, each invocation its own",
        kir: include_str!("../../benchmarks/own_byte.kir"),
        peer: peer!("own_byte"),
        without: "-StorageBuffer8BitAccess",
        launch: |load| {
            Launch::new(
                [load / 256, 1, 1],
                [("source", noise(load)), ("bytes", noise(load))],
            )
        },
    },
    Row {
        title: "byte stores, any index",
        kir: include_str!("../../benchmarks/any_byte.kir"),
        peer: peer!("any_byte"),
        without: "-StorageBuffer8BitAccess",
        launch: any_bytes,
    },
    Row {
        title: "byte stores, any index, beside atomics",
        kir: include_str!("../../benchmarks/any_byte.kir"),
        peer: peer!("any_byte_atomics"),
        without: "-StorageBuffer8BitAccess",
        launch: any_bytes,
    },
];

fn any_bytes(load: u32) -> Launch {
    Launch::new(
        [load / 256, 1, 1],
        [
            ("source", noise(load)),
            ("bytes", noise(load)),
            ("mask", word(u32::MAX)),
        ],
    )
}

fn division(load: u32, divisor: fn(&mut Rng) -> u64) -> Launch {
    let (count, random) = (load / 32, &mut Rng::with_seed(1));
    let divisors = (0..count)
        .flat_map(|_| (divisor(random) | 1).to_le_bytes())
        .collect();
    Launch::new(
        [count / 64, 1, 1],
        [
            ("dividends", noise(8 * count)),
            ("divisors", divisors),
            ("rounds", word(ROUNDS)),
        ],
    )
}

/// Small whole numbers, whose sums are exact whether or not they are fused.
fn floats(count: u32) -> Vec<u8> {
    let period: Vec<u8> = (0..13_u8)
        .flat_map(|value| f32::from(value).to_le_bytes())
        .collect();
    let mut bytes = period.repeat(count.div_ceil(13) as usize);
    bytes.truncate(4 * count as usize);
    bytes
}

fn noise(length: u32) -> Vec<u8> {
    let mut bytes = vec![0; length as usize];
    Rng::with_seed(0).fill(&mut bytes);
    bytes
}

fn word(value: u32) -> Vec<u8> {
    value.to_le_bytes().into()
}
