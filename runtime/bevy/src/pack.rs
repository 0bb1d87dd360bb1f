//! Packs as Bevy assets.

use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetLoadError, AssetLoader, LoadContext};
use bevy_reflect::TypePath;
use precast::{Game, LoadError, Pack, Revision};

/// A pack that has been checked against the game. When the plugin's own changes, the world is reloaded from it.
#[derive(Asset, TypePath, Clone)]
pub struct PrecastPack(pub Revision);

#[derive(TypePath)]
pub(crate) struct PackLoader(pub Game);

impl AssetLoader for PackLoader {
    type Asset = PrecastPack;
    type Settings = ();
    type Error = LoadError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<PrecastPack, LoadError> {
        let mut bytes = Vec::new();
        if let Err(cause) = reader.read_to_end(&mut bytes).await {
            return Err(LoadError::Io { path: context.path().path().into(), cause });
        }
        let revision = Revision::new(&self.0, Pack::from_bytes(bytes)?)?;
        // A pack with a damaged level has the hash of the whole one, which would then be passed over as unchanged.
        revision.verify_all()?;
        Ok(PrecastPack(revision))
    }

    fn extensions(&self) -> &[&str] {
        &["pack"]
    }
}

/// Why a pack did not load, without the loader's name and the backtrace that Bevy adds.
pub(crate) fn cause_of(error: &AssetLoadError) -> String {
    if let AssetLoadError::AssetLoaderError(error) = error
        && let Some(cause) = error.error().downcast_ref::<LoadError>()
    {
        return cause.to_string();
    }
    error.to_string()
}
