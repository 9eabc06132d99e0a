//! A file's text with its probes. Every line keeps its number. Pure.

use super::changed_code::FileCode;
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::Place;

/// `None` if it has no probe. They leave their notes in `folder`.
pub fn probed_text(code: &FileCode, text: &str, folder: &str) -> Option<String> {
    let probe = &dialect(&code.path).probe;
    let file = code
        .points
        .iter()
        .map(|point| point.probe)
        .min()?
        .to_string();
    let filled = |template: &str| {
        template
            .replace("{file}", &file)
            .replace("{folder}", folder)
    };
    let mut points = Vec::from_iter(&code.points);
    points.sort_by_key(|point| point.probe);
    points.dedup_by_key(|point| point.probe);
    // Of the insertions at one place, what closes comes first, and then what opens. Both keep their nesting.
    let mut insertions = Vec::from_iter(
        code.imports
            .map(|at| ((at, 0, 0), probe.imports.to_owned())),
    );
    let mut last_line = String::new();
    for point in points {
        let call = filled(&probe.call.replace("{id}", &point.probe.to_string()));
        let (span, opening, closing) = match &point.place {
            None => {
                last_line = format!("{call};\n");
                continue;
            }
            Some(Place::Before(at)) => {
                insertions.push(((*at, 1, 0), format!("{call}; ")));
                continue;
            }
            Some(Place::Around(span)) => (
                span,
                probe.around[0].replace("{call}", &call),
                probe.around[1],
            ),
            Some(Place::Alone(span)) => (span, format!("{{ {call}; "), " }"),
        };
        insertions.push(((span.start, 1, usize::MAX - span.len()), opening));
        insertions.push((
            (span.end, 0, span.len() * 2 + usize::from(closing == " }")),
            closing.into(),
        ));
    }
    insertions.sort();
    let mut probed = filled(probe.beginning);
    let mut done = 0;
    for ((at, ..), insertion) in &insertions {
        probed.extend([&text[done..*at], insertion]);
        done = *at;
    }
    let helper = serde_json::Value::from(probe.helper.1).to_string();
    let ending = filled(probe.ending).replace("{helper}", &helper);
    probed.extend([&text[done..], "\n", &last_line, &ending]);
    Some(probed)
}
