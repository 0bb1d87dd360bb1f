//! Packs, and the definitions and assets in them.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use precast::{Catalog, Game, LoadError, Pack, Revision};
use precast_core::catalog::RawTable;
use precast_core::schema::plain::Span;

use crate::ffi::arguments::{c_slice, c_str, guard_out, index_below};
use crate::ffi::handles::Registry;
use crate::ffi::status::{Failed, PRECAST_NOT_FOUND, PRECAST_STALE, PrecastStatus, fail, guard};
use crate::ffi::types::{PrecastBytes, PrecastContent, PrecastGame, PrecastSpan, PrecastTick};
use crate::host::declared::GAMES;
use crate::systems::with_scope;

pub static CONTENT: Registry<Revision> = Registry::new("content");

fn add(revision: Revision) -> Result<PrecastContent, Failed> {
    revision.keep_default_items()?;
    Ok(PrecastContent { id: CONTENT.add(revision) })
}

fn for_game(game: PrecastGame, pack: Pack) -> Result<PrecastContent, Failed> {
    let model = GAMES.with(game.id, |declared| Ok(declared.layouts.model.clone()))?;
    add(Revision::new(&Game::untyped(model), pack)?)
}

/// # Safety
/// As for `c_str`, and nothing writes to the file while it is open.
unsafe fn map(path: *const c_char) -> Result<Pack, Failed> {
    // SAFETY: the caller's promise.
    Ok(unsafe { Pack::map(c_str(path, "path")?) }.map_err(LoadError::from)?)
}

fn table_of(catalog: &Catalog, table: u32) -> Result<RawTable<'_>, Failed> {
    Ok(catalog.raw_table(index_below(table, catalog.model().tables().len(), "table")?))
}

/// The keys of a map lie in the pool after its values.
fn keys_of(map: PrecastSpan) -> Span {
    let values = Span::from(map);
    Span { source: values.source.wrapping_add(1), ..values }
}

fn found(number: Option<usize>, noun: &str, key: &str) -> Result<u32, Failed> {
    number
        .map(|number| number as u32)
        .ok_or_else(|| fail(PRECAST_NOT_FOUND, format_args!("there is no {noun} `{key}`")))
}

fn read(catalog: &Catalog, span: Span) -> Result<PrecastBytes, Failed> {
    let bytes = Some(catalog.items(span)).filter(|bytes| bytes.is_empty() == (span.len == 0));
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
        add(CONTENT.get(content.id)?.mount([layer])?)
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
        let content = CONTENT.get(content.id)?;
        let rows = table_of(&content, table)?;
        found(rows.find_printed(key), &rows.model.record.name.id, key)
    })
}

/// A table, as an array that a definition's number indexes. A record that a layer has removed keeps its place.
#[unsafe(no_mangle)]
pub extern "C" fn precast_content_definitions(
    content: PrecastContent,
    table: u32,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || Ok(table_of(&**CONTENT.get(content.id)?, table)?.bytes().into()))
}

/// The bytes of text, the items of a list, the values of a map, or a boxed record.
#[unsafe(no_mangle)]
pub extern "C" fn precast_content_items(
    content: PrecastContent,
    span: PrecastSpan,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || read(&**CONTENT.get(content.id)?, span.into()))
}

/// The keys of a map, in order, as an array of spans.
#[unsafe(no_mangle)]
pub extern "C" fn precast_content_keys(
    content: PrecastContent,
    map: PrecastSpan,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || read(&**CONTENT.get(content.id)?, keys_of(map)))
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
        found(CONTENT.get(content.id)?.find_level(id).map(|level| level.index()), "level", id)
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
        found(CONTENT.get(content.id)?.find_asset(key).map(|asset| asset.index()), "asset", key)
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
        let revision = CONTENT.get(content.id)?;
        let asset = revision
            .assets()
            .nth(asset as usize)
            .ok_or_else(|| fail(PRECAST_NOT_FOUND, format_args!("there is no asset {asset}")))?;
        let absent =
            || fail(PRECAST_NOT_FOUND, format_args!("the pack has no file for `{}`", asset.key()));
        Ok(asset.bytes().map_err(LoadError::from)?.ok_or_else(absent)?.into())
    })
}

/// As `precast_content_definitions`, for the content of the world that a system is running in.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_definitions(
    tick: PrecastTick,
    table: u32,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| Ok(table_of(scope.view().level.catalog(), table)?.bytes().into()))
    })
}

/// As `precast_content_items`, for that content. It has too what a loaded save has kept of older content.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_items(
    tick: PrecastTick,
    span: PrecastSpan,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || with_scope(tick, |scope| read(scope.view().level.catalog(), span.into())))
}

/// As `precast_content_keys`, for that content.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_keys(
    tick: PrecastTick,
    map: PrecastSpan,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || with_scope(tick, |scope| read(scope.view().level.catalog(), keys_of(map))))
}
