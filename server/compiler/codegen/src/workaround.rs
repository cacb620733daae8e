//! Every known fault of a driver, with the form of code that avoids it.
//!
//! A target names no vendor, so a workaround applies to every device of its APIs. A module is valid
//! without any of them.

#[cfg(test)]
mod tests;

use crate::Api;

macro_rules! workarounds {
    ($($name:ident: [$($api:ident),+], $drivers:literal, $emits:literal, $fault:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Workaround {
            $(#[doc = concat!($emits, ". ", $drivers, ": ", $fault, ".")] $name,)*
        }

        impl Workaround {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub const fn description(self) -> Description {
                match self {
                    $(Self::$name => Description {
                        apis: &[$(Api::$api),+],
                        drivers: $drivers,
                        emits: $emits,
                        fault: $fault,
                    },)*
                }
            }
        }
    };
}

/// One row of the table of workarounds.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    /// The APIs whose modules get it.
    pub apis: &'static [Api],
    /// The drivers that have the fault.
    pub drivers: &'static str,
    /// What spvc emits.
    pub emits: &'static str,
    /// What those drivers do otherwise.
    pub fault: &'static str,
}

workarounds! {
    ComplementAroundWidening: [Vulkan, OpenCl], "Mesa",
        "An `i32` widened to 64 bits between two complements",
        "Compares the sign-extended value with a constant wrongly";
    DelayLoopExits: [Vulkan, OpenGl, OpenCl], "Mesa, SwiftShader",
        "A flag, tested at the top of the loop, for an exit after which a value read in that iteration is used",
        "Zero the value while other invocations go on";
    RoundDoublesByFloor: [Vulkan, OpenGl, OpenCl], "Mesa",
        "`trunc` and `round` of an `f64` by `floor` and `ceil`",
        "Takes every `f64` above 2^24 to be whole";
    SwapBytesByMultiplying: [Vulkan, OpenGl, OpenCl], "NVIDIA",
        "Rotations and `byte_swap` of 16 bits by a multiplication, and in a shader a bit-field instruction after a wider `byte_swap`",
        "Swaps the wrong two bytes";

    AbsOfLocalIndex: [Vulkan, OpenGl], "Mesa",
        "The absolute value of a run-time index into a local array",
        "Uses the index's next value, as in an insertion sort";
    AccessWholeLocalVector: [Vulkan, OpenGl], "NVIDIA",
        "A load of a whole local vector, if a lane is chosen at run time",
        "Can load another value";
    NarrowIntegersInWords: [Vulkan, OpenGl], "NVIDIA",
        "Operations that read the high bits of a native 8- or 16-bit integer in 32 bits, after a bit-field instruction",
        "Does not wrap a negation, and takes narrow saturating sums, overflow tests and bit counts to be of 32 bits";
    GuardSignExtension: [Vulkan, OpenGl], "NVIDIA",
        "The wrapping of a signed integer in 32 bits if it is narrow, and by a `select` if it is held in 64",
        "Loses the sign";
    BitFieldForOneBit: [Vulkan, OpenGl], "NVIDIA",
        "A bit-field instruction for the one bit of an `i1`, or of the top limb of an `i65` or `u129`",
        "Gets the bit wrong after a carry";
    AtMostThreeLongLanes: [Vulkan, OpenGl], "NVIDIA",
        "Loads and stores of at most three 64-bit lanes",
        "With four, can lose the Vulkan device, and on OpenGL mixes up the lanes of `neg` and `abs`";
    HighProductByHalves: [Vulkan, OpenGl], "NVIDIA",
        "`mul_hi` of 64 bits from the products of the halves",
        "Can get it wrong for a factor that was widened, and on OpenGL cuts the factors short";
    HideNegations: [Vulkan, OpenGl], "NVIDIA",
        "A bit-field instruction after a 32-bit negation, in a module with `min` or `max`",
        "Drops the negation from the greatest or least of three numbers";
    WordsForLeadingGap: [Vulkan, OpenGl], "NVIDIA",
        "A buffer of structs that start with a gap as words",
        "Miscounts its length";
    HalfMatricesAsArrays: [Vulkan, OpenGl], "NVIDIA",
        "A matrix of `f16` as an array of columns",
        "Crashes on a variable that holds one";
    WordsForNestedHalves: [Vulkan, OpenGl], "NVIDIA",
        "Words for an indexed local or table with nested `f16`s",
        "Fails to compile it, or crashes";
    ConvertWordByHalves: [Vulkan, OpenGl], "SwiftShader",
        "A cast from `u32` to `f32` as the sum of two exact halves",
        "Converts the low 31 bits and then adds the top one, which rounds twice";

    CompareLongsByHalves: [Vulkan], "NVIDIA",
        "Comparisons of 64-bit integers by halves, in a module with a 64-bit division, an `f64` or a cast from a float to 64 bits",
        "Optimizes such a module twice, finds a saturating sum, and computes only its low word";
    FenceForSmallSubgroups: [Vulkan], "Mesa",
        "Only a memory barrier for a subgroup's barrier, if the subgroup has at most 16 lanes",
        "Waits for the whole workgroup, and so pairs it with other subgroups' real barriers";
    ConstantStrideForVectors: [Vulkan], "NVIDIA",
        "Sums of products for a `coop_matvec` whose stride is not a constant",
        "Gives wrong values";
    HideDividend: [Vulkan], "NVIDIA",
        "A bit-field instruction on a 32-bit dividend, unless the divisor is a constant",
        "Takes a sign-extended dividend to be small, and does not compile `div(mul(a, b), a)`";

    OrderWidenedWordsByHalves: [OpenGl], "Mesa",
        "Signed 64-bit comparisons by halves, in a module that widens an `i32`, since NVIDIA's OpenGL miscompiles the two complements",
        "Compares the sign-extended value with a constant wrongly";
    NameBlocks: [OpenGl], "NVIDIA",
        "An `OpName` for every block's variable",
        "Takes nameless blocks of one type to be one";
    MergeSharedBindings: [OpenGl], "Mesa",
        "One block of words for blocks that share a binding",
        "Does not link them if they differ";
    OmitAliased: [OpenGl], "NVIDIA",
        "No `Aliased` decoration, since OpenGL's buffers may always alias",
        "Refuses the decoration";
    WordsForIrregularBlocks: [OpenGl], "NVIDIA",
        "Words for a block with inner arrays, padded elements or stated offsets",
        "Misplaces their parts";
    WordsForIndexedLanes: [OpenGl], "NVIDIA",
        "Words for a buffer with a vector whose lane is chosen at run time, and for an array of vectors that holds a matrix of other numbers",
        "Stores the whole vector, or does not compile an atomic on the lane";
    WordsForVariablesAndTables: [OpenGl], "NVIDIA",
        "Words for nested tables, for shared variables with bools, for indexed locals with matrices or structs, and for most of these with 64-bit numbers",
        "Misplaces their parts, reads zeros or stale values, or crashes";
    CopyRepeatedElement: [OpenGl], "NVIDIA",
        "A copy of the value, for an array whose elements are all that value",
        "Fills it as if it were a vector";
    SplitMeasuredBufferArrays: [OpenGl], "NVIDIA",
        "A variable for each buffer of an array, if `len` is asked of one",
        "Gives one length for all, or does not link";
    LoadBesideLength: [OpenGl], "NVIDIA",
        "A load that never runs, beside each `len`",
        "Gives 0 for a buffer that is only measured";
    SignedLongAtomics: [OpenGl], "NVIDIA",
        "64-bit atomics on a signed type",
        "Does not link an unsigned sum or exchange";
    SimpleLongOperations: [OpenGl], "NVIDIA",
        "With `Int64`: `min`, `max`, `abs`, wide products, carries, and casts to and from floats, in simpler operations",
        "Passes the integers through an `f64` or an `i32`";
    MultiplyForLongShifts: [OpenGl], "NVIDIA",
        "With `Int64`: a multiplication for a 64-bit shift to the left, unless it is by 32",
        "Takes the amount modulo 32 if the result is added to something";
    RegroupByShifting: [OpenGl], "NVIDIA",
        "Shifts for a bitcast that changes the count of lanes",
        "Converts the first lane";
    PackDoubles: [OpenGl], "NVIDIA",
        "`PackDouble2x32` and `UnpackDouble2x32` for a bitcast of an `f64`",
        "Follows GLSL 4.5, which sees the bits of an `f64` only as two words";
    NoLoopBreakFromSwitch: [OpenGl], "NVIDIA",
        "A flag for a `break` of a loop from inside a `switch`",
        "Leaves only the switch";
    NoNestedNull: [OpenGl], "NVIDIA",
        "No nested `OpConstantNull`",
        "Crashes";

    IndexedVectorsAsArrays: [OpenGl, OpenCl], "NVIDIA, Clover",
        "A vector variable as an array, if a lane is chosen at run time or is a bool",
        "NVIDIA stores the whole vector; Clover loses the index, and LLVM packs bools into bits";

    NameFunctions: [OpenCl], "Clover, PoCL",
        "An `OpName` for every function",
        "Clover crashes without one, and PoCL finds a kernel by it";
    PassSharedMemory: [OpenCl], "PoCL",
        "Shared memory as an argument of the functions that use it",
        "Gives a workgroup its own only where the kernel names it";
    VolatileAcrossBarriers: [OpenCl], "PoCL",
        "`Volatile` on a load whose value outlives a barrier",
        "Repeats the load after the barrier";
    AbsInFours: [OpenCl], "Some OpenCL drivers",
        "`abs` on at most 4 lanes",
        "Get it wrong for 8 and 16 lanes";
    EmulateDoubleFma: [OpenCl], "Clover",
        "For SPIR-V 1.0, an emulated `fma` of `f64`",
        "Rounds twice";
    UnrollArgumentCopies: [OpenCl], "Clover",
        "No loop to copy an array out of a by-value argument of up to 1 KiB",
        "Cannot index a kernel's by-value argument at run time";
    NoCarryInstructions: [OpenCl], "Drivers that go through OpenCL C",
        "Comparisons and `mul_hi` for carries, borrows and wide products",
        "Lack `OpIAddCarry`, `OpISubBorrow` and `OpUMulExtended`";
}

/// A set of workarounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Workarounds(u64);

impl Workarounds {
    pub const ALL: Self = Self(u64::MAX >> (64 - Workaround::ALL.len()));

    /// Those that modules for an API get.
    pub fn of_api(api: Api) -> Self {
        match api {
            Api::Vulkan => const { Self::collect(Api::Vulkan) },
            Api::OpenGl => const { Self::collect(Api::OpenGl) },
            Api::OpenCl => const { Self::collect(Api::OpenCl) },
        }
    }

    /// Those whose position in [`Workaround::ALL`] is a bit that is set.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits & Self::ALL.0)
    }

    pub fn contains(self, workaround: Workaround) -> bool {
        self.0 >> workaround as u32 & 1 == 1
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    const fn collect(api: Api) -> Self {
        let (mut bits, mut rest) = (0, Workaround::ALL);
        while let [workaround, later @ ..] = rest {
            let mut apis = workaround.description().apis;
            while let [first, others @ ..] = apis {
                bits |= ((*first as u8 == api as u8) as u64) << *workaround as u32;
                apis = others;
            }
            rest = later;
        }
        Self(bits)
    }
}

impl From<Workaround> for Workarounds {
    fn from(workaround: Workaround) -> Self {
        Self(1 << workaround as u32)
    }
}
