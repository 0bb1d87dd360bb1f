//! Finds the Tiled project that a map belongs to, and reads its classes and enums.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::properties;
use crate::diagnostics::{Code, Faults, Place, quoted};
use crate::import::editors::context::{BuildContext, FileContext, SharedFile};
use crate::import::editors::element::Element;
use crate::import::editors::files;
use crate::import::editors::scene::{Enum, Field};
use crate::import::file::{File, NamedFile};
use crate::source::JsonType;
use crate::source::conventions::split_name;

/// A `.tiled-project`, or a file of types that Tiled exported.
#[derive(Default)]
pub(super) struct Project {
    /// The name of its file.
    pub name: String,
    /// The project's folders that are in the content root, each with its last `/`.
    folders: Vec<String>,
    /// The classes and enums, by name. Several may share a name if their uses differ.
    pub types: BTreeMap<String, Vec<Type>>,
}

pub(super) struct Type {
    pub place: Place,
    /// What the type may be used as, such as `object` and `property`. Tiled 1.8 did not say, and
    /// any use is then allowed.
    pub uses: Option<Vec<String>>,
    pub body: Body,
}

pub(super) enum Body {
    Class(Vec<Field>),
    Enum(Arc<Enum>),
}

/// The projects in a content root. Each is read when a map first needs it.
pub(crate) struct Projects {
    /// The project that `precast.json` names for every map, and where it does.
    named: Option<NamedFile>,
    found: OnceLock<Vec<String>>,
    /// The projects that have been read, by name.
    read: Mutex<BTreeMap<String, SharedFile<Project>>>,
}

/// Whether this is Tiled's usual name for the file that held classes before projects did.
pub(crate) fn is_object_types(file: &str) -> bool {
    ["objecttypes.xml", "objecttypes.json"].iter().any(|usual| usual.eq_ignore_ascii_case(file))
}

fn is_project(file: &str) -> bool {
    // A hidden name with a stem is a backup, or the metadata that macOS leaves on other drives.
    file.rsplit_once('.').is_some_and(|(stem, extension)| {
        extension.eq_ignore_ascii_case("tiled-project") && !stem.starts_with('.')
    })
}

impl Projects {
    pub fn new(named: Option<NamedFile>) -> Self {
        Self { named, found: OnceLock::new(), read: Mutex::default() }
    }

    pub fn report(self, faults: &mut Faults) {
        let read = self.read.into_inner().unwrap_or_else(PoisonError::into_inner);
        read.into_values().for_each(|file| faults.merge(file.faults));
    }

    /// The projects that a map may belong to. `None` if one has errors, which `report` gives.
    pub(super) fn of_map(&self, map: &str, context: &FileContext<'_>) -> Option<Vec<Arc<Project>>> {
        if let Some(named) = &self.named {
            return Some(vec![self.open(named, context)?]);
        }
        let found = self.found(context.build);
        context.trace(|traced| traced.projects = Some(found.into()));
        // Those in the nearest folder from the map's upwards, or else all.
        let nearest = best(found.iter().collect(), |name| {
            let folder = split_name(name).0;
            map.starts_with(folder).then_some(folder.len())
        });
        let open = |name: &&String| self.open(&NamedFile::alone(name), context);
        let projects = nearest.iter().map(open).collect::<Option<Vec<_>>>()?;
        Some(best(projects, |project| project.folders.iter().any(|folder| map.starts_with(folder))))
    }

    /// The names of the projects in the content root, or else those of its files of object types.
    pub fn found(&self, build: &BuildContext<'_>) -> &[String] {
        self.found.get_or_init(|| {
            let all = build.root.discover(|file| is_project(file) || is_object_types(file));
            best(all, |name| is_project(split_name(name).1))
        })
    }

    fn open(&self, named: &NamedFile, context: &FileContext<'_>) -> Option<Arc<Project>> {
        let build = context.build;
        let lock = || self.read.lock().unwrap_or_else(PoisonError::into_inner);
        // Parsing can run another map's job on this thread, so the lock is not held across it.
        if !lock().contains_key(&named.name) {
            let file = SharedFile::read(build, |faults| {
                files::read(build, File::read(build.root, named, 0, faults).ok()?, faults, read)
            });
            lock().entry(named.name.clone()).or_insert(file);
        }
        lock().get(&named.name).inspect(|file| context.depend_on(file))?.contents.clone()
    }
}

/// The items with the highest score.
fn best<T, S: Ord>(mut items: Vec<T>, score: impl Fn(&T) -> S) -> Vec<T> {
    let highest = items.iter().map(&score).max();
    items.retain(|item| Some(score(item)) == highest);
    items
}

fn read(top: Element<'_>) -> Option<Project> {
    let mut project = Project { name: top.source.name.clone(), ..Project::default() };
    if !top.is(JsonType::Object) {
        project.add_list(top)?;
        return Some(project);
    }
    if ["propertyTypes", "folders", "objectTypesFile"].iter().all(|key| top.member(key).is_none())
        && !is_project(split_name(&top.source.name).1)
    {
        return top.refuse(Code::EditorFile, "this file is not a Tiled project", "");
    }
    let inside = |path: Element<'_>| {
        let root = top.context.build.root;
        root.name(&path.path_from_root()?, &path.place(), &mut Faults::new(root.gauge))
    };
    let folders = top.get("folders").into_iter().flat_map(Element::items).filter_map(inside);
    project.folders = folders.map(|name| if name.is_empty() { name } else { name + "/" }).collect();

    // Object types come first, since Tiled lets one replace the class of its name.
    if let Some(path) =
        top.get("objectTypesFile").filter(|_| !top.text_at("objectTypesFile").is_empty())
    {
        match inside(path).filter(|name| top.context.build.root.expects(name)) {
            Some(name) => path.open(&name, |types| project.add_list(types))?,
            None => {
                let message = format!("{} is not in the content root", quoted(&path.text()?));
                let help = "objects get none of its defaults until it is";
                path.warn(Code::MissingFile, message, help);
            }
        }
    }
    for found in top.children("propertyTypes", &[]) {
        project.add_property_type(found);
    }
    Some(project)
}

impl Project {
    /// Adds a file of object types, or of property types.
    fn add_list(&mut self, top: Element<'_>) -> Option<()> {
        if top.tag().is_some_and(|tag| tag != "objecttypes") {
            let message = "this file does not hold Tiled's object types";
            return top.refuse(Code::EditorFile, message, "");
        }
        for found in top.items().filter_map(Element::object) {
            if found.get("type").is_some() {
                self.add_property_type(found);
                continue;
            }
            let members = found.children("properties", &["property"]);
            let class = Body::Class(members.into_iter().filter_map(properties::field).collect());
            self.add(found, Some(vec!["object".into(), "tile".into()]), class);
        }
        Some(())
    }

    fn add_property_type(&mut self, found: Element<'_>) {
        let words =
            |key| Some(found.get(key)?.items().filter_map(Element::text).map(Into::into).collect());
        match &*found.text_at("type") {
            "class" => {
                let members = found.children("members", &[]).into_iter();
                let uses = words("useAs");
                self.add(found, uses, Body::Class(members.filter_map(properties::field).collect()));
            }
            "enum" | "" => {
                let names = words("values").unwrap_or_default();
                let are_flags = found.flag_or("valuesAsFlags", false);
                let body = Body::Enum(Arc::new(Enum { names, are_flags }));
                self.add(found, Some(vec!["property".into()]), body);
            }
            _ => {}
        }
    }

    fn add(&mut self, found: Element<'_>, uses: Option<Vec<String>>, body: Body) {
        let place = found.get("name").unwrap_or(found).place();
        self.types.entry(found.text_at("name")).or_default().push(Type { place, uses, body });
    }
}
