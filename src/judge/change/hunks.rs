//! The stretches of lines in which two versions of a file differ.

use git2::{DiffOptions, Patch};

use crate::judge::languages::syntax::Span;

/// As bytes of each version. One of the two may be empty.
pub struct Hunk {
    pub before: Span,
    pub after: Span,
}

pub fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let mut options = DiffOptions::new();
    options
        .context_lines(0)
        .patience(true)
        .indent_heuristic(true)
        .ignore_whitespace_eol(true)
        .force_text(true);
    let Ok(patch) = Patch::from_buffers(
        before.as_bytes(),
        None,
        after.as_bytes(),
        None,
        Some(&mut options),
    ) else {
        return Vec::new();
    };
    let [old, new] = [before, after].map(|text| {
        let starts = text.match_indices('\n').map(|(at, _)| at + 1);
        Vec::from_iter([0].into_iter().chain(starts).chain([text.len()]))
    });
    // With no lines, the number is that of the line before.
    let bytes = |starts: &[usize], line: u32, count: u32| {
        let first = (line - u32::from(count > 0)) as usize;
        starts[first]..starts[first + count as usize]
    };
    let found = (0..patch.num_hunks()).filter_map(|index| patch.hunk(index).ok());
    found
        .map(|(hunk, _)| Hunk {
            before: bytes(&old, hunk.old_start(), hunk.old_lines()),
            after: bytes(&new, hunk.new_start(), hunk.new_lines()),
        })
        .collect()
}
