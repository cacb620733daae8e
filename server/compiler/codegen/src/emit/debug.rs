//! Writes names and lines, if they were asked for.

use super::Emitter;
use super::writer::Section;
use rspirv::spirv::{Op, SourceLanguage, Word};
use spvc_ir::{Program, Site};

pub(super) struct Lines<'u> {
    program: &'u Program,
    file: Word,
    /// The line that holds for the next instruction, or 0.
    line: u32,
}

impl<'u> Emitter<'u, '_> {
    pub(super) fn start_debug(&mut self, name: &str, program: &'u Program) {
        const LONGEST_PATH: usize = 4096;
        let file = self.new_id();
        let name = name[..name.floor_char_boundary(LONGEST_PATH)].replace('\0', "");
        self.writer
            .write_text(Section::Sources, Op::String, &[file], &name, &[]);
        let source = [SourceLanguage::Unknown as u32, 0, file];
        self.writer
            .write(Section::Sources, Op::Source, &source, &[]);
        self.debug = Some(Lines {
            program,
            file,
            line: 0,
        });
    }

    /// Gives an id the name that was declared at a site, if one was.
    pub(super) fn name(&mut self, id: Word, site: Site) {
        if let Some(name) = self.declared_name(site) {
            self.writer
                .write_text(Section::Names, Op::Name, &[id], name, &[]);
        }
    }

    /// As [`Self::name`], for something that a host sees.
    pub(super) fn name_interface(&mut self, id: Word, site: Site) {
        match self
            .named
            .filter(|_| self.debug.is_none())
            .and_then(|it| it.declared_at(site))
        {
            Some((name, _)) => self
                .writer
                .write_text(Section::Names, Op::Name, &[id], name, &[]),
            None => self.name(id, site),
        }
    }

    pub(super) fn name_specialization(&mut self, id: Word, index: u32) {
        if let Some(program) = self.named.or(self.debug.as_ref().map(|it| it.program)) {
            let name = program.specialization_name(index as usize);
            self.writer
                .write_text(Section::Names, Op::Name, &[id], name, &[]);
        }
    }

    /// NVIDIA's OpenGL links blocks by name, and takes those of one type that have none to be one block.
    pub(super) fn name_block(&mut self, id: Word, site: Site, binding: u32) {
        if self.named.is_some_and(|it| it.declared_at(site).is_some()) {
            return self.name_interface(id, site);
        }
        let name = format!(
            "{}_{binding}",
            self.declared_name(site).unwrap_or("binding")
        );
        self.writer
            .write_text(Section::Names, Op::Name, &[id], &name, &[]);
    }

    /// Mesa's OpenCL compares every function's name with those of its library, and crashes on a
    /// function that has none. A driver that goes through LLVM knows a kernel by this name too, so a
    /// dot keeps the others apart from any kernel's.
    pub(super) fn name_function(&mut self, id: Word, site: Site, entry_point: Option<&str>) {
        if !self.unit.is_kernel() {
            return self.name(id, site);
        }

        let name = match entry_point {
            Some(name) => name.to_owned(),
            None => format!("{}.{id}", self.declared_name(site).unwrap_or("f")),
        };
        self.writer
            .write_text(Section::Names, Op::Name, &[id], &name, &[]);
    }

    fn declared_name(&self, site: Site) -> Option<&'u str> {
        Some(self.debug.as_ref()?.program.declared_at(site)?.0)
    }

    #[inline]
    pub(super) fn note_line(&mut self) {
        let Some(lines) = self.debug.as_mut().filter(|_| self.body.in_block) else {
            return;
        };
        let location = lines.program.locate(self.site);
        if std::mem::replace(&mut lines.line, location.line) != location.line {
            let operands = [lines.file, location.line, location.column];
            self.perform(Op::Line, &operands);
        }
    }

    /// A line holds only to the end of its block.
    pub(super) fn forget_line(&mut self) {
        if let Some(lines) = &mut self.debug {
            lines.line = 0;
        }
    }
}
