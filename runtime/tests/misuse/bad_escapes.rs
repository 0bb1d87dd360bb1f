//! Unsafe code trusts the schema that a derive gives, so an option must not return another.

use precast::Record;

#[derive(Clone, Copy, Record)]
#[precast(rule = if true { return Default::default() } else { |_, _| {} })]
#[repr(C)]
struct Forged {
    is_set: bool,
}

fn main() {}
