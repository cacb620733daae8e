//! Parses what stands at the top of a module.

use super::lexer::Kind;
use super::parser::{Parsed, Parser, error};
use crate::Stage;
use crate::syntax::{Attribute, Constant, Declaration, Function, Member, Variable};

impl<'a> Parser<'a> {
    pub(super) fn declarations(&mut self) {
        while !self.at_end() {
            if self.eat(";") {
                continue;
            }
            let start = self.token.location;
            match self.declaration() {
                Ok(declaration) => self.module.declarations.push(declaration),
                Err(error) => {
                    self.report(*error);
                    if self.token.location == start {
                        self.advance();
                    }
                    while !self.at_end() && !self.at_declaration() {
                        self.advance();
                    }
                }
            }
        }
    }

    /// Whether a line starts here with a word that only a declaration starts with.
    pub(super) fn at_declaration(&self) -> bool {
        let opens = match self.token.text {
            "type" | "const" | "fn" | "kernel" => true,
            "vertex" | "fragment" => self.peek().kind == Kind::Name,
            _ => false,
        };
        opens && self.at_line_start()
    }

    pub(super) fn member(&mut self) -> Parsed<Member<'a>> {
        let attributes = self.attributes()?;
        let name = self.name("a name")?;
        self.expect(":")?;
        Ok(Member {
            attributes,
            name,
            ty: self.ty()?,
        })
    }

    fn declaration(&mut self) -> Parsed<Declaration<'a>> {
        let attributes = self.attributes()?;
        if self.eat("const") {
            let name = self.name("the constant's name")?;
            let ty = self.annotation()?;
            self.expect("=")?;
            return Ok(Declaration::Constant(Constant {
                attributes,
                name,
                ty,
                value: self.expression()?,
            }));
        }
        let is_shared = self.eat("shared");
        if is_shared || self.eat("var") {
            let name = self.name("the variable's name")?;
            self.expect(":")?;
            return Ok(Declaration::Variable(Variable {
                attributes,
                is_shared,
                name,
                ty: self.ty()?,
                value: self.eat("=").then(|| self.expression()).transpose()?,
            }));
        }
        if self.eat("type") {
            if let Some(attribute) = attributes.first() {
                return Err(error(
                    attribute.name.location,
                    "a `type` takes no attributes",
                ));
            }
            let name = self.name("the type's name")?;
            self.expect("=")?;
            let ty = self.ty()?;
            return Ok(Declaration::Type { name, ty });
        }
        let stage = Stage::named(self.token.text).filter(|_| self.token.kind != Kind::String);
        if stage.is_none() && !self.at("fn") {
            let expected = "a declaration (`kernel`, `fn`, `type`, `const`, `var`, `shared`, `vertex` or `fragment`)";
            return Err(self.unexpected(expected));
        }
        self.advance();
        self.function(attributes, stage).map(Declaration::Function)
    }

    fn function(
        &mut self,
        attributes: Vec<Attribute<'a>>,
        stage: Option<Stage>,
    ) -> Parsed<Function<'a>> {
        let name = self.name("the function's name")?;
        self.expect("(")?;
        let parameters = self.list_until(")", Self::member)?;
        let (mut result, mut outputs, mut workgroup) = (None, Vec::new(), Vec::new());
        match stage {
            Some(Stage::Kernel) => {
                if self.token.text != "workgroup" {
                    return Err(self.unexpected("the kernel's size, such as `workgroup(64)`"));
                }
                self.advance();
                self.expect("(")?;
                workgroup = self.list_until(")", Self::expression)?;
            }
            _ if !self.eat("->") => {}
            None => result = Some(self.ty()?),
            Some(_) => {
                self.expect("(")?;
                outputs = self.list_until(")", Self::member)?;
            }
        }
        Ok(Function {
            attributes,
            stage,
            name,
            parameters,
            result,
            outputs,
            workgroup,
            body: self.body()?,
        })
    }

    fn attributes(&mut self) -> Parsed<Vec<Attribute<'a>>> {
        let mut attributes = Vec::new();
        while self.eat("@") {
            let name = self.name("an attribute's name")?;
            let mut argument = None;
            if self.eat("(") {
                argument = Some(self.expression()?);
                self.expect(")")?;
            }
            attributes.push(Attribute { name, argument });
        }
        Ok(attributes)
    }
}
