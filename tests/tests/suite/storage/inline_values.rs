//! The optional values, lists and text that a component holds inline.

use precast::{Maybe, SmallList, SmallText};

#[test]
fn an_optional_value_is_changed_in_place_only_if_it_is_there() {
    let mut values = [Maybe::some(1u32), Maybe::NONE];
    values.iter_mut().filter_map(Maybe::get_mut).for_each(|value| *value += 1);
    assert_eq!(values.map(Maybe::get), [Some(2), None]);
}

#[test]
fn a_small_list_shrinks_as_a_vec_does() {
    let mut list = SmallList::<u8, 6>::default();
    list.extend_from_slice(&[1, 2, 3, 4, 5, 6]).unwrap();
    list.retain(|&item| item != 2);
    assert_eq!((list.pop(), &*list), (Some(6), &[1, 3, 4, 5][..]));
    list.truncate(9);
    assert_eq!(*list, [1, 3, 4, 5]);
    list.truncate(1);
    assert_eq!([list.pop(), list.pop()], [Some(1), None]);
}

#[test]
fn small_text_is_never_cut_inside_a_character_or_without_a_mark() {
    let mut text = SmallText::<6>::shortened("abc");
    assert!(text.push_str("de").is_ok() && text.push_str("é").is_err());
    assert_eq!(&*text, "abcde");
    assert_eq!(&*SmallText::<6>::shortened("abécdef"), "ab…");
}
