//! The stable code of each diagnostic. `docs/diagnostics.md` explains them.

use precast_core::schema::finding::Problem;

macro_rules! codes {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        /// The sort of a fault.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The code as it is printed.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    MissingFile "missing-file" "A file that the content names does not exist.",
    UnreadableFile "unreadable-file" "A file exists, and cannot be read.",
    PathEscapes "path-escapes" "A path or symbolic link leads outside the content root.",
    Encoding "encoding" "A file is neither UTF-8 nor UTF-16 with a byte-order mark.",
    JsonSyntax "json-syntax" "A file is not JSON.",
    Limit "limit" "The content passes one of the compiler's limits.",
    UnsupportedVersion "unsupported-version" "A file has a version that this build does not read.",
    DuplicateKey "duplicate-key" "An object has one key twice.",
    UnknownField "unknown-field" "An object has a key that it should not.",
    MissingField "missing-field" "An object lacks a key that has no default.",
    WrongType "wrong-type" "A value is of the wrong sort.",
    OutOfRange "out-of-range" "A number, length or count does not fit its type, its range or a rule between fields.",
    UnknownChoice "unknown-choice" "A name is not one of an enum's choices or a union's variants.",
    PatternMismatch "pattern-mismatch" "A string does not match its pattern.",
    DuplicateItem "duplicate-item" "A list that must be unique has one item twice.",
    InvalidId "invalid-id" "An id, key or UUID is malformed.",
    DuplicateId "duplicate-id" "Two things have one id.",
    UnknownKind "unknown-kind" "An entity's kind is not in the schema.",
    UnknownReference "unknown-reference" "A reference names nothing.",
    IncompatibleReference "incompatible-reference" "A reference names something of the wrong sort.",
    InheritanceLoop "inheritance-loop" "A record is its own base, or that of one of its bases.",
    MissingAsset "missing-asset" "An asset is not in the manifest, or its file is missing.",
    InvalidSchema "invalid-schema" "The schema contradicts itself.",
    StaleSchema "stale-schema" "`schema.json` no longer matches the game's types.",
    GameRule "game-rule" "The content breaks one of the game's own rules.",
    UnsortedManifest "unsorted-manifest" "The migration manifest is not in order.",
    ManifestMismatch "manifest-mismatch" "The migration manifest and a World record disagree about a UUID.",
    Unformatted "unformatted" "`fmt --check` found a file that is not in canonical form.",
    DamagedPack "damaged-pack" "A pack is not as the compiler wrote it.",
    OtherSchema "other-schema" "A pack or a World record was made for another schema.",
    IncompatibleLayer "incompatible-layer" "A layer does not fit the packs beneath it.",
    LayerConflict "layer-conflict" "Two layers write one field or asset.",
    EditorFile "editor-file" "An LDtk or Tiled file is not as its editor writes it.",
    Spreadsheet "spreadsheet" "A spreadsheet cannot be read, lacks the sheet, or has a formula with no value.",
    UnsupportedFormat "unsupported-format" "A file is in a format that is not read, such as YAML.",
    DamagedSave "damaged-save" "A save is not as it was written.",
    IncompatibleSave "incompatible-save" "Something in a save has no place in today's game or content.",
    DamagedReplay "damaged-replay" "A replay is not as it was written.",
    OtherContent "other-content" "A replay was recorded with other content.",
    Desync "desync" "Two runs with the same input reached different states.",
    RunFailed "run-failed" "A level could not be loaded, or a system faulted.",
}

impl From<Problem> for Code {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::UnknownField => Self::UnknownField,
            Problem::MissingField => Self::MissingField,
            Problem::WrongType => Self::WrongType,
            Problem::OutOfRange => Self::OutOfRange,
            Problem::InvalidId => Self::InvalidId,
            Problem::DuplicateId => Self::DuplicateId,
            Problem::UnknownReference => Self::UnknownReference,
            Problem::UnsupportedVersion => Self::UnsupportedVersion,
            Problem::InvalidSchema => Self::InvalidSchema,
            Problem::GameRule => Self::GameRule,
        }
    }
}
