//! Decides how to change messages so that a diagnostic goes away, whatever their format.

use super::ScanBudget;
use crate::diagnostic::{
    DeclaredNames, DiagnosticKind, RawDiagnostic, Safety, find_intended_name, is_same_name,
};
use crate::json::spans::PathSegment::{self, Index, Key};
use crate::json::{TypeSet, Value};
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind, get_component_type};
use crate::protocol::versioned_names::{NameKind, VersionedName, get_literal_key, unwrap_literal};

/// No key is renamed in a larger object, since that compares it with every other key.
const MAX_MEMBER_COUNT: usize = 64;

/// An enum with more values is an open vocabulary, such as icon names. There a short word near one
/// of them, such as `shop` near `stop`, is another word and not a typo.
const MAX_CLOSED_ENUM_SIZE: usize = 16;
const MIN_OPEN_ENUM_TYPO_BYTES: usize = 7;

/// What to do to the value at a path.
#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    /// Renames its key.
    RenameKey(&'a str),
    /// Replaces the name `old`, which it is, by `new`.
    RenameValue { old: &'a str, new: &'a str },
    /// Gives every binding and call in the components of its block the keys of this version.
    RespellDynamicKeys(Protocol),
    /// Removes it from its object or list.
    Remove,
    /// Replaces the object that has it by itself.
    Unwrap,
    /// Replaces it by an object that has it under this key.
    Wrap(&'a str),
    /// Inserts this `version` into it.
    AddVersion(&'a str),
}

pub(super) struct Correction<'a> {
    pub path: Vec<PathSegment<'a>>,
    pub action: Action<'a>,
    pub safety: Safety,
}

/// A value in a list of messages.
#[derive(Clone, Copy)]
struct Site<'p, 'a> {
    messages: &'a [Value<'a>],
    path: &'p [PathSegment<'a>],
}

impl<'a> Site<'_, 'a> {
    fn get_value(self) -> Option<Value<'a>> {
        self.path.iter().try_fold(Value::List(self.messages), |value, segment| match *segment {
            Key(key) => value.get(key).copied(),
            Index(index) => value.items().get(index).copied(),
        })
    }

    fn get_parent(self) -> Self {
        Site { path: &self.path[..self.path.len().saturating_sub(1)], ..self }
    }

    fn get_key(self) -> Option<&'a str> {
        if let Some(Key(key)) = self.path.last() { Some(key) } else { None }
    }

    /// Returns the version of its message, unless that is itself in doubt.
    fn get_protocol(self) -> Option<Protocol> {
        let message = Site { path: self.path.get(..1)?, ..self }.get_value()?;
        if message.get("version").is_some() {
            return Protocol::from_message(&message);
        }
        Protocol::V0_8.find_message_kind(Message::from_value(&message)?.key).map(|_| Protocol::V0_8)
    }

    /// Returns the type of the component of which it is a property.
    fn get_owner_type(self) -> Option<&'a str> {
        let ([Index(message), Key(_), Key("components"), Index(component), Key(_)]
        | [
            Index(message),
            Key(_),
            Key("components"),
            Index(component),
            Key("component"),
            Key(_),
            Key(_),
        ]) = *self.path
        else {
            return None;
        };
        let components = Message::from_value(&self.messages[message])?.components();
        Some(get_component_type(components.get(component)?)?.0)
    }

    fn correct(self, safety: Safety, action: Action<'a>) -> Option<Correction<'a>> {
        Some(Correction { path: self.path.to_vec(), action, safety })
    }

    fn correct_member(
        self,
        key: &'a str,
        safety: Safety,
        action: Action<'a>,
    ) -> Option<Correction<'a>> {
        Some(Correction { path: [self.path, &[Key(key)]].concat(), action, safety })
    }

    fn rename_value(self, safety: Safety, new: &'a str) -> Option<Correction<'a>> {
        self.correct(safety, Action::RenameValue { old: self.get_value()?.as_str()?, new })
    }
}

pub(super) struct Corrector<'a> {
    /// The first valid `version` of the turn, as written.
    turn_version: Option<&'a str>,
    /// Whether a dangling reference may mean one of several components. Removing the others would
    /// then decide which. Dangling references are reported before unreachable components.
    has_ambiguous_reference: bool,
    pub scan_budget: ScanBudget,
}

impl<'a> Corrector<'a> {
    pub fn new(messages: impl Iterator<Item = &'a Value<'a>>) -> Self {
        let mut versions = messages.filter_map(|message| message.str_at("version"));
        let turn_version = versions.find(|version| Protocol::from_version(version).is_some());
        Corrector { turn_version, has_ambiguous_reference: false, scan_budget: ScanBudget::FULL }
    }

    /// Returns the correction of `raw`, whose value is at `path` in `messages`.
    pub fn find_correction(
        &mut self,
        raw: &RawDiagnostic<'a>,
        path: &[PathSegment<'a>],
        messages: &'a [Value<'a>],
    ) -> Option<Correction<'a>> {
        use DiagnosticKind::*;
        let value = raw.anchor.value().filter(|_| !path.is_empty())?;
        let site = Site { messages, path };
        match raw.kind {
            MissingVersion { expected, is_settled } => {
                let version = self.turn_version.or(is_settled.then(|| expected.name()))?;
                site.correct(Safety::Safe, Action::AddVersion(version))
            }
            UnknownVersion(_) => correct_version(site, value.as_str()?),
            NotAMessage(protocol) => correct_message_key(site, value, protocol),
            LegacyCatalogId => site.rename_value(Safety::Safe, Protocol::V0_9.basic_catalog_id()),
            UnknownCatalog { loaded_ids: ids, .. } | UnknownSurface { existing_ids: ids, .. } => {
                // Ids that differ by a character are often different things, such as two versions.
                let mut matches =
                    ids.iter().filter(|id| value.as_str().is_some_and(|it| is_same_name(it, id)));
                let id = matches.next().filter(|_| matches.next().is_none())?;
                site.rename_value(Safety::Safe, id)
            }
            UnknownComponent { name, declared_names } => {
                correct_component_type(site, name, declared_names)
            }
            UnknownFunction(names) => site.rename_value(
                Safety::Safe,
                find_intended_name(value.as_str()?, iter_names(names))?,
            ),
            InvalidEnumValue(names) => correct_enum_value(site, value.as_str()?, names),
            UnknownProperty(names) => correct_key(site, value, names),
            InvalidDynamicValue { .. } | WrongType(_) if value.is_object() => {
                correct_object(site, value)
            }
            WrongType(TypeSet::OBJECT) => wrap_v0_8_value(site, value),
            DanglingChild { nearest_id, is_intended: true } => {
                site.rename_value(Safety::Safe, nearest_id?)
            }
            DanglingChild { nearest_id: Some(_), .. } => {
                self.has_ambiguous_reference = true;
                None
            }
            Unreachable { .. } if self.has_ambiguous_reference => None,
            MissingRoot { root, parentless_ids: &[id] }
                if find_intended_name(id, [root]).is_some() =>
            {
                self.scan_budget.try_spend()?;
                let path = &find_id_path(messages, value.as_str()?, id)?;
                Site { messages, path }.rename_value(Safety::Safe, root)
            }
            DuplicateId => {
                self.scan_budget.try_spend()?;
                remove_identical_component(site.get_parent())
            }
            Unreachable { has_non_child_reference: false, .. } if site.get_key() == Some("id") => {
                remove_component(site.get_parent())
            }
            _ => None,
        }
    }
}

fn iter_names(names: DeclaredNames<'_>) -> impl Iterator<Item = &str> + Clone {
    names.iter().map(|name| &**name)
}

/// Returns the one of `names` that is this version's spelling of `name`, which is another's.
fn find_respelling<'a>(
    kind: NameKind<'_>,
    name: &str,
    protocol: Protocol,
    names: DeclaredNames<'a>,
) -> Option<&'a str> {
    let respelled =
        VersionedName::find_in_other_version(kind, name, protocol)?.0.get_name(protocol)?;
    iter_names(names).find(|declared| *declared == respelled)
}

fn correct_version<'a>(site: Site<'_, 'a>, version: &str) -> Option<Correction<'a>> {
    match version.to_ascii_lowercase().parse().ok()? {
        Protocol::V0_8 => site.correct(Safety::Safe, Action::Remove),
        _ if version.ends_with("9.1") => site.rename_value(Safety::Safe, "v0.9.1"),
        protocol => site.rename_value(Safety::Safe, protocol.name()),
    }
}

fn correct_message_key<'a>(
    site: Site<'_, 'a>,
    message: &Value<'a>,
    protocol: Protocol,
) -> Option<Correction<'a>> {
    let mut keys =
        message.members().iter().map(|member| member.key).filter(|key| *key != "version");
    let key = keys.next().filter(|_| keys.next().is_none())?;
    let is_versioned = message.get("version").is_some();
    let known_keys = if is_versioned { protocol } else { Protocol::V0_8 }.message_keys();
    let intended_key = match MessageKind::from_key(key) {
        Some(kind) => known_keys.get(kind as usize)?.0,
        None => find_intended_name(key, known_keys.iter().map(|(name, _)| *name))?,
    };
    site.correct_member(key, Safety::Safe, Action::RenameKey(intended_key))
        .filter(|_| intended_key != key)
}

fn correct_component_type<'a>(
    site: Site<'_, 'a>,
    name: &str,
    names: DeclaredNames<'a>,
) -> Option<Correction<'a>> {
    let protocol = site.get_protocol()?;
    let (safety, intended) = match find_intended_name(name, iter_names(names)) {
        Some(intended) => (Safety::Safe, intended),
        // The component that replaced another has other defaults.
        None => (Safety::Unsafe, find_respelling(NameKind::ComponentType, name, protocol, names)?),
    };
    if protocol == Protocol::V0_8 {
        return site.correct(safety, Action::RenameKey(intended));
    }
    site.rename_value(safety, intended)
}

fn correct_enum_value<'a>(
    site: Site<'_, 'a>,
    text: &str,
    names: DeclaredNames<'a>,
) -> Option<Correction<'a>> {
    let intended = find_intended_name(text, iter_names(names))?;
    let may_be_other_word =
        names.len() > MAX_CLOSED_ENUM_SIZE && text.len() < MIN_OPEN_ENUM_TYPO_BYTES;
    if may_be_other_word && !is_same_name(text, intended) {
        return None;
    }
    site.rename_value(Safety::Safe, intended)
}

/// Corrects the unknown key of `value`, in an object that declares `names`.
fn correct_key<'a>(
    site: Site<'_, 'a>,
    value: &Value<'a>,
    names: DeclaredNames<'a>,
) -> Option<Correction<'a>> {
    let key = site.get_key()?;
    let object = site.get_parent().get_value()?;
    if let Some(correction) = correct_object(site.get_parent(), &object) {
        return Some(correction);
    }
    // v0.9 declares the type that a call returns, and later versions read it from the catalog.
    if key == "returnType" && object.get("@call").is_some() {
        return site.correct(Safety::Safe, Action::Remove);
    }
    match find_intended_key(site, value, &object, names) {
        Some(intended) => site.correct(Safety::Safe, Action::RenameKey(intended)),
        None => site.correct(Safety::Unsafe, Action::Remove),
    }
}

fn find_intended_key<'a>(
    site: Site<'_, 'a>,
    value: &Value<'a>,
    object: &Value<'a>,
    names: DeclaredNames<'a>,
) -> Option<&'a str> {
    if object.members().len() > MAX_MEMBER_COUNT {
        return None;
    }
    let is_message = site.path.len() == 2;
    let kind = match site.get_owner_type() {
        Some(component_type) => NameKind::Property(component_type),
        None if object.get("componentId").is_some() => NameKind::TemplateKey,
        None => NameKind::SurfaceKey,
    };
    let find_declared = |key: &str| {
        let respelling =
            site.get_protocol().and_then(|protocol| find_respelling(kind, key, protocol, names));
        respelling.or_else(|| {
            find_intended_name(key, iter_names(names).chain(is_message.then_some("version")))
        })
    };
    let key = site.get_key()?;
    let intended = find_declared(key)?;
    // `step` is a size and `steps` a count, whereas `option` with a list means `options`.
    let is_singular = intended.strip_suffix('s') == Some(key) && !matches!(value, Value::List(_));
    // The last of two equal keys would win, and the other value would be lost.
    let is_taken = object.members().iter().any(|other| {
        let is_declared = || iter_names(names).any(|name| name == other.key);
        other.key != key
            && (is_same_name(other.key, intended)
                || (!is_declared() && find_declared(other.key) == Some(intended)))
    });
    (!is_singular && !is_taken).then_some(intended)
}

/// Corrects an `object` that is how another version writes a value, or has a misspelt only key.
fn correct_object<'a>(site: Site<'_, 'a>, object: &Value<'a>) -> Option<Correction<'a>> {
    let protocol = site.get_protocol().filter(|protocol| *protocol != Protocol::V0_8)?;
    if site.path.get(2) != Some(&Key("components")) || site.path.len() <= 4 {
        return None;
    }
    if find_foreign_dynamic_key(object, protocol).is_some() {
        return site.correct(Safety::Safe, Action::RespellDynamicKeys(protocol));
    }
    let [member] = object.members() else { return None };
    if unwrap_literal(object).is_some() || matches!(member.key, "explicitList" | "template") {
        return site.correct_member(member.key, Safety::Safe, Action::Unwrap);
    }
    let intended =
        find_intended_name(member.key, [protocol.path_key()]).filter(|key| *key != member.key)?;
    site.correct_member(member.key, Safety::Safe, Action::RenameKey(intended))
}

/// If `object` is a binding or a call of another version, returns its key and that of `protocol`.
pub(super) fn find_foreign_dynamic_key<'a>(
    object: &Value<'a>,
    protocol: Protocol,
) -> Option<(&'a str, &'static str)> {
    let other = if protocol.is_v1() { Protocol::V0_9 } else { Protocol::V1_0 };
    if object.members().len() == 1 && object.str_at(other.path_key()).is_some() {
        return Some((other.path_key(), protocol.path_key()));
    }
    let is_call = object.str_at(other.call_key()).is_some()
        && object.get("args").is_some()
        && object.get(protocol.call_key()).is_none();
    is_call.then(|| (other.call_key(), protocol.call_key()))
}

/// Wraps a bare value as v0.8 requires. That is unsafe, as a bare string may be meant as a path.
fn wrap_v0_8_value<'a>(site: Site<'_, 'a>, value: &Value<'a>) -> Option<Correction<'a>> {
    site.get_owner_type()?;
    let key = if site.get_key()? == "children" { "explicitList" } else { get_literal_key(value)? };
    site.correct(Safety::Unsafe, Action::Wrap(key))
        .filter(|_| site.get_protocol() == Some(Protocol::V0_8))
}

/// Returns the path of the `id` of the component `id` of the surface `surface_id`.
fn find_id_path<'a>(
    messages: &'a [Value<'a>],
    surface_id: &str,
    id: &str,
) -> Option<[PathSegment<'a>; 5]> {
    messages.iter().enumerate().find_map(|(message_index, message)| {
        let message =
            Message::from_value(message).filter(|it| it.surface_id() == Some(surface_id))?;
        let index = message.components().iter().position(|it| it.str_at("id") == Some(id))?;
        Some([Index(message_index), Key(message.key), Key("components"), Index(index), Key("id")])
    })
}

fn remove_identical_component<'a>(site: Site<'_, 'a>) -> Option<Correction<'a>> {
    let &[_, _, Key("components"), Index(index)] = site.path else { return None };
    let (earlier, [component, ..]) = site.get_parent().get_value()?.items().split_at(index) else {
        return None;
    };
    site.correct(Safety::Safe, Action::Remove).filter(|_| earlier.contains(component))
}

/// Removes the component at `site`, or its message if that has nothing else.
fn remove_component<'a>(site: Site<'_, 'a>) -> Option<Correction<'a>> {
    let &[_, Key(message_key), Key("components"), Index(_)] = site.path else { return None };
    let is_alone = site.get_parent().get_value()?.items().len() == 1;
    if is_alone && MessageKind::from_key(message_key) == Some(MessageKind::Components) {
        return Site { path: &site.path[..1], ..site }.correct(Safety::Unsafe, Action::Remove);
    }
    site.correct(Safety::Unsafe, Action::Remove)
}
