//! Writes a level of any size with every entity authored, to measure compiling and loading.

use std::io::{self, Write};

use precast::Rng;

const BREEDS: [&str; 4] = ["dart", "drifter", "midge", "moth"];
const HALF_SIZE: f32 = 500.0;

/// Writes a level of exactly `entities` entities: up to four attractors, and the rest particles.
/// `id` must be a valid level id.
pub fn write_level(id: &str, entities: usize, seed: u64, mut out: impl Write) -> io::Result<()> {
    let mut rng = Rng::new(seed);
    let attractors = entities.min(BREEDS.len());
    let bounds =
        format!(r#"{{ "min": [-{HALF_SIZE}, -{HALF_SIZE}], "max": [{HALF_SIZE}, {HALF_SIZE}] }}"#);
    let camera = format!(r#"{{ "center": [0, 0], "vertical_extent": {} }}"#, 2.0 * HALF_SIZE);
    write!(out, "{{\n  \"version\": 1,\n  \"id\": \"{id}\",\n  \"seed\": {seed},\n")?;
    write!(
        out,
        "  \"settings\": {{ \"bounds\": {bounds}, \"camera\": {camera} }},\n  \"collision\": [],\n  \"entities\": ["
    )?;
    let digits = entities.to_string().len();
    for index in 0..entities {
        let [x, y] = [(); 2].map(|()| rng.between(-HALF_SIZE, HALF_SIZE));
        let (name, kind, properties) = if index < attractors {
            (
                format!("attractor-{index}"),
                "attractor",
                format!(r#""rate": {:.2}"#, rng.between(-1.0, 1.0)),
            )
        } else {
            // Sixteen flocks: each breed with each attractor.
            let flock = (index as u64 * 16 / entities as u64) as usize;
            (
                format!("p-{index:0digits$}"),
                "particle",
                format!(r#""breed": "{}", "target": "attractor-{}""#, BREEDS[flock / 4], flock % 4),
            )
        };
        let comma = if index == 0 { "" } else { "," };
        let transform = format_args!(r#"{{ "position": [{x:.3}, {y:.3}] }}"#);
        write!(
            out,
            "{comma}\n    {{ \"id\": \"{name}\", \"kind\": \"{kind}\", \"transform\": {transform}, \"properties\": {{ {properties} }} }}"
        )?;
    }
    write!(out, "\n  ]\n}}\n")?;
    out.flush()
}
