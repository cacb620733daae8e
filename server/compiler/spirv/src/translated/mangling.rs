//! Reads what matters of an imported function's name.

/// One of OpenCL C's overloaded functions.
pub(super) struct Overload<'a> {
    pub name: &'a str,
    /// Whether its last parameter is a signed integer or a vector of those, or points to one.
    pub is_signed: bool,
}

/// Takes a name that is mangled as in Itanium's C++ ABI, or a plain one. The prelude's functions are named
/// `spvc.NAME.OVERLOAD`, and their integers are signed.
pub(super) fn overload(symbol: &str) -> Option<Overload<'_>> {
    if let Some(rest) = symbol.strip_prefix("spvc.") {
        return Some(Overload {
            name: rest.split('.').next()?,
            is_signed: true,
        });
    }
    let Some(rest) = symbol.strip_prefix("_Z") else {
        return Some(Overload {
            name: symbol,
            is_signed: false,
        });
    };
    let (length, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
    let (name, mut parameters) = rest.split_at_checked(length.parse().ok()?)?;
    // An atomic function may end in its order and its scope.
    for enumeration in ["12memory_scope", "12memory_order"] {
        parameters = parameters.strip_suffix(enumeration).unwrap_or(parameters);
    }
    Some(Overload {
        name,
        is_signed: parameters.ends_with(['a', 'c', 's', 'i', 'l']),
    })
}
