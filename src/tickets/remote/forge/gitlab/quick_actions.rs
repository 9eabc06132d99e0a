//! GitLab runs a line such as `/merge` in a note or a description, with the rights of whoever posts it. Pure.

/// With a backslash before each such line, whatever its word. GitLab drops carriage returns before it looks.
pub fn defused(text: &str) -> String {
    regex!(r"(?m)^/\w+(\s|$)")
        .replace_all(&text.replace('\r', ""), r"\$0")
        .into_owned()
}

/// The text that was defused, so that caf knows its own lines again.
pub fn restored(text: &str) -> String {
    regex!(r"(?m)^\\(/\w+(\s|$))")
        .replace_all(text, "$1")
        .into_owned()
}

#[test]
fn no_line_is_left_that_could_run() {
    let text = "/merge\n/Close now\n// code\n/usr/bin\nsee /merge\n/approve";
    let safe = defused(text);
    assert_eq!(
        safe,
        "\\/merge\n\\/Close now\n// code\n/usr/bin\nsee /merge\n\\/approve"
    );
    assert_eq!((restored(&safe), defused(&safe)), (text.into(), safe));
    assert_eq!(defused("a\n\r/mer\rge\r\n"), "a\n\\/merge\n");
}
