//! Reads what stands at the top of a module.

use spvc_ir::{Stage, syntax};
use spvc_proto::v1::kir::{self, declaration::Kind};

use super::{NodePath, Read, Reader, malformed, name, no_kind};

impl<'a> Reader<'a> {
    pub(super) fn declarations(&mut self) -> Read<()> {
        let nodes = &self.message.declarations;
        self.module.declarations = self.repeated(
            NodePath::default(),
            "declarations",
            nodes,
            Self::declaration,
        )?;
        Ok(())
    }

    pub(super) fn member(
        &mut self,
        place: NodePath,
        node: &'a kir::Member,
    ) -> Read<syntax::Member<'a>> {
        let place = place.at(node.location);
        Ok(syntax::Member {
            attributes: self.attributes(place, &node.attributes)?,
            name: name(place, &node.name)?,
            ty: self.required(place, "type", node.r#type.as_ref(), Self::ty)?,
        })
    }

    fn declaration(
        &mut self,
        place: NodePath,
        node: &'a kir::Declaration,
    ) -> Read<syntax::Declaration<'a>> {
        let place = place.at(node.location);
        let name = name(place, &node.name)?;
        let function = match &node.kind {
            None => return Err(no_kind(place, "this declaration")),
            Some(Kind::Type(ty)) => {
                let ty = self.required(place, "type", Some(ty), Self::ty)?;
                return Ok(syntax::Declaration::Type { name, ty });
            }
            Some(Kind::Constant(constant)) => {
                let place = self.within(place, "constant");
                return Ok(syntax::Declaration::Constant(
                    self.constant(place, name, constant)?,
                ));
            }
            Some(kind @ (Kind::Variable(node) | Kind::Shared(node))) => {
                let is_shared = matches!(kind, Kind::Shared(_));
                let place = self.within(place, if is_shared { "shared" } else { "variable" });
                return Ok(syntax::Declaration::Variable(syntax::Variable {
                    attributes: self.attributes(place, &node.attributes)?,
                    is_shared,
                    name,
                    ty: self.required(place, "type", node.r#type.as_ref(), Self::ty)?,
                    value: self.optional(place, "value", node.value.as_ref(), Self::expression)?,
                }));
            }
            Some(Kind::Function(function)) => {
                let place = self.within(place, "function");
                syntax::Function {
                    result: self.optional(place, "result", function.result.as_ref(), Self::ty)?,
                    ..self.function(place, name, &function.parameters, &function.body)?
                }
            }
            Some(Kind::Kernel(kernel)) => {
                let place = self.within(place, "kernel");
                syntax::Function {
                    attributes: self.attributes(place, &kernel.attributes)?,
                    stage: Some(Stage::Kernel),
                    workgroup: self.workgroup(place, &kernel.workgroup)?,
                    ..self.function(place, name, &kernel.parameters, &kernel.body)?
                }
            }
            Some(Kind::Vertex(node)) => self.graphics_stage(place, name, Stage::Vertex, node)?,
            Some(Kind::Fragment(node)) => {
                self.graphics_stage(place, name, Stage::Fragment, node)?
            }
        };
        Ok(syntax::Declaration::Function(function))
    }

    fn constant(
        &mut self,
        place: NodePath,
        name: syntax::Name<'a>,
        node: &'a kir::Constant,
    ) -> Read<syntax::Constant<'a>> {
        Ok(syntax::Constant {
            attributes: self.attributes(place, &node.attributes)?,
            name,
            ty: self.optional(place, "type", node.r#type.as_ref(), Self::ty)?,
            value: self.required(place, "value", node.value.as_ref(), Self::expression)?,
        })
    }

    fn workgroup(
        &mut self,
        place: NodePath,
        sizes: &'a [kir::Expression],
    ) -> Read<Vec<syntax::Expression>> {
        if sizes.is_empty() {
            return Err(malformed(place, "`workgroup` needs one to three sizes"));
        }
        self.repeated(place, "workgroup", sizes, Self::expression)
    }

    fn graphics_stage(
        &mut self,
        place: NodePath,
        name: syntax::Name<'a>,
        stage: Stage,
        node: &'a kir::GraphicsStage,
    ) -> Read<syntax::Function<'a>> {
        let place = self.within(place, stage.name());
        Ok(syntax::Function {
            attributes: self.attributes(place, &node.attributes)?,
            stage: Some(stage),
            outputs: self.repeated(place, "outputs", &node.outputs, Self::member)?,
            ..self.function(place, name, &node.parameters, &node.body)?
        })
    }

    /// Reads the parts that every kind of function has.
    fn function(
        &mut self,
        place: NodePath,
        name: syntax::Name<'a>,
        parameters: &'a [kir::Member],
        body: &'a [kir::Statement],
    ) -> Read<syntax::Function<'a>> {
        Ok(syntax::Function {
            attributes: Vec::new(),
            stage: None,
            name,
            parameters: self.repeated(place, "parameters", parameters, Self::member)?,
            result: None,
            outputs: Vec::new(),
            workgroup: Vec::new(),
            body: self.body(place, "body", body)?,
        })
    }

    fn attributes(
        &mut self,
        place: NodePath,
        nodes: &'a [kir::Attribute],
    ) -> Read<Vec<syntax::Attribute<'a>>> {
        self.repeated(place, "attributes", nodes, Self::attribute)
    }

    fn attribute(
        &mut self,
        place: NodePath,
        node: &'a kir::Attribute,
    ) -> Read<syntax::Attribute<'a>> {
        let place = place.at(node.location);
        Ok(syntax::Attribute {
            name: name(place, &node.name)?,
            argument: self.optional(place, "argument", node.argument.as_ref(), Self::expression)?,
        })
    }
}
