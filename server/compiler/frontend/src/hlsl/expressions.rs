//! Calls and operators that glslang loses or evaluates wrongly before there is a module to mend.

use foldhash::HashSet;

use super::{Reader, Refusal};

impl Reader<'_> {
    pub(super) fn expressions(&mut self) {
        let tokens = self.tokens;
        let is_float_type = |word: &str| {
            let kinds = ["float", "half", "double", "min16float"];
            kinds.iter().any(|kind| word.starts_with(kind))
        };
        let constants = tokens
            .each("const")
            .filter(|&at| is_float_type(tokens.get(at + 1)));
        let constants: HashSet<_> = constants.map(|at| tokens.get(at + 2)).collect();
        let is_float = |at: usize| {
            let word = tokens.get(at);
            let is_number = !tokens.is_word(at) && word.len() > 1 && !word.starts_with("0x");
            is_number && word.contains(['.', 'e', 'E'])
                || constants.contains(word)
                || is_float_type(word)
        };
        // How many floats come before each token.
        let mut floats = vec![0];
        floats.extend((0..tokens.len()).scan(0, |count, at| {
            *count += usize::from(is_float(at));
            Some(*count)
        }));
        for at in 0..tokens.len() {
            let is_call = tokens.get(at + 1) == "("
                && (tokens.before(at) == "return" || at == 0 || !tokens.is_word(at - 1));
            match tokens.get(at) {
                // glslang writes no instruction for this.
                "InterlockedCompareStore" if tokens.get(at + 1) == "(" => {
                    let exchange = "InterlockedCompareExchange";
                    self.changes.replace(tokens.span(at..at + 1), exchange);
                    let close = tokens.start(tokens.closing(at + 1));
                    self.changes.insert(close, ", spvc_unused");
                }
                // glslang folds the remainder of two constant floats wrongly, so one is made a run-time value.
                "fmod" if is_call => self.changes.insert(tokens.end(at + 1), "spvc_one * "),
                "%" if at > 0 && tokens.get(at + 1) != "=" => {
                    let (first, last) = (self.operand_before(at), self.operand_after(at));
                    let has_floats = |from: usize, to: usize| {
                        let is_cast = (from..to.min(from + 2))
                            .any(|it| matches!(tokens.get(it), "int" | "uint"));
                        !is_cast && floats[to.min(tokens.len())] > floats[from]
                    };
                    if has_floats(first, at) || has_floats(at + 1, last + 1) {
                        self.changes.insert(tokens.start(at), " * spvc_one ");
                    }
                }
                _ => {}
            }
        }
    }

    /// The first token of a name or number before an operator, with its calls, indices and members.
    fn operand_before(&self, operator: usize) -> usize {
        let (tokens, mut at) = (self.tokens, operator - 1);
        loop {
            let open = tokens.opening(at);
            match tokens.before(open) {
                "." if open > 1 => at = open - 2,
                "return" | "case" => return open,
                before if open < at && (before == "]" || open > 0 && tokens.is_word(open - 1)) => {
                    at = open - 1
                }
                _ => return open,
            }
        }
    }

    fn operand_after(&self, operator: usize) -> usize {
        let tokens = self.tokens;
        let first = operator + 1 + usize::from(matches!(tokens.get(operator + 1), "-" | "+"));
        tokens.closing(first + usize::from(tokens.is_word(first) && tokens.get(first + 1) == "("))
    }

    /// glslang would use the string's address, which differs from run to run.
    pub(super) fn refuse_strings_as_numbers(&self) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let kinds = ["bool", "int", "uint", "dword", "half", "float", "double"];
        let is_type =
            |at: usize| kinds.contains(&tokens.get(at).trim_end_matches(['1', '2', '3', '4', 'x']));
        let is_converted = |&at: &usize| {
            tokens.get(at).starts_with('"')
                && matches!(tokens.before(at), "(" | ")")
                && is_type(at - 2)
        };
        match (2..tokens.len()).find(is_converted) {
            Some(at) => Err((at, "a string cannot be converted to a number".into())),
            None => Ok(()),
        }
    }

    /// glslang's preprocessor writes `1.#INF` without its `#`.
    pub(super) fn restore_infinities(&mut self) {
        for at in self.tokens.each("1.INF") {
            self.changes.replace(self.tokens.span(at..at + 1), "1.#INF");
        }
    }
}
