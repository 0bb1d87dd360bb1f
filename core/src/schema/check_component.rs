//! Checks the options that make a component a list, index its link, or let spawned entities inherit.

use super::{ComponentSchema, OnDespawn, Property, Type};

impl ComponentSchema {
    /// The key of each of those options that it cannot have, and why.
    pub(super) fn misuses(&self) -> Vec<(&'static str, String)> {
        let id = &self.record.name.id;
        let mut misuses = Vec::new();
        let is_one_list = matches!(
            &self.record.properties[..],
            [Property { ty: Type::List { capacity: None, .. }, optional: false, .. }]
        );
        if self.list && !is_one_list {
            let why = "so it has one property: a `list` that is not optional and has no `capacity`";
            misuses.push(("list", format!("`{id}` is a list, {why}")));
        }
        if self.list && (self.required || self.role.is_some()) {
            let why = "which any entity may have, so it has no role and is not `required`";
            misuses.push(("list", format!("`{id}` is a list, {why}")));
        }
        if self.follows && self.inherits.is_none() {
            misuses
                .push(("follows", format!("`{id}` follows a definition, so it needs `inherits`")));
        }
        let is_link = |name: &String| {
            self.record.property(name).is_some_and(|it| matches!(it.ty, Type::Entity { .. }))
        };
        match &self.indexed {
            Some(name) if !is_link(name) => {
                let why = "which is not one of its `entity` properties";
                misuses.push(("indexed", format!("`{id}` is indexed by `{name}`, {why}")));
            }
            None if self.on_despawn != OnDespawn::Keep => {
                let why = "needs `indexed`, to name the link that it is about";
                misuses.push(("on_despawn", format!("`on_despawn` of `{id}` {why}")));
            }
            _ => {}
        }
        misuses
    }
}
