//! An editable copy of an object, which keeps the order of its members.

use crate::json::{ArenaVec, Member, Value, keys_equal};
use bumpalo::Bump;

pub(super) struct ObjectBuilder<'a> {
    arena: &'a Bump,
    pub members: ArenaVec<'a, Member<'a>>,
}

impl<'a> ObjectBuilder<'a> {
    pub fn new(arena: &'a Bump, members: &[Member<'a>]) -> Self {
        let mut copy = ArenaVec::with_capacity_in(members.len() + 2, arena);
        copy.extend_from_slice_copy(members);
        ObjectBuilder { arena, members: copy }
    }

    #[inline(always)]
    fn find_index(&self, key: &str) -> Option<usize> {
        self.members.iter().position(|member| keys_equal(member.key, key))
    }

    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        Some(self.members[self.find_index(key)?].value)
    }

    pub fn get_str(&self, key: &str) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    /// Appends a member. If `key` is present, [`finish`](Self::finish) keeps this value.
    pub fn push(&mut self, key: &'a str, value: Value<'a>) {
        self.members.push(Member { key, value });
    }

    /// Replaces the value of `key`, or appends it.
    pub fn set(&mut self, key: &'a str, value: Value<'a>) {
        match self.find_index(key) {
            Some(index) => self.members[index].value = value,
            None => self.push(key, value),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Value<'a>> {
        Some(self.members.remove(self.find_index(key)?).value)
    }

    pub fn finish(self) -> Value<'a> {
        Value::from_members(self.arena, self.members.into_bump_slice_mut())
    }
}
