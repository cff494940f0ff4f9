//! The deviations from a compact format's grammar that are accepted with a warning.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RepairKind {
    // All formats.
    ExtraArgument,
    // Express.
    StandaloneValue,
    SplitName,
    SplitPath,
    LineBreakAtStringBoundary,
    // Elemental.
    UnclosedElement,
    UnmatchedEndTag,
    TextBetweenElements,
    // Atom.
    UnmatchedBracket,
    UnclosedBracket,
    KeywordWithoutValue,
    BraceInSymbol,
    MapInBraces,
    MalformedDataPair,
    UndeclaredKey,
    ValueAmongChildren,
}

impl RepairKind {
    /// Returns whether the messages lack something that the model wrote.
    pub(crate) fn drops_content(self) -> bool {
        matches!(
            self,
            Self::ExtraArgument
                | Self::StandaloneValue
                | Self::TextBetweenElements
                | Self::KeywordWithoutValue
                | Self::MalformedDataPair
                | Self::ValueAmongChildren
        )
    }

    /// Returns a noun phrase for the input that was repaired.
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::ExtraArgument => "an argument too many, which was dropped",
            Self::StandaloneValue => "a value that stands alone, which was dropped",
            Self::SplitName => "a name split by a line break",
            Self::SplitPath => "a path split by a line break",
            Self::LineBreakAtStringBoundary => "a raw line break at the edge of a string",
            Self::UnclosedElement => "an element that is never closed",
            Self::UnmatchedEndTag => "an end tag that closes nothing",
            Self::TextBetweenElements => "text between elements, which was dropped",
            Self::UnmatchedBracket => "a bracket that closes nothing",
            Self::UnclosedBracket => "a bracket that is never closed",
            Self::KeywordWithoutValue => "a keyword with no value, which was dropped",
            Self::BraceInSymbol => {
                "a brace, which Atom reads as a word; write a map as (:key value)"
            }
            Self::MapInBraces => "a map in braces; write it as (:key value)",
            Self::MalformedDataPair => "data that is not a path and a value, which was dropped",
            Self::UndeclaredKey => {
                "a key that the catalog lacks, which was taken for the next free one"
            }
            Self::ValueAmongChildren => "a value among children, which was dropped",
        }
    }
}
