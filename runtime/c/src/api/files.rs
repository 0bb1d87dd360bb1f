//! Saves and replays, as files and as bytes.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::sync::OnceLock;

use precast::Save;

use crate::ffi::arguments::{c_slice, c_str, guard_out};
use crate::ffi::handles::Registry;
use crate::ffi::status::{Failed, PRECAST_IO, PrecastStatus, fail, guard};
use crate::ffi::types::{PrecastBytes, PrecastFile};

pub static FILES: Registry<File> = Registry::new("save or replay");

/// It is decoded when an engine loads it, so that one handle serves both sorts.
#[derive(Default)]
pub struct File {
    /// A fresh save is encoded when first asked for, which can then be on another thread.
    save: Option<Save>,
    bytes: OnceLock<Vec<u8>>,
}

impl File {
    pub fn of_save(save: Save) -> PrecastFile {
        PrecastFile { id: FILES.add(Self { save: Some(save), ..Self::default() }) }
    }

    pub fn of_bytes(bytes: Vec<u8>) -> PrecastFile {
        PrecastFile { id: FILES.add(Self { save: None, bytes: bytes.into() }) }
    }

    pub fn bytes(&self) -> Result<&[u8], Failed> {
        let save = self.save.as_ref().filter(|_| self.bytes.get().is_none());
        let encoded = save.map(Save::to_bytes).transpose()?;
        Ok(self.bytes.get_or_init(|| encoded.unwrap_or_default()))
    }

    pub fn save(&self) -> Result<Save, Failed> {
        self.save.clone().map_or_else(|| Ok(Save::from_bytes(self.bytes()?)?), Ok)
    }
}

/// Reads a save or a replay. It is checked when an engine loads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_file_read(
    path: *const c_char,
    out: Option<&mut MaybeUninit<PrecastFile>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let path = unsafe { c_str(path, "path") }?;
        let refuse = |why| fail(PRECAST_IO, format_args!("cannot read {path}: {why}"));
        precast_file::read(Path::new(path)).map(File::of_bytes).map_err(refuse)
    })
}

/// Copies the bytes of one, for a host that has storage of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_file_from_bytes(
    bytes: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<PrecastFile>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let bytes = unsafe { c_slice(bytes.cast::<u8>(), size, "bytes") }?;
        Ok(File::of_bytes(bytes.to_vec()))
    })
}

/// Replaces a file. If this fails or is interrupted, the old one is whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_file_write(
    file: PrecastFile,
    path: *const c_char,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let path = unsafe { c_str(path, "path") }?;
        let refuse = |why| fail(PRECAST_IO, format_args!("cannot write {path}: {why}"));
        precast_file::replace(Path::new(path), FILES.get(file.id)?.bytes()?).map_err(refuse)
    })
}

/// Its bytes, which last until it is closed.
#[unsafe(no_mangle)]
pub extern "C" fn precast_file_bytes(
    file: PrecastFile,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || Ok(FILES.get(file.id)?.bytes()?.into()))
}

/// Frees it. An engine that is loading it or playing it back is not affected.
#[unsafe(no_mangle)]
pub extern "C" fn precast_file_close(file: PrecastFile) -> PrecastStatus {
    guard(|| FILES.remove(file.id))
}
