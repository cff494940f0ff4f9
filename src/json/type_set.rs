//! A set of JSON Schema types.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeSet(u8);

impl TypeSet {
    pub const NONE: TypeSet = TypeSet(0);
    pub const STRING: TypeSet = TypeSet(1);
    pub const NUMBER: TypeSet = TypeSet(2);
    pub const INTEGER: TypeSet = TypeSet(4);
    pub const BOOLEAN: TypeSet = TypeSet(8);
    pub const LIST: TypeSet = TypeSet(16);
    pub const OBJECT: TypeSet = TypeSet(32);
    pub const NULL: TypeSet = TypeSet(64);
    pub const ANY: TypeSet = TypeSet(127);

    /// Each type with its JSON Schema name and its name in a sentence.
    const NAMES: [(TypeSet, &str, &str); 7] = [
        (TypeSet::STRING, "string", "a string"),
        (TypeSet::NUMBER, "number", "a number"),
        (TypeSet::INTEGER, "integer", "an integer"),
        (TypeSet::BOOLEAN, "boolean", "a boolean"),
        (TypeSet::LIST, "array", "a list"),
        (TypeSet::OBJECT, "object", "an object"),
        (TypeSet::NULL, "null", "null"),
    ];

    pub fn from_keyword(name: &str) -> Option<TypeSet> {
        Self::NAMES.iter().find(|(_, keyword, _)| *keyword == name).map(|(types, ..)| *types)
    }

    pub const fn union(self, other: TypeSet) -> TypeSet {
        TypeSet(self.0 | other.0)
    }

    pub const fn difference(self, other: TypeSet) -> TypeSet {
        TypeSet(self.0 & !other.0)
    }

    pub const fn intersection(self, other: TypeSet) -> TypeSet {
        TypeSet(self.0 & other.0)
    }

    pub const fn intersects(self, other: TypeSet) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter_descriptions(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES
            .iter()
            .filter(move |(types, ..)| self.intersects(*types))
            .map(|(.., phrase)| *phrase)
    }
}
