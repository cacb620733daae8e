//! Writes names and lines, if they were asked for.

#[cfg(test)]
mod tests;

use super::Emitter;
use super::writer::{MAX_WORDS, Section};
use crate::Workaround;
use rspirv::spirv::{Op, SourceLanguage, Word};
use spvc_ir::{Program, Site, SourceFile};

pub(super) struct Lines<'u> {
    program: &'u Program,
    /// The `OpString` of each of the program's files.
    files: Vec<Word>,
    /// The `OpString` of the file that was compiled, if the program names none.
    own_file: Option<Word>,
    /// The file and line that hold for the next instruction.
    current: Option<(Word, u32)>,
}

impl<'u> Emitter<'u, '_> {
    /// Declares the program's source files, or else the file called `name`.
    pub(super) fn start_debug(&mut self, name: &str, program: &'u Program) {
        let files = program.source_map().files();
        let own = files.is_empty().then(|| SourceFile {
            name: name.to_owned(),
            language: SourceLanguage::Unknown as u32,
            ..SourceFile::default()
        });
        self.debug = Some(Lines {
            program,
            files: files.iter().map(|it| self.source_file(it)).collect(),
            own_file: own.map(|it| self.source_file(&it)),
            current: None,
        });
    }

    fn source_file(&mut self, file: &SourceFile) -> Word {
        const LONGEST_PATH: usize = 4096;
        const LONGEST_PIECE: usize = (MAX_WORDS - 5) * 4;
        let id = self.new_id();
        let name = file.name[..file.name.floor_char_boundary(LONGEST_PATH)].replace('\0', "");
        let (writer, section) = (&mut self.writer, Section::Sources);
        writer.write_text(section, Op::String, &[id], &name, &[]);
        let head = [file.language, file.version, id];
        let Some(text) = file.text.as_ref().map(|it| it.replace('\0', "")) else {
            writer.write(section, Op::Source, &head, &[]);
            return id;
        };
        let (first, mut rest) = text.split_at(text.floor_char_boundary(LONGEST_PIECE));
        writer.write_text(section, Op::Source, &head, first, &[]);
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(LONGEST_PIECE));
            writer.write_text(section, Op::SourceContinued, &[], piece, &[]);
            rest = after;
        }
        id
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

    /// Gives a block a name of its own. NVIDIA's OpenGL driver links blocks by name, and merges
    /// nameless blocks of the same type.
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

    /// Gives every OpenCL function a name. Mesa compares each name with those of its library, and
    /// crashes if there is none. Drivers that go through LLVM also find a kernel by this name, so
    /// the other functions' names hold a dot, which no kernel's name does.
    pub(super) fn name_function(&mut self, id: Word, site: Site, entry_point: Option<&str>) {
        if !self.unit.needs(Workaround::NameFunctions) {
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
        let file = lines.program.source_map().file_id(self.site);
        let file = file.map(|it| lines.files[it.index()]).or(lines.own_file);
        let wanted = file
            .filter(|_| location.line > 0)
            .map(|it| (it, location.line));
        if std::mem::replace(&mut lines.current, wanted) != wanted {
            match wanted {
                Some((file, line)) => self.perform(Op::Line, &[file, line, location.column]),
                None => self.perform(Op::NoLine, &[]),
            }
        }
    }

    /// A line holds only to the end of its block.
    pub(super) fn forget_line(&mut self) {
        if let Some(lines) = &mut self.debug {
            lines.current = None;
        }
    }
}
