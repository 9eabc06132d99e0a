//! Finds what the programs on PATH need in order to run, however they were installed.

use std::collections::BTreeSet;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::places::locate;
use crate::sys::files::paths::resolve;
use crate::sys::process::Variables;
use crate::sys::tools::listed;

pub const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/etc/resolv.conf",
    "/opt",
    "/sys",
    // Some installers ask whether they run in a container.
    "/.dockerenv",
    "/run/.containerenv",
    "/snap",
    "/nix",
    "/gnu",
    "/run/current-system",
    "/var/cache/fontconfig",
    "/var/lib/ca-certificates",
    "/var/lib/gems",
    "/System",
    "/Library",
    "/Applications",
    "/private/var/db",
    "/private/var/select",
];

/// Version managers that serve several languages, and where the system's trust lies.
const OF_ANY_LANGUAGE: &[&str] = &[
    "~/.asdf",
    "$ASDF_DIR",
    "$ASDF_DATA_DIR",
    "~/.tool-versions",
    "$XDG_DATA_HOME/mise/installs/*/*",
    "$XDG_DATA_HOME/mise/plugins/*",
    "$XDG_CONFIG_HOME/mise/config.toml",
    "$MISE_DATA_DIR",
    "~/.sdkman/candidates",
    "$CONDA_PREFIX",
    "$LD_LIBRARY_PATH",
    "$SSL_CERT_FILE",
    "$SSL_CERT_DIR",
    "$CURL_CA_BUNDLE",
    "$GIT_SSL_CAINFO",
];

/// The system's own programs need nothing outside it.
const SYSTEM_PROGRAMS: [&str; 4] = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];
/// Where an installation has what its programs load.
const PARTS: [&str; 6] = ["lib", "lib64", "libexec", "include", "Cellar", "pyvenv.cfg"];
/// A wrapper that is longer is a program of its own.
const LONGEST_WRAPPER: u64 = 2048;

/// The places of the toolchains that need not be on PATH.
pub fn places() -> impl Iterator<Item = &'static str> {
    OF_ANY_LANGUAGE
        .iter()
        .copied()
        .chain(listed(|tools| tools.toolchains))
}

pub struct Finder<'a> {
    /// The person's home, checkout and shared folders. No installation holds one of these.
    personal: &'a [PathBuf],
    followed: BTreeSet<PathBuf>,
    pub found: BTreeSet<PathBuf>,
}

impl<'a> Finder<'a> {
    pub fn new(personal: &'a [PathBuf]) -> Self {
        Self {
            personal,
            followed: BTreeSet::new(),
            found: BTreeSet::new(),
        }
    }

    pub fn add_search_path(&mut self, variables: &Variables) {
        let folders = locate("$PATH", variables);
        for folder in folders
            .iter()
            .filter(|folder| !SYSTEM_PROGRAMS.iter().any(|system| folder == system))
        {
            self.add_folder_of_programs(folder);
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                self.follow(&entry.path());
            }
        }
    }

    /// A program, or a folder of packages.
    pub fn add(&mut self, path: &Path) {
        let real = resolve(path).path;
        if !real.exists() || self.is_personal(&real) || !self.followed.insert(path.to_owned()) {
            return;
        }
        self.found.insert(path.to_owned());
        // An interpreter's link decides which environment it runs in, so both ends count.
        for program in [path, &real] {
            let packages = program
                .ancestors()
                .filter(|folder| folder.ends_with("node_modules"))
                .last();
            match (packages, program.parent()) {
                (Some(packages), _) => _ = self.found.insert(packages.to_owned()),
                (None, Some(folder)) if is_for_programs(folder) => {
                    self.add_folder_of_programs(folder)
                }
                (None, _) => {}
            }
        }
        self.add_named_in(&real);
    }

    fn follow(&mut self, program: &Path) {
        if program.is_symlink() {
            self.add(program);
        } else {
            self.add_named_in(program);
        }
    }

    fn add_folder_of_programs(&mut self, folder: &Path) {
        if self.is_personal(&resolve(folder).path) || !self.found.insert(folder.to_owned()) {
            return;
        }
        let Some(prefix) = folder.parent().filter(|_| is_for_programs(folder)) else {
            return;
        };
        let parts: Vec<_> = PARTS
            .iter()
            .map(|part| prefix.join(part))
            .filter(|part| part.exists())
            .collect();
        if self.is_personal(&resolve(prefix).path) || prefix.join(".git").exists() {
            // It is a person's folder or project, whose other files are none of a program's business.
            self.found.extend(parts);
            self.found
                .extend(prefix.join("Cellar").exists().then(|| prefix.to_owned()));
        } else if !parts.is_empty() {
            self.found.insert(prefix.to_owned());
        }
        if prefix.join("pyvenv.cfg").exists() {
            self.add(&folder.join("python"));
        }
    }

    /// The programs that a script starts by their whole path: its interpreter, or what it is a wrapper of.
    fn add_named_in(&mut self, script: &Path) {
        let Some(file) = script
            .is_file()
            .then(|| std::fs::File::open(script).ok())
            .flatten()
        else {
            return;
        };
        let mut start = Vec::new();
        if file.take(LONGEST_WRAPPER).read_to_end(&mut start).is_err() || !start.starts_with(b"#!")
        {
            return;
        }
        let text = String::from_utf8_lossy(&start);
        let words = text.split(|letter: char| letter.is_whitespace() || "!\"'=".contains(letter));
        for named in words
            .map(Path::new)
            .filter(|path| path.is_absolute() && is_program(path))
        {
            self.add(named);
        }
    }

    fn is_personal(&self, folder: &Path) -> bool {
        self.personal
            .iter()
            .any(|personal| personal.starts_with(folder))
    }
}

fn is_for_programs(folder: &Path) -> bool {
    ["bin", "sbin", "shims", "condabin"]
        .iter()
        .any(|name| folder.ends_with(name))
}

fn is_program(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}
