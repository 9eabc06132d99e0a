//! The secrets in a file of settings, such as `.npmrc`, `settings.xml` or `.env`.

use std::ops::Range;

use super::secret_names::has_secret_name;

/// Each as it is written.
pub fn found_in(text: &str) -> Vec<String> {
    places(text)
        .into_iter()
        .map(|place| text[place].to_owned())
        .collect()
}

/// The same settings, with every secret left empty.
pub fn blanked(text: &str) -> String {
    let mut kept = String::new();
    let mut reached = 0;
    for place in places(text) {
        kept += text.get(reached..place.start).unwrap_or_default();
        // A URL's login goes with its `@`.
        reached = reached.max(place.end + usize::from(text[place.end..].starts_with('@')));
    }
    kept + &text[reached..]
}

fn places(text: &str) -> Vec<Range<usize>> {
    let setting = regex!(
        r#"(?mx) ([\w.-]+) ["']? [\ \t]* [=:] [\ \t]* (?: "([^"\n]+)" | '([^'\n]+)' | ([^\s"'{\[/][^\s;&]*) )
        | <([\w.-]+)> \s* ([^<\s]+)
        | (?:^|\s) (password) \s+ ([^\s=:]\S*)"#
    );
    let mut places = Vec::new();
    let mut start = 0;
    while let Some(found) = setting.captures_at(text, start) {
        let mut parts = found.iter().skip(1).flatten();
        let (Some(name), Some(value)) = (parts.next(), parts.next()) else {
            break;
        };
        // Bundler names a login after its host.
        let is_of_a_host = name.as_str().starts_with("BUNDLE_")
            && name.as_str().contains("__")
            && !value.as_str().contains('/');
        let is_secret = (has_secret_name(name.as_str()) || is_of_a_host)
            && !["true", "false"].contains(&value.as_str());
        places.extend(is_secret.then(|| value.range()));
        // A value may hold settings of its own, as a connection string does.
        start = if is_secret {
            value.end()
        } else {
            value.start()
        };
    }
    let in_url = regex!(r#"://([^/\s@"']*:[^/\s"']+|[^/\s@:"']{16,})@"#).captures_iter(text);
    places.extend(in_url.filter_map(|found| Some(found.get(1)?.range())));
    places.extend(
        regex!(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END")
            .find_iter(text)
            .map(|key| key.range()),
    );
    places.sort_by_key(|place| place.start);
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_found_in_each_tools_spelling() {
        for (text, expected) in [
            (
                "//pkg.example/:_authToken=SECRET\r\nalways-auth=true\n",
                "//pkg.example/:_authToken=\r\nalways-auth=true\n",
            ),
            (
                "//pkg.example:8443/npm/:_password=\"SECRET\"",
                "//pkg.example:8443/npm/:_password=\"\"",
            ),
            ("npmAuthToken: 'SECRET'", "npmAuthToken: ''"),
            ("[registry]\ntoken = \"SECRET\"", "[registry]\ntoken = \"\""),
            (
                "<server><id>a</id><password>SECRET</password>",
                "<server><id>a</id><password></password>",
            ),
            (
                "index-url = https://me:SECRET@pkg.example/simple",
                "index-url = https://pkg.example/simple",
            ),
            (
                "machine a login b password SECRET",
                "machine a login b password ",
            ),
            (
                "BUNDLE_GEMS__EXAMPLE__COM: \"me:SECRET\"",
                "BUNDLE_GEMS__EXAMPLE__COM: \"\"",
            ),
            (
                "{\"tokens\": {\"refresh_token\": \"SECRET\"}}",
                "{\"tokens\": {\"refresh_token\": \"\"}}",
            ),
            (
                "\u{feff}export DB_PWD=SECRET\nMODE=test",
                "\u{feff}export DB_PWD=\nMODE=test",
            ),
            (
                "URL=jdbc:pg://h/db?user=a&password=SECRET&x=1",
                "URL=jdbc:pg://h/db?user=a&password=&x=1",
            ),
        ] {
            assert_eq!(blanked(text), expected);
            assert!(
                matches!(&found_in(text)[..], [one] if one.ends_with("SECRET")),
                "{text}"
            );
        }
    }
}
