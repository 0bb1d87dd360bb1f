//! A level's seed, mode, preloads and grids.

use precast_core::model::Integer;
use precast_core::pack::blobs::{LevelBlob, NONE};

use super::grids;
use crate::decode::{Decoder, integer};
use crate::diagnostics::{Code, Fault, nearest_help, quoted};
use crate::source::Node;

pub(super) fn read(
    [seed, mode, preload, grids]: [Option<Node<'_>>; 4],
    decoder: &mut Decoder<'_, '_>,
    level: &mut LevelBlob,
) {
    let any_seed = Integer { signed: false, min: 0, max: u64::MAX.into() };
    level.seed = seed
        .and_then(|seed| integer(&mut decoder.reader, &any_seed, size_of::<u64>(), seed))
        .unwrap_or(0) as u64;
    level.mode = mode.and_then(|mode| read_mode(mode, decoder)).unwrap_or(NONE);
    level.preload = preload.map(|list| read_preload(list, decoder)).unwrap_or_default();
    level.grids = grids::read(grids, decoder.scope, &mut decoder.reader);
}

fn read_mode(node: Node<'_>, decoder: &mut Decoder<'_, '_>) -> Option<u32> {
    let name = decoder.reader.string(node, "a mode, as a string")?;
    let modes = &decoder.scope.model.schema().modes;
    modes.iter().position(|mode| *mode == name).map(|mode| mode as u32).or_else(|| {
        decoder.reader.refuse(node.span(), |place| {
            let help = if modes.is_empty() {
                "this game has no modes".into()
            } else {
                nearest_help(&name, modes.iter().map(String::as_str))
            };
            Fault::new(Code::UnknownReference, place, format!("unknown mode {}", quoted(&name)))
                .help(help)
        })
    })
}

fn read_preload(list: Node<'_>, decoder: &mut Decoder<'_, '_>) -> Vec<u32> {
    let items = decoder.reader.items(list);
    let assets = Vec::from_iter(items.filter_map(|it| Some((decoder.asset(None, it)?, it.span()))));
    decoder.reader.unique(assets.iter().copied());
    let mut assets: Vec<_> = assets.into_iter().map(|(asset, _)| asset).collect();
    assets.sort_unstable();
    assets
}
