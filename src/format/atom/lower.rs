//! Lowers the top-level forms of a block. A header form starts a section, and the forms up to the
//! next header are its contents.

use super::parse::{Node, Sexp, iter_entries, parse_block};
use crate::diagnostic::{FormatDiagnostic, ParseErrorKind};
use crate::format::compiler::Compiler;
use crate::format::compiler::ast::{Arg, Call, Expr, ExprKind, PropertyPath, Span};
use crate::format::compiler::cursor::{Cursor, ParseResult, new_stack, pop_slice};
use crate::format::compiler::messages::SurfaceDeclaration;
use crate::json::ArenaVec;

/// Lowers forms to the syntax tree that the compiler accepts.
pub(super) struct AtomLowering<'c, 's, 'a> {
    pub compiler: &'c mut Compiler<'s, 'a>,
    /// The arguments of all open forms.
    pub stack: ArenaVec<'a, Arg<'a>>,
    /// `None` if no section is open.
    section: Option<SectionKind>,
    top_level_components: ArenaVec<'a, Expr<'a>>,
    /// The explicit component ids of the section so far.
    pub explicit_ids: ArenaVec<'a, &'a str>,
    /// The item variable of each open template.
    pub item_variables: ArenaVec<'a, &'a str>,
    /// The path of the first list in the section's data: the default source of a template.
    pub first_list_path: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SectionKind {
    Create,
    Update,
    /// A section with no header. It creates the default surface if it has components, and
    /// otherwise updates it.
    Implicit,
}

/// Parses and compiles all the text of `cursor`.
pub(in crate::format) fn compile_block<'a>(
    cursor: &mut Cursor<'a>,
    compiler: &mut Compiler<'_, 'a>,
) -> ParseResult<()> {
    let forms = parse_block(cursor)?;
    if forms.iter().all(|form| form.items().is_empty()) {
        return Err(cursor.error_at(0, ParseErrorKind::NoForm));
    }
    let arena = cursor.arena;
    let mut lowering = AtomLowering {
        compiler,
        stack: new_stack(arena, cursor.text.len(), 32),
        section: None,
        top_level_components: ArenaVec::new_in(arena),
        explicit_ids: new_stack(arena, cursor.text.len(), 32),
        item_variables: ArenaVec::new_in(arena),
        first_list_path: None,
    };
    for form in forms.iter().filter(|form| !form.items().is_empty()) {
        lowering.lower_top_level_form(form);
    }
    lowering.finish_section();
    Ok(())
}

/// Returns true if the keyword `key` of a header introduces contents instead of an option.
fn is_content_key(key: &str) -> bool {
    matches!(key, "data" | "root" | "child" | "children" | "component")
}

impl<'a> AtomLowering<'_, '_, 'a> {
    fn lower_top_level_form(&mut self, form: &'a Node<'a>) {
        match form.head().unwrap_or_default() {
            "surface" | "createSurface" => self.start_section(form, SectionKind::Create),
            "updateComponents" => self.start_section(form, SectionKind::Update),
            "updateDataModel" => self.lower_data_update(form),
            "deleteSurface" => self.lower_deletion(form),
            "callFunction" => self.lower_renderer_call(form),
            _ => {
                if self.section.is_none() {
                    self.section = Some(SectionKind::Implicit);
                    let surface = self.compiler.declare_default_surface(form.head_span());
                    self.compiler.open_surface(surface);
                }
                self.lower_section_content(form);
            }
        }
    }

    fn lower_deletion(&mut self, form: &'a Node<'a>) {
        self.finish_section();
        let id = match iter_entries(form.arguments()).next() {
            Some((_, id)) => self.lower_literal(id),
            None => Expr::from_string(self.compiler.context.default_surface_id, form.span),
        };
        self.compiler.emit_deletion(&id);
    }

    fn lower_renderer_call(&mut self, form: &'a Node<'a>) {
        self.finish_section();
        if let [callee, arguments @ ..] = form.arguments()
            && let Some(name) = callee.as_text()
        {
            self.compiler.open_surface(self.compiler.declare_default_surface(form.span));
            let call = self.lower_call(name, callee.span, arguments);
            self.compiler.emit_renderer_call(call);
        } else {
            self.compiler.report_error(FormatDiagnostic::CallWithoutFunctionName, form.span);
        }
    }

    /// Lowers a data form or a component at the top level of a section.
    fn lower_section_content(&mut self, form: &'a Node<'a>) {
        if form.is_data_form() {
            self.lower_data_form(form);
        } else if form.head().is_some() {
            let component = self.lower_component(form);
            self.top_level_components.push(component);
        } else {
            self.compiler.report_error(FormatDiagnostic::FormWithoutName, form.span);
        }
    }

    fn start_section(&mut self, header: &'a Node<'a>, kind: SectionKind) {
        self.finish_section();
        let surface = self.lower_surface_declaration(header, kind);
        self.section = Some(kind);
        self.compiler.open_surface(surface);
        for (keyword, node) in iter_entries(header.arguments()) {
            let key = keyword.map(|keyword| keyword.name);
            if !key.is_none_or(is_content_key) {
                continue;
            }
            if node.head().is_some() {
                self.lower_section_content(node);
            } else if key == Some("data") {
                let data = self.lower_literal(node);
                self.compiler.add_data_assignment("/", node.span, Some(&data));
            } else {
                for form in node.items().iter().filter(|form| form.head().is_some()) {
                    self.lower_section_content(form);
                }
            }
        }
    }

    fn lower_surface_declaration(
        &mut self,
        header: &'a Node<'a>,
        kind: SectionKind,
    ) -> SurfaceDeclaration<'a> {
        let mut surface = self.compiler.declare_default_surface(header.head_span());
        let stack_start = self.stack.len();
        let mut positional_keys = ["surfaceId", "catalogId"].into_iter();
        for (keyword, node) in iter_entries(header.arguments()) {
            let key = match keyword {
                Some(keyword) => Some(keyword.name),
                None if node.as_text().is_some() => positional_keys.next(),
                None => None,
            };
            match (key, node.as_text()) {
                (Some("id" | "surfaceId"), Some(id)) => {
                    surface.id = id;
                    surface.span = node.span;
                }
                (Some("catalogId"), Some(id)) => surface.catalog_id = Some((id, node.span)),
                (Some(key), _) if !is_content_key(key) && kind == SectionKind::Create => {
                    let key_span = keyword.map_or(node.span, |keyword| keyword.span);
                    let value = self.lower_literal(node);
                    self.stack.push(Arg::with_key(key, key_span, value));
                }
                _ => {}
            }
        }
        surface.options = pop_slice(&mut self.stack, stack_start);
        surface
    }

    fn lower_data_update(&mut self, form: &'a Node<'a>) {
        self.finish_section();
        let mut surface = self.compiler.declare_default_surface(form.span);
        let mut path = None;
        let mut value = None;
        for (keyword, node) in iter_entries(form.arguments()) {
            let is_path_symbol = matches!(node.sexp, Sexp::Symbol(text) if text.starts_with('$'));
            match (keyword.map(|keyword| keyword.name), node.as_text()) {
                (Some("path"), Some(text)) => path = Some((text, node.span)),
                (None, Some(text)) if path.is_none() && is_path_symbol => {
                    path = Some((text, node.span));
                }
                (None, _) if path.is_some() => value = Some(self.lower_literal(node)),
                (Some("value"), _) => value = Some(self.lower_literal(node)),
                (None | Some("surfaceId" | "id"), Some(id)) => {
                    surface = SurfaceDeclaration::new(id, node.span);
                }
                _ => {
                    let span = keyword.map_or(node.span, |keyword| keyword.span);
                    self.compiler.report_error(FormatDiagnostic::UnknownDataUpdateArgument, span);
                }
            }
        }
        let (path, path_span) = match path {
            Some((path, span)) => (self.to_absolute_path(path), span),
            None => ("", form.span),
        };
        self.compiler.open_surface(surface);
        self.compiler.add_data_assignment(path, path_span, value.as_ref());
        self.compiler.emit_updates();
    }

    /// Emits the messages of the open section, if any. Its first top-level component with no id
    /// becomes the root, unless a component has the explicit id `root`.
    fn finish_section(&mut self) {
        let Some(kind) = self.section.take() else { return };
        let mut has_root = self.explicit_ids.contains(&"root");
        let has_components = !self.top_level_components.is_empty();
        for component in self.top_level_components.drain(..) {
            let ExprKind::Component(element) = component.kind else { continue };
            if !has_root && element.call.get("id").is_none() {
                has_root = true;
                self.compiler.add_component(
                    element,
                    "root",
                    component.span,
                    element.call.name_span,
                );
            } else {
                self.compiler.lower_inline_component(
                    element,
                    component.span,
                    &PropertyPath::new(""),
                );
            }
        }
        match kind {
            SectionKind::Create => self.compiler.emit_creation(),
            SectionKind::Implicit if has_components => self.compiler.emit_creation(),
            SectionKind::Implicit | SectionKind::Update => self.compiler.emit_updates(),
        }
        self.explicit_ids.clear();
        self.first_list_path = None;
    }

    /// Pops the arguments from the index `stack_start` on, and returns them as a call of `name`.
    pub fn pop_call(&mut self, name: &'a str, name_span: Span, stack_start: usize) -> &'a Call<'a> {
        let args = pop_slice(&mut self.stack, stack_start);
        self.compiler.arena().alloc(Call { name, name_span, args })
    }
}
