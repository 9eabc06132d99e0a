//! What a child finds in its own home folder: links to the toolchains, and copies of some of the person's settings.
//!
//! They are put there for one run and taken away after it, so that no login is kept with what an install made.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::network::Host;
use super::places::{existing, in_home, locate};
use super::policy::configured_paths;
use super::site::{Author, Site, Work};
use super::toolchains;
use crate::sys::config::SandboxSettings;
use crate::sys::files;
use crate::sys::files::paths::clear_way_to;
use crate::sys::process::{Variables, keep_secret, logins};
use crate::sys::tools::listed;

/// Who commits, and how a dependency's repository is reached. Nothing that names a program.
const GIT_SETTINGS: &str = r"^(user\.(name|email)|init\.defaultbranch|safe\.directory|protocol\..*allow|url\..*insteadof|http\.ssl(cainfo|capath|verify))$";

#[derive(Clone, Default)]
pub struct Furnishing {
    home: PathBuf,
    /// Each place in the home, with the person's path that it links to.
    links: Vec<(PathBuf, PathBuf)>,
    copies: Vec<Copied>,
}

#[derive(Clone)]
struct Copied {
    place: PathBuf,
    content: Vec<u8>,
    /// For a login that an agent program renews: the person's file.
    original: Option<PathBuf>,
}

impl Furnishing {
    /// `variables` are the person's, and `registries` the hosts that their package managers name.
    pub fn new(
        settings: &SandboxSettings,
        site: &Site,
        work: &Work,
        variables: &Variables,
        registries: &[Host],
    ) -> Self {
        let mut own = Self {
            home: site.home.clone(),
            ..Self::default()
        };
        toolchains::places().for_each(|place| own.add_links(place, variables));
        let opened = configured_paths(
            &[&settings.readable[..], &settings.writable].concat(),
            &site.main_checkout,
        );
        for path in opened {
            let inside = locate("~", variables)
                .into_iter()
                .find_map(|home| path.strip_prefix(home).ok().map(Path::to_owned));
            own.links.extend(
                inside
                    .filter(|inside| inside.iter().count() > 0)
                    .map(|inside| (site.home.join(inside), path)),
            );
        }

        let gets_logins = matches!(work, Work::Install(Author::Person | Author::Agent));
        for (place, _, content) in read_all(listed(|tools| tools.settings), variables, &site.home) {
            let blanked = logins::blanked(&String::from_utf8_lossy(&content));
            own.add_copy(
                place,
                if gets_logins {
                    content
                } else {
                    blanked.into_bytes()
                },
                None,
            );
        }
        for (place, _, content) in read_all(listed(|tools| tools.logins), variables, &site.home) {
            if gets_logins {
                own.add_copy(place, content, None);
            }
        }
        for (place, _, content) in read_all(["$NETRC"], variables, &site.home)
            .into_iter()
            .filter(|_| gets_logins)
        {
            own.add_copy(
                place,
                netrc_for(&String::from_utf8_lossy(&content), registries).into_bytes(),
                None,
            );
        }
        own.add_copy(
            site.home.join(".gitconfig"),
            git_settings().unwrap_or_default().into_bytes(),
            None,
        );

        if let Work::Agent(needs) = work {
            needs
                .readable
                .iter()
                .for_each(|place| own.add_links(place, variables));
            for (place, _, content) in
                read_all(needs.settings.iter().copied(), variables, &site.home)
            {
                own.add_copy(place, content, None);
            }
            for (place, original, content) in
                read_all(needs.logins.iter().copied(), variables, &site.home)
            {
                own.add_copy(place, content, Some(original));
            }
        }
        own
    }

    fn add_links(&mut self, place: &str, variables: &Variables) {
        let found = existing(place, variables, &self.home);
        self.links.extend(
            found
                .into_iter()
                .filter_map(|(theirs, own)| Some((own?, theirs))),
        );
    }

    fn add_copy(&mut self, place: PathBuf, content: Vec<u8>, original: Option<PathBuf>) {
        self.copies.push(Copied {
            place,
            content,
            original,
        });
    }

    /// The person's settings as a child gets them.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.copies.iter().map(|copy| &copy.content[..])
    }

    pub fn put_in(&mut self) -> Result<()> {
        // What `caf.yaml` opens comes last, and stands in for whatever else would be in that folder.
        let mut outer = Vec::<PathBuf>::new();
        self.links.reverse();
        self.links.sort_by_key(|(place, _)| place.iter().count());
        self.links.retain(|(place, _)| {
            let is_free = !outer.iter().any(|other| place.starts_with(other));
            outer.push(place.clone());
            is_free
        });
        self.copies
            .retain(|copy| !outer.iter().any(|link| copy.place.starts_with(link)));
        // What an install has put in the place of a toolchain is the project's choice.
        self.links
            .retain(|(place, _)| place.symlink_metadata().is_err());

        for (place, target) in &self.links {
            symlink(target, self.make_way(place)?)
                .with_context(|| format!("cannot make {}", place.display()))?;
        }
        for Copied { place, content, .. } in &self.copies {
            // An install may have added to its settings, as `npm config set` does.
            if place.symlink_metadata().is_err() {
                fs::write(self.make_way(place)?, content)
                    .with_context(|| format!("cannot write {}", place.display()))?;
            }
        }
        Ok(())
    }

    fn make_way(&self, place: &Path) -> Result<PathBuf> {
        let place = clear_way_to(&self.home, place.strip_prefix(&self.home)?)?;
        fs::create_dir_all(place.parent().unwrap_or(&self.home))?;
        Ok(place)
    }

    /// What cannot be removed now goes when the lab is put back.
    pub fn take_out(&self) {
        let places = self
            .links
            .iter()
            .map(|(place, _)| place)
            .chain(self.copies.iter().map(|copy| &copy.place));
        for place in places.filter(|place| !self.is_behind_link(place)) {
            let _ = fs::remove_file(place);
        }
    }

    fn is_behind_link(&self, place: &Path) -> bool {
        place
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != self.home)
            .any(Path::is_symlink)
    }

    /// A renewal makes the old login invalid, so the person gets the new one, unless theirs has changed too.
    pub fn return_renewed_logins(&mut self) {
        for at in 0..self.copies.len() {
            let Copied {
                place,
                content,
                original: Some(original),
            } = &self.copies[at]
            else {
                continue;
            };
            let is_plain = place.symlink_metadata().is_ok_and(|found| found.is_file())
                && !self.is_behind_link(place);
            let Some(now) = is_plain.then(|| fs::read(place).ok()).flatten() else {
                continue;
            };
            if now != *content
                && is_renewal(content, &now)
                && fs::read(original).is_ok_and(|theirs| theirs == *content)
            {
                keep_secret(logins::found_in(&String::from_utf8_lossy(&now)));
                if fs::write(original, &now).is_ok() {
                    self.copies[at].content = now;
                }
            }
        }
    }
}

/// Each file's place in `home`, its own path and its content. The logins in it are never printed from now on.
fn read_all(
    places: impl IntoIterator<Item = &'static str>,
    variables: &Variables,
    home: &Path,
) -> Vec<(PathBuf, PathBuf, Vec<u8>)> {
    let mut all = Vec::new();
    for place in places {
        for theirs in locate(place, variables)
            .into_iter()
            .filter(|path| path.is_file())
        {
            let Ok(content) = files::content(&theirs.canonicalize().unwrap_or_default()) else {
                continue;
            };
            keep_secret(logins::found_in(&String::from_utf8_lossy(&content)));
            all.extend(in_home(place, home).map(|own| (own, theirs, content)));
        }
    }
    all
}

/// Whether `now` has the same fields as `before`, none of them emptied: a logout or a stray write is no renewal.
fn is_renewal(before: &[u8], now: &[u8]) -> bool {
    let [before, now] =
        [before, now].map(|text| serde_json::from_slice::<Map<_, _>>(text).map(Value::Object));
    matches!((before, now), (Ok(before), Ok(now)) if keeps_fields(&before, &now))
}

fn keeps_fields(before: &Value, now: &Value) -> bool {
    match before {
        Value::Object(fields) => fields
            .iter()
            .all(|(name, value)| keeps_fields(value, &now[name])),
        Value::String(text) if !text.is_empty() => {
            now.as_str().is_some_and(|text| !text.is_empty())
        }
        _ => true,
    }
}

/// The entries for `registries`. The others are for forges and the like.
fn netrc_for(text: &str, registries: &[Host]) -> String {
    let mut kept = String::new();
    let mut is_wanted = false;
    let mut words = text.split_whitespace().peekable();
    while let Some(word) = words.next() {
        if matches!(word, "machine" | "default" | "macdef") {
            is_wanted = word == "machine"
                && registries
                    .iter()
                    .any(|host| words.peek() == Some(&&*host.name));
        }
        if is_wanted {
            kept.extend([word, " "]);
        }
    }
    kept
}

fn git_settings() -> Result<String> {
    let settings = git2::Config::open_default()?;
    let mut text = String::new();
    let mut entries = settings.entries(Some(GIT_SETTINGS))?;
    while let Some(entry) = entries.next().transpose()? {
        let Some((section, key)) = entry.name()?.rsplit_once('.').filter(|_| entry.has_value())
        else {
            continue;
        };
        let header = section
            .split_once('.')
            .map_or(section.to_owned(), |(kind, name)| {
                format!("{kind} {}", quoted(name))
            });
        text += &format!("[{header}]\n{key} = {}\n", quoted(entry.value()?));
    }
    Ok(logins::blanked(&text))
}

fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', " ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_login_with_all_its_fields_is_a_renewal() {
        let before = r#"{"login": {"access": "a", "refresh": "b", "expires": 1}}"#;
        for (now, expected) in [
            (
                r#"{"login": {"access": "c", "refresh": "d", "expires": 2, "more": 1}}"#,
                true,
            ),
            (r#"{"login": {"access": "c", "refresh": ""}}"#, false),
            (r#"{"login": {"access": "c""#, false),
            ("{}", false),
            ("planted", false),
        ] {
            assert_eq!(
                is_renewal(before.as_bytes(), now.as_bytes()),
                expected,
                "{now}"
            );
        }
    }

    #[test]
    fn an_install_gets_only_the_registries_of_netrc() {
        let text = "machine forge.example login a password b\r\nmachine pkg.example\n login c\n password d\ndefault login e";
        let registries = [Host {
            name: "pkg.example".into(),
            port: Some(443),
        }];
        assert_eq!(
            netrc_for(text, &registries),
            "machine pkg.example login c password d "
        );
    }
}
