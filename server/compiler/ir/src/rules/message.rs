//! The messages that both the checker and the verifier give.

pub(crate) const LARGE_VALUE: &str = "a value has too many bytes";
pub(crate) const LARGE_TYPE: &str = "a type has too many bytes";
pub(crate) const DEEP_TYPE: &str = "a type is nested too deeply";
pub(crate) const DEEP_BLOCKS: &str = "blocks are nested too deeply";
pub(crate) const LONG_TOKEN: &str = "a name, number or string is too long";
pub(crate) const MANY_FIELDS: &str = "a struct has too many fields";
pub(crate) const MANY_OPERANDS: &str = "too many operands";
pub(crate) const MANY_OPERATIONS: &str = "too many operations";
pub(crate) const MANY_PARAMETERS: &str = "too many parameters";
pub(crate) const MANY_CASES: &str = "a switch has too many values";
pub(crate) const MANY_BRANCHES: &str = "a function has too many blocks (`if`s, loops and cases)";
pub(crate) const VECTOR_ELEMENT: &str = "a vector's element is a bool, an integer or a float";
pub(crate) const MATRIX_ELEMENT: &str = "a matrix's element is a float";
pub(crate) const IMAGE_CHANNELS: &str = "an image's channels are integers or floats, such as `f32`";
pub(crate) const EMPTY_STRIDE: &str = "an element of no bytes has no stride";
pub(crate) const BLOCK_CONTENTS: &str = "a `block` or `uniform` holds one struct";
pub(crate) const SPECIALIZATION_TYPE: &str =
    "a specialization constant is a bool or a number of at most 64 bits";
pub(crate) const SPECIALIZED_SIZE: &str = "a size that the host can set is a `u32`";
pub(crate) const SELECTED_SPECIALIZED: &str =
    "an array whose length the host sets cannot be selected";
pub(crate) const SWITCH_SELECTOR: &str = "a switch chooses by an integer";
pub(crate) const SECOND_DEFAULT: &str = "a switch has one `default`";
pub(crate) const REPEATED_CASE: &str = "an earlier case has this value too";
pub(crate) const CONTINUED_BLOCK: &str = "only a `loop` can be continued, not a `block`";
pub(crate) const SHUFFLE_OPERANDS: &str = "`shuffle` takes two vectors with one type of element";
pub(crate) const PHYSICAL_LENGTH: &str = "an array behind a physical pointer has no known length";
pub(crate) const ATOMIC_POINTER: &str =
    "`&place`, for a 32- or 64-bit integer in a buffer or in shared memory";
pub(crate) const VIEW_OPERAND: &str =
    "`view` takes a buffer, variable or constant that is an array of `u32`";
pub(crate) const VIEW_RESULT: &str = "`view` gives a type that has a fixed layout";
pub(crate) const READ_ONLY: &str =
    "this place is read-only: it is declared `read`, a uniform or a constant";
pub(crate) const DERIVATIVE_OPERAND: &str = "an `f32` or a vector of up to 4 of them";
pub(crate) const BROADCAST_LANE: &str =
    "`subgroup_broadcast` takes a constant lane; `subgroup_shuffle` takes any";
pub(crate) const INITIAL_VALUE: &str = "this variable cannot be given a value here";
pub(crate) const REPEATED_ENTRY: &str = "an earlier entry point has this name too";
pub(crate) const CALLED_ENTRY: &str =
    "an entry point cannot be called: move what it does into a `fn`";
pub(crate) const DECORATED_VALUE: &str = "a by-value argument cannot be decorated";
pub(crate) const POINTER_PARAMETER: &str =
    "a host cannot pass this pointer: use a `buffer`, `block` or `uniform`";
pub(crate) const NO_BINDING: &str = "a graphics stage states its bindings, as in `@binding(0)`";
pub(crate) const LOCATION_TYPE: &str =
    "a location holds an `f32`, `i32` or `u32`, or a vector of up to 4 of them";
pub(crate) const INTERPOLATION: &str =
    "one `@flat` or `@noperspective` goes with a location between the stages";
pub(crate) const SAMPLED: &str = "a sampled_image needs an image with usage `sampled`";
pub(crate) const NESTED_RUNTIME_ARRAYS: &str =
    "a runtime_array cannot hold another: no API has a runtime array of runtime arrays";
pub(crate) const NOT_DERIVABLE: &str = "a specialization constant is not known until the module is loaded; other constants \
    can follow from it only in 32 bits, by `add sub mul neg and or xor not select`, \
    comparisons, casts between integers, and `_unchecked` shifts and divisions";
pub(crate) const COOPERATIVE_ELEMENT: &str =
    "a coop_matrix's element is a float, or an integer of 8, 16, 32 or 64 bits";
pub(crate) const COOPERATIVE_IN_MEMORY: &str = "a coop_matrix has no layout, so only variables and \
    functions can hold one: use `coop_load` and `coop_store`";
