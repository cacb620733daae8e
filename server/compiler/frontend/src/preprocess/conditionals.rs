//! `#if` and its kin: which text is live.

use super::{
    Error, Line, Reader,
    tokens::{is_name, split_word},
};

/// glslang's own limit.
pub(super) const MAX_NESTING: usize = 65;

/// An `#if` that has yet to end.
pub(super) struct Conditional {
    pub(super) opened_at: Line,
    is_live: bool,
    /// No later branch can be live.
    is_settled: bool,
    has_else: bool,
}

impl Reader<'_> {
    pub(super) fn is_live(&self) -> bool {
        self.conditionals.last().is_none_or(|last| last.is_live)
    }

    /// Says whether the directive was one of the conditional ones.
    pub(super) fn conditional(&mut self, name: &[u8], rest: &[u8]) -> Result<bool, Error> {
        let token = || format!("#{}", name.escape_ascii());
        match name {
            b"if" | b"ifdef" | b"ifndef" => {
                if self.conditionals.len() >= MAX_NESTING {
                    self.refuse(&token(), "maximum nesting depth exceeded")?;
                }
                let mut opened = Conditional {
                    opened_at: self.current,
                    is_live: false,
                    is_settled: !self.is_live(),
                    has_else: false,
                };
                self.enter_branch(&mut opened, name, rest)?;
                self.conditionals.push(opened);
                self.deepest = self.deepest.max(self.conditionals.len());
                // So that the stack of them is bounded too.
                self.charge(256)?;
            }
            b"elif" | b"else" | b"endif" => {
                let Some(mut open) = self.conditionals.pop() else {
                    return self
                        .refuse(&token(), "mismatched statements")
                        .map(|()| true);
                };
                if name != b"elif" && !rest.is_empty() {
                    self.refuse(&token(), "unexpected tokens following directive")?;
                }
                if name != b"endif" {
                    if open.has_else {
                        self.refuse(&token(), &format!("{} after #else", token()))?;
                    }
                    open.has_else = name == b"else";
                    self.enter_branch(&mut open, name, rest)?;
                    self.conditionals.push(open);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn enter_branch(
        &mut self,
        open: &mut Conditional,
        name: &[u8],
        rest: &[u8],
    ) -> Result<(), Error> {
        open.is_live = false;
        if open.is_settled {
            return Ok(());
        }
        self.saw_withheld = false;
        let holds = match name {
            b"else" => Some(true),
            b"if" | b"elif" => self.condition(rest)?,
            _ if is_name(rest) && split_word(rest).1.is_empty() => {
                Some(self.is_defined(rest) == (name == b"ifdef"))
            }
            _ => None,
        };
        match holds {
            // glslang will most likely refuse it, so no branch's includes are worth asking for.
            None => self.leave_to_glslang(),
            // If glslang comes to read this line, it must not find the macro.
            Some(holds) if self.saw_withheld => {
                let verdicts = [["#if 0", "#if 1"], ["#elif 0", "#elif 1"]];
                self.replace_line(verdicts[usize::from(name == b"elif")][usize::from(holds)])?;
            }
            Some(_) => {}
        }
        (open.is_live, open.is_settled) = (holds == Some(true), holds != Some(false));
        Ok(())
    }
}
