//! The migration manifest: every UUID that has ever been given, and to what.

use std::collections::BTreeMap;

use foldhash::HashMap;
use precast_core::schema::value::Value;
use uuid::Uuid;

use crate::decode::uuid_v4;
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::json::{JsonWriter, text};
use crate::source::{Document, Extent, Node, Reader, Sort, Tree};
use crate::text::{Place, Span};

const FORMAT: &str = "ludus.identity-migration";
/// Down to each list of objects.
pub(super) const OUTLINE_LEVELS: usize = 4;

/// What one level's file has been given.
pub(super) struct Entry {
    pub document: Uuid,
    /// By the id that each had then.
    pub objects: BTreeMap<String, Uuid>,
}

#[derive(Default)]
pub(super) struct Manifest {
    /// By path.
    pub documents: BTreeMap<String, Entry>,
    /// Every UUID, and where it is written, unless it is new.
    pub places: HashMap<Uuid, Option<Place>>,
}

impl Manifest {
    pub fn read(document: &Document, faults: &mut Faults) -> Self {
        let mut manifest = Self::default();
        manifest.read_root(document.root(), &mut Reader::new(&document.source, faults));
        manifest
    }

    fn read_root(&mut self, root: Node<'_>, reader: &mut Reader<'_>) -> Option<()> {
        reader.expect(root, Sort::Object, "a manifest, as an object")?;
        if !root.get("format").is_some_and(|format| format.says(FORMAT)) {
            let start = root
                .get("format")
                .map_or(Span { end: root.span().start + 1, ..root.span() }, Node::span);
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
                let [id, uuid] = reader.fields(
                    tree.read(&source.text, object.span(), Extent::ALL),
                    ["legacy_id", "object"],
                    2,
                );
                entry.objects.extend(
                    next_name(id, &mut previous, "legacy_id", reader).zip(self.uuid(uuid, reader)),
                );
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
            Fault::new(
                Code::DuplicateId,
                place,
                format!("the manifest gives the UUID `{uuid}` twice"),
            )
            .help("restore the manifest from version control")
            .related(first, "it is also given here")
        })
    }

    /// A UUID that nothing has.
    pub fn mint(&mut self) -> Uuid {
        let uuid = std::iter::repeat_with(Uuid::new_v4)
            .find(|uuid| !self.places.contains_key(uuid))
            .unwrap_or_default();
        self.places.insert(uuid, None);
        uuid
    }

    pub fn text(&self) -> String {
        let uuid = |uuid: &Uuid| Value::Text(uuid.to_string());
        text(|json: &mut JsonWriter<_>| {
            json.open(b'{')?;
            json.members(&[("format", FORMAT.into()), ("version", 1.into())])?;
            json.key("documents")?.open(b'[')?;
            for (path, entry) in &self.documents {
                json.open(b'{')?;
                json.members(&[("path", path.into()), ("document", uuid(&entry.document))])?;
                json.key("objects")?.open(b'[')?;
                for (id, object) in &entry.objects {
                    json.value(&Value::object([
                        ("legacy_id", id.into()),
                        ("object", uuid(object)),
                    ]))?;
                }
                json.close()?;
                json.close()?;
            }
            json.close()?;
            json.close()
        })
    }
}

/// The next of a list's names, which must ascend.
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
            let fault = match before == name {
                true => Fault::new(
                    Code::DuplicateId,
                    place,
                    format!("the manifest lists {} twice", quoted(&name)),
                )
                .help("keep the one whose UUID the level has"),
                false => Fault::new(
                    Code::UnsortedManifest,
                    place,
                    format!(
                        "the manifest is not sorted: {} comes after {}",
                        quoted(&name),
                        quoted(&before)
                    ),
                )
                .help(format!("sort the list by `{key}`, byte by byte")),
            };
            fault.related(source.place(at), "the one before is here")
        });
    }
    Some(name)
}
