//! What a failed test's error says.

use crate::judge::languages::test_id::TestResult;
use crate::sys::files::paths::file_name;
use crate::sys::text::shorten;

const MESSAGE_CHARS: usize = 1000;

/// `result`, which must have its file, with what its error's `stack` says.
pub fn explained(mut result: TestResult, stack: Option<&str>) -> TestResult {
    let Some(stack) = stack.filter(|_| result.outcome.is_failure()) else {
        return result;
    };
    let stack = anstream::adapter::strip_str(stack).to_string();
    let (message, frames) = stack.split_once("\n    at ").unwrap_or((&stack, ""));
    let is_missing = regex!(
        r"^(TypeError: .* is not a (function|constructor)|.*(Cannot find module|does not provide an export|ERR_MODULE_NOT_FOUND))"
    );
    let own_frame = frames
        .lines()
        .find(|frame| !regex!(r"node_modules|node:|<anonymous>\)?$").is_match(frame));
    let file = file_name(result.id.file.as_deref().unwrap_or_default());
    result.lacks_name =
        is_missing.is_match(message) && own_frame.is_none_or(|frame| frame.contains(file));
    result.message = Some(shorten(
        &Vec::from_iter(message.split_whitespace()).join(" "),
        MESSAGE_CHARS,
    ));
    result
}
