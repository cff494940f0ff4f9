//! Lowers a `(template …)` form: the list that it iterates over, and the component for each item.

use super::lower::AtomLowering;
use super::parse::{Node, iter_entries};
use crate::catalog::shape::Shape;
use crate::diagnostic::FormatDiagnostic;
use crate::format::compiler::ast::{Arg, Expr, ExprKind};

pub(super) const DEFAULT_ITEM_VARIABLE: &str = "item";

impl<'a> AtomLowering<'_, '_, 'a> {
    /// The path of the list is, in order of precedence: the template's own, `parent_source`, the
    /// first list in the section's data so far, or `/items`.
    pub(super) fn lower_template(
        &mut self,
        form: &'a Node<'a>,
        parent_source: Option<&'a Node<'a>>,
    ) -> Expr<'a> {
        let mut source = parent_source;
        let mut item_variable = None;
        let mut body = None;
        let mut component_id = None;
        for (keyword, node) in iter_entries(form.arguments()) {
            match (keyword.map(|keyword| keyword.name), node.as_text()) {
                (Some("items" | "dataset" | "data" | "source" | "path"), _) => source = Some(node),
                (Some("componentId"), Some(id)) => {
                    component_id = Some(Expr::from_string(id, node.span))
                }
                (None | Some("item" | "var" | "itemVar"), Some(name)) => {
                    item_variable = Some(name.trim_matches(['$', '/']));
                }
                _ if node.head().is_none() => {}
                _ if body.is_some() => {
                    self.compiler.report_error(FormatDiagnostic::MultipleTemplateBodies, node.span);
                }
                _ => body = Some(node),
            }
        }
        let path = match source {
            Some(source) => self.lower_template_source(source),
            None => Expr::new(ExprKind::Path(self.first_list_path.unwrap_or("/items")), form.span),
        };
        self.item_variables.push(item_variable.unwrap_or(DEFAULT_ITEM_VARIABLE));
        let child = body.map(|body| self.lower_component(body)).or(component_id);
        self.item_variables.pop();
        let stack_start = self.stack.len();
        self.stack.push(Arg::from_value(path));
        self.stack.extend(child.map(Arg::from_value));
        let call = self.pop_call("template", form.head_span(), stack_start);
        Expr::new(ExprKind::Template(call), form.span)
    }

    /// Lowers `source` as a value, and converts a string to a path.
    fn lower_template_source(&mut self, source: &'a Node<'a>) -> Expr<'a> {
        let mut expr = self.lower_value(source, &Shape::Any);
        if let Some(text) = expr.as_str() {
            expr.kind = ExprKind::Path(self.resolve_item_path(self.to_absolute_path(text)));
        }
        expr
    }
}
