//! Makes a program that fails smaller, for as long as it still fails.
//!
//! It edits the text without knowing types. The checker or the interpreter rejects a meaningless edit,
//! which costs far less than a run on a driver.

use std::ops::Range;

/// Marks a line that is needed for a loop to end or to prevent a race. Such a line is never edited, and
/// is deleted only with the construct around it.
pub(super) const KEEP: &str = "// needed";

const LITERALS: [&str; 4] = ["0", "1", "true", "false"];

pub(super) struct Shrinker<F> {
    /// The program's text, with one statement or brace on each line.
    lines: Vec<String>,
    fails: F,
}

/// The byte ranges of a call in a line, such as `name(a, b)` or `name<T>(a, b)`.
struct Call {
    whole: Range<usize>,
    operands: Vec<Range<usize>>,
}

impl<F: FnMut(&[String]) -> bool> Shrinker<F> {
    pub(super) fn new(lines: Vec<String>, fails: F) -> Self {
        Self { lines, fails }
    }

    pub(super) fn lines(&self) -> &[String] {
        &self.lines
    }

    /// Deletes statements, and replaces constructs by one of their arms. Returns whether anything
    /// changed.
    pub(super) fn drop_statements(&mut self) -> bool {
        let before = self.lines.len();
        self.drop_within(0..before);
        self.lines.len() < before
    }

    /// Replaces calls by their operands or by literals. Returns whether anything changed.
    pub(super) fn simplify_calls(&mut self) -> bool {
        let mut has_changed = false;
        for index in (0..self.lines.len()).rev() {
            let line = self.lines[index].trim_start();
            let declares = ["fn ", "kernel ", "type "].map(|it| line.starts_with(it));
            if line.ends_with(KEEP) || declares.contains(&true) {
                continue;
            }
            let mut from = 0;
            while let Some(call) = next_call(&self.lines[index], from) {
                let line = self.lines[index].clone();
                let (head, tail) = (&line[..call.whole.start], &line[call.whole.end..]);
                let mut others = replacements(&line, &call).into_iter();
                let is_replaced =
                    others.any(|it| self.replace(index..index + 1, &[[head, &it, tail].concat()]));
                has_changed |= is_replaced;
                // The replacement may be a call too, so try it again. If nothing was replaced, continue
                // with the operands.
                from = match (is_replaced, call.operands.first()) {
                    (true, _) => call.whole.start,
                    (false, Some(first)) => first.start,
                    (false, None) => call.whole.end,
                };
            }
        }
        has_changed
    }

    /// Works backwards, so that a name's uses are deleted before its definition is tried, and so that
    /// the lines still to be tried keep their indices.
    fn drop_within(&mut self, body: Range<usize>) {
        let mut statements = self.statements(body);
        // After a success it tries to delete more at once, since most of a program is irrelevant to its
        // failure.
        let mut stride = statements.len();
        while !statements.is_empty() {
            stride = stride.clamp(1, statements.len());
            let rest = statements.len() - stride;
            let tried = statements[rest].start..statements[statements.len() - 1].end;
            let is_needed =
                |it: &Range<usize>| it.len() == 1 && self.lines[it.start].ends_with(KEEP);
            if !statements[rest..].iter().any(is_needed) && self.replace(tried.clone(), &[]) {
                statements.truncate(rest);
                stride *= 2;
            } else if stride > 1 {
                stride /= 2;
            } else {
                self.open(tried);
                statements.pop();
            }
        }
    }

    /// Puts one of a construct's arms in its place, or else shrinks each of them.
    fn open(&mut self, construct: Range<usize>) {
        let arms = self.arms(construct.clone());
        let is_switch = self.lines[construct.start]
            .trim_start()
            .starts_with("switch");
        let cases = arms.iter().flat_map(|arm| self.statements(arm.clone()));
        let choices = match is_switch {
            true => cases.flat_map(|case| self.arms(case)).collect(),
            false => arms.clone(),
        };
        for arm in choices {
            let lines = self.lines[arm].iter();
            let lines: Vec<_> = lines.map(|it| it.replacen("  ", "", 1)).collect();
            if self.replace(construct.clone(), &lines) {
                return self.drop_within(construct.start..construct.start + lines.len());
            }
        }
        for arm in arms.into_iter().rev() {
            self.drop_within(arm);
        }
    }

    fn statements(&self, body: Range<usize>) -> Vec<Range<usize>> {
        let (mut statements, mut start, mut depth) = (Vec::new(), body.start, 0);
        for index in body {
            depth += braces_opened(&self.lines[index]);
            if depth == 0 {
                statements.push(start..index + 1);
                start = index + 1;
            }
        }
        statements
    }

    /// The lines between a construct's own braces.
    fn arms(&self, construct: Range<usize>) -> Vec<Range<usize>> {
        let (mut arms, mut start, mut depth) = (Vec::new(), construct.start + 1, 1);
        for index in construct.start + 1..construct.end {
            let line = &self.lines[index];
            let is_else = depth == 1 && line.trim_start().starts_with('}');
            depth += braces_opened(line);
            if depth == 0 || is_else {
                arms.push(start..index);
                start = index + 1;
            }
        }
        arms
    }

    /// Keeps the edit if the program still fails.
    fn replace(&mut self, old: Range<usize>, new: &[String]) -> bool {
        let edited = [&self.lines[..old.start], new, &self.lines[old.end..]].concat();
        let fails = (self.fails)(&edited);
        if fails {
            self.lines = edited;
        }
        fails
    }
}

fn braces_opened(line: &str) -> isize {
    line.matches('{').count() as isize - line.matches('}').count() as isize
}

/// The possible replacements for a call, simplest first. Each has fewer calls or fewer operands.
fn replacements(line: &str, call: &Call) -> Vec<String> {
    let mut texts = LITERALS.map(String::from).to_vec();
    if let Some(rest) = line[call.whole.clone()].strip_prefix("make<")
        && let Some((ty, _)) = rest.split_once(">(")
    {
        texts.push(format!("zero<{ty}>()"));
    }
    let inner = call.operands.iter().filter_map(|operand| {
        next_call(line, operand.start).filter(|inner| inner.whole == *operand)
    });
    let below: Vec<_> = inner.flat_map(|inner| inner.operands).collect();
    let operands = below.iter().chain(&call.operands);
    texts.extend(operands.map(|it| line[it.clone()].to_owned()));
    texts
}

/// The first call whose opening parenthesis is at or after `from`.
fn next_call(line: &str, from: usize) -> Option<Call> {
    let open = from + line[from..].find('(')?;
    let mut depth = 0;
    let before = line[..open].rfind(|letter: char| {
        depth += i32::from(letter == '>') - i32::from(letter == '<');
        depth == 0 && letter != '<' && letter != '_' && !letter.is_alphanumeric()
    });
    let (mut operands, mut start, mut depth) = (Vec::new(), open + 1, 0);
    for (offset, letter) in line[open..].char_indices() {
        let at = open + offset;
        depth += i32::from("([<".contains(letter)) - i32::from(")]>".contains(letter));
        if (depth == 0 || (depth == 1 && letter == ',')) && start < at {
            operands.push(start..at);
            start = at + ", ".len();
        }
        if depth == 0 {
            let whole = before.map_or(0, |it| it + 1)..at + 1;
            return Some(Call { whole, operands });
        }
    }
    None
}
