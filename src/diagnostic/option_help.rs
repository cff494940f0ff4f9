//! Help that refers to options, and the name of each option in each interface.

use crate::protocol::Protocol;
use std::fmt::Write;

/// The interface whose names for options appear in the help of a diagnostic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interface {
    /// The fields and methods of this crate, such as `Input::field`.
    #[default]
    Library,
    /// The flags of the command, such as `--field`.
    Command,
    /// The keywords of the Python package, such as `field=`.
    Python,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OptionId {
    AllowLoss,
    Catalog,
    CatalogAlias,
    Field,
    MaxRecordMemory,
    MaxRecordSize,
    /// The option that requires a version, with the version to set it to.
    Protocol(Protocol),
}

impl OptionId {
    fn write_name(self, interface: Interface, out: &mut String) {
        let [library, command, python] = match self {
            Self::AllowLoss => ["Converter::allows_loss", "--allow-loss", "allow_loss=True"],
            Self::Catalog => ["Catalogs::with_basic", "--catalog", "catalogs="],
            Self::CatalogAlias => ["Catalogs::alias", "--catalog-alias", "aliases="],
            Self::Field => ["Input::field", "--field", "field="],
            Self::MaxRecordMemory => {
                ["max_record_memory", "--max-record-memory", "max_record_memory="]
            }
            Self::MaxRecordSize => {
                ["Input::max_record_bytes", "--max-record-size", "max_record_size="]
            }
            Self::Protocol(protocol) => {
                _ = match interface {
                    Interface::Library => write!(out, "Protocol::{protocol:?} to Catalogs::demand"),
                    Interface::Command => write!(out, "--protocol {protocol}"),
                    Interface::Python => write!(out, "protocol=\"{protocol}\""),
                };
                return;
            }
        };
        out.push_str(match interface {
            Interface::Library => library,
            Interface::Command => command,
            Interface::Python => python,
        });
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    Text(String),
    Option(OptionId),
}

/// A help text in which options are identifiers, so that it can be formatted for any interface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct OptionHelp(Vec<Segment>);

impl OptionHelp {
    /// Creates the help that consists of `text` and then the name of `option`.
    pub fn new(text: impl Into<String>, option: OptionId) -> Self {
        OptionHelp(Vec::new()).append_text(text).append_option(option)
    }

    pub fn append_text(mut self, text: impl Into<String>) -> Self {
        self.0.push(Segment::Text(text.into()));
        self
    }

    pub fn append_option(mut self, option: OptionId) -> Self {
        self.0.push(Segment::Option(option));
        self
    }

    pub fn format_for(&self, interface: Interface) -> String {
        let mut help = String::new();
        for segment in &self.0 {
            match segment {
                Segment::Text(text) => help.push_str(text),
                Segment::Option(option) => option.write_name(interface, &mut help),
            }
        }
        help
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn option_with_a_value_uses_the_syntax_of_each_interface() {
        let help = OptionHelp::new("pass ", OptionId::Protocol(Protocol::V0_9));
        assert_eq!(help.format_for(Interface::Library), "pass Protocol::V0_9 to Catalogs::demand");
        assert_eq!(help.format_for(Interface::Command), "pass --protocol v0.9");
        assert_eq!(help.format_for(Interface::Python), "pass protocol=\"v0.9\"");
    }
}
