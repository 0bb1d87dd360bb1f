//! Packs, and the definitions and assets in them.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use precast::{LoadError, Pack, Revision};
use precast_core::catalog::{DefaultItems, RawTable};
use precast_core::schema::plain::Span;

use super::game::GAMES;
use crate::ffi::arguments::{c_slice, c_str, guard_out, index_below};
use crate::ffi::handles::Registry;
use crate::ffi::status::{Failed, PRECAST_NOT_FOUND, PRECAST_STALE, PrecastStatus, fail, guard};
use crate::ffi::types::{PrecastBytes, PrecastContent, PrecastGame, PrecastSpan};

pub static CONTENT: Registry<Content> = Registry::new("content");

pub struct Content {
    pub revision: Revision,
    defaults: DefaultItems,
}

fn add(revision: Revision) -> Result<PrecastContent, Failed> {
    let defaults = DefaultItems::of(&revision).map_err(LoadError::from)?;
    Ok(PrecastContent { id: CONTENT.add(Content { revision, defaults }) })
}

fn for_game(game: PrecastGame, pack: Pack) -> Result<PrecastContent, Failed> {
    let game = GAMES.with(game.id, |declared| Ok(declared.game.clone()))?;
    add(Revision::new(&game, pack)?)
}

/// # Safety
/// As for `c_str`, and nothing writes to the file while it is open.
unsafe fn map(path: *const c_char) -> Result<Pack, Failed> {
    // SAFETY: the caller's promise.
    Ok(unsafe { Pack::map(c_str(path, "path")?) }.map_err(LoadError::from)?)
}

fn in_table<R>(
    content: PrecastContent,
    table: u32,
    read: impl FnOnce(RawTable<'_>) -> Result<R, Failed>,
) -> Result<R, Failed> {
    let revision = &CONTENT.get(content.id)?.revision;
    read(revision.raw_table(index_below(table, revision.model().tables().len(), "table")?))
}

fn found(number: Option<usize>, noun: &str, key: &str) -> Result<u32, Failed> {
    number
        .map(|number| number as u32)
        .ok_or_else(|| fail(PRECAST_NOT_FOUND, format_args!("there is no {noun} `{key}`")))
}

fn read(content: PrecastContent, span: Span) -> Result<PrecastBytes, Failed> {
    let Content { revision, defaults } = &*CONTENT.get(content.id)?;
    let bytes = defaults.get(span).unwrap_or_else(|| revision.items(span));
    let bytes = Some(bytes).filter(|bytes| bytes.is_empty() == (span.len == 0));
    bytes.map(Into::into).ok_or_else(|| fail(PRECAST_STALE, "this span is not from this content"))
}

/// Maps a pack. Nothing may write to the file while it is open; replacing it by rename, as the compiler does, is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_content_open(
    game: PrecastGame,
    path: *const c_char,
    out: Option<&mut MaybeUninit<PrecastContent>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        for_game(game, unsafe { map(path) }?)
    })
}

/// Opens a copy of a pack's bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_content_from_bytes(
    game: PrecastGame,
    bytes: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<PrecastContent>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let bytes = unsafe { c_slice(bytes.cast::<u8>(), size, "bytes") }?;
        for_game(game, Pack::from_bytes(bytes.to_vec()).map_err(LoadError::from)?)
    })
}

/// Maps a layer, and gives new content, which is `content` with the layer on top.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_content_mount(
    content: PrecastContent,
    path: *const c_char,
    out: Option<&mut MaybeUninit<PrecastContent>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let layer = unsafe { map(path) }?;
        add(CONTENT.get(content.id)?.revision.mount([layer])?)
    })
}

/// Makes the handle stale. An engine whose world is from this content keeps the content until that world is replaced.
#[unsafe(no_mangle)]
pub extern "C" fn precast_content_close(content: PrecastContent) -> PrecastStatus {
    guard(|| CONTENT.remove(content.id))
}

/// The number of the definition with this key. An integer key is written in decimal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_content_find_definition(
    content: PrecastContent,
    table: u32,
    key: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let key = unsafe { c_str(key, "key") }?;
        in_table(content, table, |rows| {
            found(rows.find_printed(key), &rows.model.record.name.id, key)
        })
    })
}

/// A table, as an array that a definition's number indexes. A record that a layer has removed keeps its place.
#[unsafe(no_mangle)]
pub extern "C" fn precast_content_definitions(
    content: PrecastContent,
    table: u32,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || in_table(content, table, |rows| Ok(rows.bytes().into())))
}

/// The bytes of text, the items of a list, the values of a map, or a boxed record.
#[unsafe(no_mangle)]
pub extern "C" fn precast_content_items(
    content: PrecastContent,
    span: PrecastSpan,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || {
        read(content, Span { source: span.opaque[0], start: span.opaque[1], len: span.count })
    })
}

/// The keys of a map, in order, as an array of spans.
#[unsafe(no_mangle)]
pub extern "C" fn precast_content_keys(
    content: PrecastContent,
    map: PrecastSpan,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || {
        read(
            content,
            Span { source: map.opaque[0].wrapping_add(1), start: map.opaque[1], len: map.count },
        )
    })
}

/// The number of the level with this id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_content_find_level(
    content: PrecastContent,
    id: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let id = unsafe { c_str(id, "id") }?;
        found(
            CONTENT.get(content.id)?.revision.find_level(id).map(|level| level.index()),
            "level",
            id,
        )
    })
}

/// The number of the asset with this key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_content_find_asset(
    content: PrecastContent,
    key: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let key = unsafe { c_str(key, "key") }?;
        found(
            CONTENT.get(content.id)?.revision.find_asset(key).map(|asset| asset.index()),
            "asset",
            key,
        )
    })
}

/// An asset's file. The first call checks its checksum.
#[unsafe(no_mangle)]
pub extern "C" fn precast_content_asset(
    content: PrecastContent,
    asset: u32,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || {
        let revision = &CONTENT.get(content.id)?.revision;
        let asset = revision
            .assets()
            .nth(asset as usize)
            .ok_or_else(|| fail(PRECAST_NOT_FOUND, format_args!("there is no asset {asset}")))?;
        let absent =
            || fail(PRECAST_NOT_FOUND, format_args!("the pack has no file for `{}`", asset.key()));
        Ok(asset.bytes().map_err(LoadError::from)?.ok_or_else(absent)?.into())
    })
}
