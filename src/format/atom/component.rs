//! Lowers the arguments of a component form to its properties and children.

use super::lower::AtomLowering;
use super::parse::{KeywordLabel, Node, Sexp, iter_entries};
use super::values::{build_arg, find_catalog_id};
use crate::catalog::ComponentDefinition;
use crate::catalog::shape::Shape;
use crate::diagnostic::{FormatDiagnostic, RepairKind};
use crate::format::compiler::ast::{Arg, Call, Element, Expr, ExprKind, Span};
use crate::format::compiler::cursor::{parse_number, pop_slice};
use crate::json::{ArenaVec, TypeSet, Value};

/// The properties that identify the component for plain text, in order of preference.
const TEXT_PROPERTIES: [&str; 4] = ["text", "content", "label", "title"];

/// The keywords with which a component specifies the list for its template.
const TEMPLATE_SOURCE_KEYS: [&str; 4] = ["items", "dataset", "source", "path"];

/// The number of most recent explicit ids that a string among children is compared with.
const MAX_COMPARED_ID_COUNT: usize = 256;

/// The number of children that a component can have before its list is reallocated.
const INITIAL_CHILD_CAPACITY: usize = 8;

/// The meaning of a string or a symbol among children.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ChildString {
    Id,
    /// An id if a recent component has it, and otherwise text to display.
    IdOrText,
}

/// The parts of a component form that are not plain properties.
struct ComponentBuilder<'a> {
    definition: Option<&'a ComponentDefinition>,
    /// The items of the form after its head.
    arguments: &'a [Node<'a>],
    children: ArenaVec<'a, Arg<'a>>,
    /// The stack index at which the keyword of the child list appeared among the properties.
    child_list_index: Option<usize>,
    /// A template form, and the keyword before it.
    template: Option<(&'a Node<'a>, Option<KeywordLabel<'a>>)>,
    template_source: Option<&'a Node<'a>>,
    /// The index of the next positional property, for a value with no keyword.
    next_position: usize,
    /// The index among the action properties of the next one, for an event with no keyword.
    next_action_index: usize,
}

impl<'a> ComponentBuilder<'a> {
    /// Returns the name of the property for a list of children.
    fn list_slot(&self) -> Option<&'a str> {
        let definition = self.definition?;
        Some(definition.table.get_by_index(definition.child_slots.0?).0)
    }

    /// Returns the name of the property for a single child.
    fn single_slot(&self) -> Option<&'a str> {
        let definition = self.definition?;
        Some(definition.table.get_by_index(definition.child_slots.1?).0)
    }

    /// Returns true if the keyword `name` is an argument, or is the first item of one in parentheses.
    fn has_keyword(&self, name: &str) -> bool {
        self.arguments.iter().any(|argument| {
            let node = if let Sexp::Form([first, ..]) = argument.sexp { first } else { argument };
            matches!(node.sexp, Sexp::Keyword(keyword) if keyword == name)
        })
    }

    fn get_shape(&self, key: &str) -> Option<&'a Shape> {
        self.definition?.table.get(key).map(|property| &*property.shape)
    }

    /// Advances to the next positional property that has no keyword argument, and returns its name.
    fn next_positional_key(&mut self) -> Option<&'a str> {
        let definition = self.definition?;
        loop {
            let (key, _) = definition
                .table
                .get_by_index(*definition.positional_indices.get(self.next_position)?);
            self.next_position += 1;
            if !self.has_keyword(key) {
                return Some(key);
            }
        }
    }

    /// Advances to the next action property that has no keyword argument, and returns its name.
    /// Returns `action` if the component declares no action.
    fn next_action_key(&mut self) -> Option<&'a str> {
        let properties = self.definition.into_iter().flat_map(|definition| definition.table.iter());
        let actions = properties.filter(|(_, property)| property.shape.accepts_action());
        for (key, _) in actions.skip(self.next_action_index) {
            self.next_action_index += 1;
            if !self.has_keyword(key) {
                return Some(key);
            }
        }
        (self.next_action_index == 0).then_some("action")
    }

    /// Returns the argument for the children, which must not be empty.
    fn into_children_arg(self) -> Arg<'a> {
        let first = self.children[0].value;
        let list_slot = self.list_slot();
        let single_slot = self.single_slot();
        if let Some(single_slot) = single_slot
            && self.children.len() == 1
            && list_slot.is_none_or(|list_slot| {
                list_slot != "children"
                    && self.child_list_index.is_none()
                    && !self.has_keyword(single_slot)
            })
        {
            return Arg::with_implicit_key(single_slot, first);
        }
        let children = Expr::new(ExprKind::List(self.children.into_bump_slice()), first.span);
        Arg::with_implicit_key(list_slot.or(single_slot).unwrap_or("children"), children)
    }
}

impl<'a> AtomLowering<'_, '_, 'a> {
    pub(super) fn lower_component(&mut self, form: &'a Node<'a>) -> Expr<'a> {
        let arena = self.compiler.arena();
        let stack_start = self.stack.len();
        let name = form.head().unwrap_or_default();
        let resolved = self.compiler.lookup.resolve_component(name, find_catalog_id(form));
        let mut builder = ComponentBuilder {
            definition: resolved.definition,
            arguments: form.arguments(),
            children: ArenaVec::new_in(arena),
            child_list_index: None,
            template: None,
            template_source: None,
            next_position: 0,
            next_action_index: 0,
        };
        for (keyword, node) in iter_entries(form.arguments()) {
            match keyword {
                Some(keyword) => self.lower_keyword_argument(&mut builder, keyword, node),
                None => self.lower_positional_argument(&mut builder, node),
            }
        }
        self.insert_children(builder);
        let args = pop_slice(&mut self.stack, stack_start);
        let call = Call { name, name_span: form.head_span(), args };
        Expr::new(ExprKind::Component(arena.alloc(Element { call, resolved })), form.span)
    }

    /// Inserts the template or the children of `builder` among the properties on the stack.
    fn insert_children(&mut self, builder: ComponentBuilder<'a>) {
        let stack_index = builder.child_list_index.unwrap_or(self.stack.len());
        let Some((template, keyword)) = builder.template else {
            if let Some(source) = builder.template_source {
                self.compiler.report_error(FormatDiagnostic::SourceWithoutTemplate, source.span);
            }
            if !builder.children.is_empty() {
                self.stack.insert(stack_index, builder.into_children_arg());
            }
            return;
        };
        // A declared property is also the source, if it has a source keyword and is a binding.
        let source = builder.template_source.or_else(|| {
            let (_, node) = iter_entries(builder.arguments).find(|(keyword, node)| {
                keyword.is_some_and(|keyword| TEMPLATE_SOURCE_KEYS.contains(&keyword.name))
                    && self.resolve_binding(node).is_some()
            })?;
            Some(node)
        });
        let value = self.lower_template(template, source);
        let arg = match keyword {
            Some(label) if builder.get_shape(label.name).is_some() => build_arg(keyword, value),
            _ => Arg::with_implicit_key(builder.list_slot().unwrap_or("children"), value),
        };
        self.stack.insert(stack_index, arg);
        self.reject_children_beside_template(&builder.children);
    }

    fn lower_keyword_argument(
        &mut self,
        builder: &mut ComponentBuilder<'a>,
        keyword: KeywordLabel<'a>,
        node: &'a Node<'a>,
    ) {
        let key = keyword.name;
        let value = match key {
            "id" => {
                let value = self.lower_literal(node);
                if let Some(id) = value.as_str() {
                    self.compiler.reserve_id(id);
                    self.explicit_ids.push(id);
                }
                value
            }
            "catalogId" => self.lower_literal(node),
            _ if node.head() == Some("template") => {
                let is_child_list = builder.get_shape(key).is_some_and(Shape::accepts_children);
                if !is_child_list || builder.list_slot() == Some(key) {
                    builder.child_list_index.get_or_insert(self.stack.len());
                    self.set_template(builder, node, Some(keyword));
                    return;
                }
                self.lower_template(node, builder.template_source.take())
            }
            _ if TEMPLATE_SOURCE_KEYS.contains(&key) && builder.get_shape(key).is_none() => {
                builder.template_source = Some(node);
                return;
            }
            "checks" => self.lower_checks(node),
            _ if node.is_container()
                && key == builder.list_slot().unwrap_or("children")
                && !matches!(node.items(), [Node { sexp: Sexp::Keyword(_), .. }, ..]) =>
            {
                builder.child_list_index.get_or_insert(self.stack.len());
                if !node.items().is_empty() {
                    let children = if node.head().is_some() {
                        std::slice::from_ref(node)
                    } else {
                        node.items()
                    };
                    self.add_children(builder, children, ChildString::Id);
                    return;
                }
                Expr::new(ExprKind::List(&[]), node.span)
            }
            _ => self.lower_coerced_value(node, builder.get_shape(key).unwrap_or(&Shape::Any)),
        };
        self.stack.push(Arg::with_key(key, keyword.span, value));
    }

    fn set_template(
        &mut self,
        builder: &mut ComponentBuilder<'a>,
        form: &'a Node<'a>,
        keyword: Option<KeywordLabel<'a>>,
    ) {
        if builder.template.is_some() {
            self.compiler.report_error(FormatDiagnostic::MultipleTemplates, form.span);
        }
        builder.template = Some((form, keyword));
    }

    /// Lowers the value of a property, with the coercions that Atom allows: a quoted number to a
    /// number, and a list of one child to that child.
    #[inline]
    fn lower_coerced_value(&mut self, node: &'a Node<'a>, shape: &'a Shape) -> Expr<'a> {
        match (node.sexp, shape) {
            (Sexp::List([only]), Shape::Child) => self.lower_value(only, shape),
            (Sexp::String(text), Shape::Type(_) | Shape::All(_))
                if !shape.accepts_literal(TypeSet::STRING) =>
            {
                let value = parse_number(text).unwrap_or(Value::Str(text));
                Expr::new(ExprKind::Literal(value), node.span)
            }
            _ => self.lower_value(node, shape),
        }
    }

    fn lower_positional_argument(
        &mut self,
        builder: &mut ComponentBuilder<'a>,
        node: &'a Node<'a>,
    ) {
        let accepts_children = builder.list_slot().is_some() || builder.single_slot().is_some();
        match (node.head(), node.items()) {
            (Some("Event" | "event"), _) => {
                let event = self.lower_event(node);
                match builder.next_action_key() {
                    Some(key) => self.stack.push(Arg::with_implicit_key(key, event)),
                    None => self.compiler.report_extra_argument(&event),
                }
            }
            // A keyword and its children in one pair of brackets.
            (None, [Node { sexp: Sexp::Keyword(key), span }, children @ ..])
                if accepts_children =>
            {
                if builder.list_slot() == Some(key) {
                    builder.child_list_index.get_or_insert(self.stack.len());
                } else if let Some(shape) = builder.get_shape(key)
                    && (shape.accepts_child() || shape.accepts_children())
                {
                    let value = self.lower_slot(builder, shape, children, node.span);
                    self.stack.push(Arg::with_key(key, *span, value));
                    return;
                }
                self.add_children(builder, children, ChildString::IdOrText);
            }
            _ if accepts_children || !self.is_property_value(node) => {
                self.add_child(builder, node, ChildString::IdOrText);
            }
            _ => {
                let key = builder.next_positional_key();
                let shape = key.and_then(|key| builder.get_shape(key)).unwrap_or(&Shape::Any);
                let value = self.lower_coerced_value(node, shape);
                match key {
                    Some(key) => self.stack.push(Arg::with_implicit_key(key, value)),
                    None if builder.definition.is_some() => {
                        self.compiler.report_extra_argument(&value)
                    }
                    None => {}
                }
            }
        }
    }

    /// Returns true if `node` is a binding or a function call, or neither is nor directly contains
    /// a form with a head.
    fn is_property_value(&self, node: &Node<'a>) -> bool {
        match node.head() {
            Some(head) => head == "@path" || self.is_function(node),
            None => node.items().iter().all(|item| item.head().is_none()),
        }
    }

    /// Lowers `nodes` as the value of a child property of `shape`, other than the list slot.
    fn lower_slot(
        &mut self,
        parent: &ComponentBuilder<'a>,
        shape: &Shape,
        nodes: &'a [Node<'a>],
        span: Span,
    ) -> Expr<'a> {
        let children = ArenaVec::new_in(self.compiler.arena());
        let mut slot = ComponentBuilder { children, template: None, ..*parent };
        self.add_children(&mut slot, nodes, ChildString::IdOrText);
        match (slot.template, &slot.children[..]) {
            (Some((template, _)), children) => {
                self.reject_children_beside_template(children);
                self.lower_template(template, None)
            }
            (None, [only]) if !shape.accepts_children() => only.value,
            _ => Expr::new(ExprKind::List(slot.children.into_bump_slice()), span),
        }
    }

    fn reject_children_beside_template(&mut self, children: &[Arg<'a>]) {
        if let Some(first) = children.first() {
            self.compiler.report_error(FormatDiagnostic::TemplateWithChildren, first.value.span);
        }
    }

    fn add_children(
        &mut self,
        builder: &mut ComponentBuilder<'a>,
        nodes: &'a [Node<'a>],
        strings: ChildString,
    ) {
        for node in nodes {
            self.add_child(builder, node, strings);
        }
    }

    /// Lowers `node`, which appears where a child is expected.
    fn add_child(
        &mut self,
        builder: &mut ComponentBuilder<'a>,
        node: &'a Node<'a>,
        strings: ChildString,
    ) {
        match (node.head(), node.as_text()) {
            (Some("template"), _) => self.set_template(builder, node, None),
            _ if node.is_data_form() => {
                self.lower_data_form(node);
                // If the form lacks its closing bracket, the following components are inside it.
                for argument in node.arguments() {
                    if self.is_component(argument) {
                        self.add_child(builder, argument, strings);
                    }
                }
            }
            (Some(_), _) => {
                let component = self.lower_component(node);
                if builder.children.is_empty() {
                    builder.children.reserve(builder.arguments.len().min(INITIAL_CHILD_CAPACITY));
                }
                builder.children.push(Arg::from_value(component));
            }
            (None, Some("...")) => {}
            (None, Some(text)) if strings == ChildString::IdOrText && !self.is_recent_id(text) => {
                if !text.trim().is_empty() {
                    let component = self.build_text_component(node, text.trim());
                    builder.children.push(Arg::from_value(
                        component.unwrap_or(Expr::from_string(text, node.span)),
                    ));
                }
            }
            (None, Some(id)) => {
                builder.children.push(Arg::from_value(Expr::from_string(id, node.span)))
            }
            (None, None) if node.items().is_empty() => {
                self.compiler.report_repair(RepairKind::ValueAmongChildren, node.span);
            }
            (None, None) => self.add_children(builder, node.items(), strings),
        }
    }

    fn is_recent_id(&self, text: &str) -> bool {
        self.explicit_ids.iter().rev().take(MAX_COMPARED_ID_COUNT).any(|id| *id == text)
    }

    /// Returns the simplest component that requires only `text`, if a catalog has one.
    fn build_text_component(&self, node: &'a Node<'a>, text: &'a str) -> Option<Expr<'a>> {
        let mut lookup = self.compiler.lookup;
        let candidates = lookup.component_names().filter_map(|name| {
            let resolved = lookup.resolve_component(name, None);
            let definition = resolved.definition?;
            let key = find_sole_required_property(definition)?;
            let preference = TEXT_PROPERTIES.iter().position(|candidate| *candidate == key)?;
            Some(((preference, definition.positional_indices.len(), name), key, resolved))
        });
        let ((.., name), key, resolved) = candidates.min_by_key(|(rank, ..)| *rank)?;
        let arena = self.compiler.arena();
        let value = match self.resolve_binding(node) {
            Some(path) => Expr::new(ExprKind::Path(path), node.span),
            None => Expr::from_string(text, node.span),
        };
        let call = Call {
            name,
            name_span: node.span,
            args: arena.alloc([Arg::with_implicit_key(key, value)]),
        };
        Some(Expr::new(ExprKind::Component(arena.alloc(Element { call, resolved })), node.span))
    }
}

/// Returns the name of the only required positional property, or of the only positional property.
fn find_sole_required_property(definition: &ComponentDefinition) -> Option<&str> {
    let properties =
        definition.positional_indices.iter().map(|&index| definition.table.get_by_index(index));
    let mut required = properties
        .filter(|(_, property)| property.is_required || definition.positional_indices.len() == 1);
    let (key, _) = required.next()?;
    required.next().is_none().then_some(key)
}
