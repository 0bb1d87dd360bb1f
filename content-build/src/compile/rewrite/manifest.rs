//! The migration manifest: every UUID that has ever been given, and to what.

use std::collections::BTreeMap;
use std::io::{self, Write};

use foldhash::HashMap;
use uuid::Uuid;

use crate::decode::uuid_v4;
use crate::diagnostics::{Code, Fault, Faults, Place, Span, quoted};
use crate::source::{Document, Extent, JsonType, JsonWriter, Node, Reader, Tree, json_text};

const FORMAT: &str = "ludus.identity-migration";
/// How deeply a manifest is tokenised at first: down to each list of objects.
pub(super) const DEPTH: usize = 4;

/// The UUIDs that one level and its objects have been given.
pub(super) struct Entry {
    pub document: Uuid,
    /// Each object's UUID, by the id that the object had when it was given.
    pub objects: BTreeMap<String, Uuid>,
}

#[derive(Default)]
pub(super) struct Manifest {
    /// Each level's entry, by the path of its file.
    pub documents: BTreeMap<String, Entry>,
    /// Every UUID in use, with where it is written, or `None` if it is new.
    pub places: HashMap<Uuid, Option<Place>>,
}

impl Entry {
    fn write(&self, path: &str, json: &mut JsonWriter<impl Write>) -> io::Result<()> {
        json.member("path", path)?;
        json.member("document", self.document.to_string())?;
        json.key("objects")?.array(&self.objects, |json, (id, uuid)| {
            json.object(|json| {
                json.member("legacy_id", id)?;
                json.member("object", uuid.to_string())
            })
        })
    }
}

impl Manifest {
    pub fn read(document: &Document, faults: &mut Faults) -> Self {
        let mut manifest = Self::default();
        manifest.read_root(document.root(), &mut Reader::new(&document.source, faults));
        manifest
    }

    fn read_root(&mut self, root: Node<'_>, reader: &mut Reader<'_>) -> Option<()> {
        reader.expect(root, JsonType::Object, "a manifest, as an object")?;
        if !root.get("format").is_some_and(|format| format.is_text(FORMAT)) {
            let start = root.get("format").map_or(root.span().first_byte(), Node::span);
            return reader.refuse(start, |place| {
                Fault::new(Code::UnsupportedVersion, place, "this file is not a migration manifest")
                    .help(format!("a manifest's `format` is `{FORMAT}`; to start one, name a file that does not exist"))
            });
        }
        reader.version(root, "manifest").then_some(())?;
        let [_, _, documents] = reader.top_fields(root, ["format", "version", "documents"], 3);
        let mut previous = None;
        let mut tree = Tree::default();
        let source = reader.source;
        for item in reader.items(documents?) {
            let [path, document, objects] = reader.fields(item, ["path", "document", "objects"], 3);
            let path = next_name(path, &mut previous, "path", reader);
            let document = self.uuid(document, reader);
            let mut entry =
                Entry { document: document.unwrap_or_default(), objects: BTreeMap::new() };
            let mut previous = None;
            for object in objects.map(|objects| reader.items(objects)).into_iter().flatten() {
                let object = tree.read(&source.text, object.span(), Extent::ALL);
                let [id, uuid] = reader.fields(object, ["legacy_id", "object"], 2);
                let id = next_name(id, &mut previous, "legacy_id", reader);
                entry.objects.extend(id.zip(self.uuid(uuid, reader)));
            }
            self.documents.extend(path.map(|path| (path, entry)));
        }
        Some(())
    }

    fn uuid(&mut self, node: Option<Node<'_>>, reader: &mut Reader<'_>) -> Option<Uuid> {
        let uuid = uuid_v4(reader, node?)?;
        let span = node?.span();
        let Some(first) = self.places.insert(uuid, Some(reader.source.place(span))).flatten()
        else {
            return Some(uuid);
        };
        reader.refuse(span, |place| {
            let message = format!("the manifest gives the UUID `{uuid}` twice");
            Fault::new(Code::DuplicateId, place, message)
                .help("restore the manifest from version control")
                .related(first, "it is also given here")
        })
    }

    /// Generates a UUID that is not yet in use.
    pub fn mint(&mut self) -> Uuid {
        let uuid = std::iter::repeat_with(Uuid::new_v4)
            .find(|uuid| !self.places.contains_key(uuid))
            .unwrap_or_default();
        self.places.insert(uuid, None);
        uuid
    }

    pub fn text(&self) -> String {
        json_text(|json| {
            json.object(|json| {
                json.member("format", FORMAT)?;
                json.member("version", 1)?;
                json.key("documents")?.array(&self.documents, |json, (path, entry)| {
                    json.object(|json| entry.write(path, json))
                })
            })
        })
    }
}

/// Reads the name of a list's next item, and checks that it sorts after the `previous` one.
fn next_name(
    node: Option<Node<'_>>,
    previous: &mut Option<(String, Span)>,
    key: &str,
    reader: &mut Reader<'_>,
) -> Option<String> {
    let name = reader.string(node?, "a string")?.into_owned();
    let span = node?.span();
    let source = reader.source;
    if let Some((before, at)) =
        previous.replace((name.clone(), span)).filter(|(before, _)| *before >= name)
    {
        reader.report(span, |place| {
            let shown = quoted(&name);
            let fault = if before == name {
                Fault::new(Code::DuplicateId, place, format!("the manifest lists {shown} twice"))
                    .help("keep the one whose UUID the level has")
            } else {
                let before = quoted(&before);
                let message = format!("the manifest is not sorted: {shown} comes after {before}");
                Fault::new(Code::UnsortedManifest, place, message)
                    .help(format!("sort the list by `{key}`, byte by byte"))
            };
            fault.related(source.place(at), "the one before is here")
        });
    }
    Some(name)
}
