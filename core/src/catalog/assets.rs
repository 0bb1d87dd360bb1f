//! Assets: files in the pack, and keys that the host supplies.

use twox_hash::{XxHash3_64, XxHash3_128};

use super::{Catalog, search};
use crate::memory::budget::Budget;
use crate::pack::blobs::{ArchivedAssetEntry, NONE};
use crate::pack::{Archive, PackError};
use crate::schema::plain::Asset;

/// What the catalog knows of an asset.
#[derive(Clone, Copy)]
pub struct AssetInfo<'a> {
    catalog: &'a Catalog,
    id: Asset,
    entry: &'a ArchivedAssetEntry,
}

impl<'a> AssetInfo<'a> {
    /// The value that components hold for it.
    pub fn asset(self) -> Asset {
        self.id
    }

    /// Its key in the manifest.
    pub fn key(self) -> &'a str {
        &self.entry.key
    }

    /// Its kind, such as `image`, or `""`.
    pub fn kind(self) -> &'a str {
        &self.entry.kind
    }

    /// Whether a level can do without it.
    pub fn is_optional(self) -> bool {
        self.entry.optional
    }

    /// The asset to use in its place.
    pub fn placeholder(self) -> Option<Asset> {
        Some(self.entry.placeholder.to_native()).filter(|&asset| asset != NONE).map(Asset)
    }

    /// How many of its pixels make one world unit.
    pub fn pixels_per_unit(self) -> Option<f32> {
        Some(self.entry.pixels_per_unit.to_native()).filter(|&pixels| pixels > 0.0)
    }

    /// The file's bytes, in place, or `None` if the pack has no file for it. The first call
    /// verifies their checksum.
    pub fn bytes(self) -> Result<Option<&'a [u8]>, PackError> {
        let bytes = self.blob().map(|blob| self.pack().raw(blob)).transpose();
        bytes.map_err(|cause| self.damaged(cause))
    }

    /// Whether the pack has a file for it.
    pub fn has_file(self) -> bool {
        self.blob().is_some()
    }

    #[doc(hidden)]
    pub async fn verify(self, budget: &mut Budget<'_>) -> Result<(), PackError> {
        let Some(blob) = self.blob() else { return Ok(()) };
        self.pack().sum(blob, budget).await.map_err(|cause| self.damaged(cause))
    }

    /// A key that is equal for two assets which a host would load alike, in any revisions.
    #[doc(hidden)]
    pub fn fingerprint(self) -> u128 {
        let digest = self.blob().and_then(|blob| self.pack().digest(blob));
        let (len, checksum) = digest.unwrap_or((u64::MAX, 0));
        let text = |text: &str| XxHash3_64::oneshot(text.as_bytes());
        let pixels = self.entry.pixels_per_unit.to_native().to_bits().into();
        let words = [text(self.key()), text(self.kind()), pixels, len, checksum];
        XxHash3_128::oneshot(bytemuck::cast_slice(&words))
    }

    fn pack(self) -> &'a Archive {
        let Some(overlay) = self.catalog.overlay() else { return &self.catalog.archive };
        overlay.pack(overlay.assets.by_number[self.id.index()].pack)
    }

    fn blob(self) -> Option<u32> {
        Some(self.entry.blob.to_native()).filter(|&blob| blob != NONE)
    }

    fn damaged(self, cause: &str) -> PackError {
        PackError::damaged(format_args!("asset `{}`", self.key()), cause)
    }
}

impl Catalog {
    /// Every asset: the base pack's in key order, then each layer's.
    pub fn assets(&self) -> impl ExactSizeIterator<Item = AssetInfo<'_>> {
        (0..self.archive.index().assets.len()).map(|index| self.asset(Asset(index as u32)))
    }

    /// The asset with this key.
    pub fn find_asset(&self, key: &str) -> Option<Asset> {
        let assets = &self.archive.index().assets;
        let order = self.overlay.as_ref().map(|overlay| &*overlay.assets.order);
        search(assets.len(), order, |asset| assets[asset].key.as_str().cmp(key))
            .map(|asset| Asset(asset as u32))
    }

    /// What is known of an asset.
    ///
    /// # Panics
    /// If `id` came from another revision, and this one has fewer assets.
    pub fn asset(&self, id: Asset) -> AssetInfo<'_> {
        AssetInfo { catalog: self, id, entry: &self.archive.index().assets[id.index()] }
    }
}
