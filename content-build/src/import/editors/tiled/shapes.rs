//! The outline of an object, in a map or in a tile.

use glam::DVec2;

use crate::diagnostics::{Code, quoted};
use crate::import::editors::element::Element;
use crate::import::editors::scene::{ObjectShape, SHAPE_FORMS};

/// Rotates a distance on the screen by degrees clockwise.
pub(super) fn turned(screen: DVec2, degrees: f64) -> DVec2 {
    let by = DVec2::new(libm::cos(degrees.to_radians()), libm::sin(degrees.to_radians()));
    // Rounding makes a right angle exact, which its value in radians is not.
    let by = if degrees % 90.0 == 0.0 { by.round() } else { by };
    by.rotate(screen)
}

pub(super) fn shape(object: Element<'_>) -> Option<ObjectShape> {
    let is_set = |found: &Element<'_>| found.node().is_none_or(|node| node.raw() != "false");
    let (form, found) = SHAPE_FORMS
        .into_iter()
        .find_map(|form| Some((form, object.child(form).filter(is_set)?)))?;
    let mut points = Vec::new();
    let mut text = String::new();
    match (form, found.tag()) {
        ("text", Some(_)) => text = found.content().text()?.into(),
        ("text", None) => text = found.text_at("text"),
        ("polygon" | "polyline", Some(_)) => points = listed_points(found.need("points")?)?,
        ("polygon" | "polyline", None) => {
            let point = |point: Element<'_>| {
                Some(DVec2::new(point.object()?.need("x")?.number()?, point.need("y")?.number()?))
            };
            points = found.items().map(point).collect::<Option<_>>()?;
        }
        _ => {}
    }
    Some(ObjectShape { form, points, text })
}

fn listed_points(list: Element<'_>) -> Option<Vec<DVec2>> {
    let point = |word: &str| {
        let point = word
            .split_once(',')
            .and_then(|(x, y)| Some(DVec2::new(x.parse().ok()?, y.parse().ok()?)));
        point.filter(|point| point.is_finite()).or_else(|| {
            list.refuse(Code::WrongType, format!("{} is not a point", quoted(word)), "")
        })
    };
    list.text()?.split_whitespace().map(point).collect()
}
