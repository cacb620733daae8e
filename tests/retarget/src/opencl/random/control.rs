//! Writes branches, loops and `goto`s. No loop runs more than four times.

use super::Generator;

impl Generator {
    pub(super) fn control_flow(&mut self) -> Option<()> {
        match self.rng.u32(..if self.features.gotos { 13 } else { 9 }) {
            0..3 => self.branch(),
            3..7 => self.counted_loop(),
            7 => self.switch(),
            8 => self.list()?,
            9 => self.skip(),
            _ => self.loop_with_two_entries(),
        }
        Some(())
    }

    fn branch(&mut self) {
        let condition = self.condition(1);
        self.line(format!("if {condition} {{"));
        self.block();
        if self.chance(50) {
            self.line("} else {");
            self.block();
        }
        self.line("}");
    }

    fn counted_loop(&mut self) {
        let (counter, bound) = (self.name("i"), self.index(1..5, 1));
        let (head, tail) = match self.rng.u32(..4) {
            0 => (
                format!("{{ uint {counter} = 0; while ({counter}++ < {bound}) {{"),
                "} }".into(),
            ),
            1 => (
                format!("{{ uint {counter} = 0; do {{"),
                format!("}} while (++{counter} < {bound}); }}"),
            ),
            _ => (
                format!("for (uint {counter} = 0; {counter} < {bound}; {counter}++) {{"),
                "}".into(),
            ),
        };
        self.line(head);
        self.loop_body(&counter);
        self.line(tail);
    }

    fn switch(&mut self) {
        let word = self.word(1);
        let mut labels = ["case 0", "case 1", "case 2", "case 4", "default"];
        self.rng.shuffle(&mut labels);
        self.line(format!("switch ({word} % 5) {{"));
        for label in &labels[..self.rng.usize(2..=4)] {
            self.line(format!("{label}: {{"));
            self.block();
            if self.chance(55) {
                self.line("break;");
            }
            self.line("}");
        }
        self.line("}");
    }

    /// Links three nodes as the data says, perhaps in a cycle, and follows the links.
    fn list(&mut self) -> Option<()> {
        (self.features.nested_pointers && self.features.nulls).then_some(())?;
        let [node, nodes, cursor, counter] = ["Node", "nodes", "q", "i"].map(|it| self.name(it));
        let space = if self.features.generic && self.chance(50) {
            ""
        } else {
            "private "
        };
        let pointer = format!("{space}struct {node} *");
        self.line("{");
        self.line(format!(
            "struct {node} {{ uint value; {pointer}next; }} {nodes}[3];"
        ));
        for index in 0..3 {
            let (word, condition, next) = (self.word(0), self.condition(0), self.index(0..3, 1));
            let link = format!("{condition} ? {nodes} + {next} : 0");
            self.line(format!(
                "{nodes}[{index}].value = {word}; {nodes}[{index}].next = {link};"
            ));
        }
        self.line(format!("{pointer}{cursor} = {nodes};"));
        let step = format!("{cursor} = {cursor}->next, {counter}++");
        self.line(format!(
            "for (uint {counter} = 0; {cursor} && {counter} < 4; {step}) {{"
        ));
        self.observe(&format!("{cursor}->value++"));
        self.loop_body(&counter);
        self.line("}");
        self.line("}");
        Some(())
    }

    /// A label that statements nested at any depth before it may jump to.
    fn skip(&mut self) {
        let (label, condition) = (self.name("skip"), self.condition(0));
        self.exits.labels.push(label.clone());
        self.block();
        self.line(format!("if {condition} goto {label};"));
        self.block();
        self.exits.labels.pop();
        self.line(format!("{label}:;"));
    }

    fn loop_with_two_entries(&mut self) {
        let [counter, top, middle] = ["i", "top", "middle"].map(|it| self.name(it));
        let (condition, bound) = (self.condition(1), self.index(1..5, 1));
        self.line("{");
        self.line(format!("uint {counter} = 0;"));
        self.line(format!("if {condition} goto {middle};"));
        if self.chance(50) {
            self.line(format!("for (; {counter} < {bound}; {counter}++) {{"));
            self.loop_body(&counter);
            self.line(format!("{middle}:;"));
            self.loop_body(&counter);
            self.line("}");
        } else {
            for label in [&top, &middle] {
                self.line(format!("{label}:;"));
                self.block();
            }
            self.line(format!("if (++{counter} < {bound}) goto {top};"));
        }
        self.line("}");
    }
}
