//! The files of one repository or submodule in the lab. It borrows the repository's objects and writes nothing there.
//!
//! caf works through a git folder that no child can reach. The `.git` that a child sees is a throwaway copy.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use git2::{Repository, RepositoryInitOptions};

use crate::sys::files::paths::clear_way_to;
use crate::sys::files::{self, names};
use crate::sys::git::{Git, Oid, Repo, digest, lfs_dir};

/// The settings by which git converts a file on its way to the work tree. git-lfs is one of the filters.
const CONVERSIONS: &str = r"^(core\.(autocrlf|eol)|filter\.lfs\..*)$";
/// Global settings that would hide a change, refuse a file, or spread the index over several files.
const TURNED_OFF: [&str; 5] = [
    "core.bare",
    "core.ignoreStat",
    "core.safecrlf",
    "core.splitIndex",
    "core.sparseCheckout",
];

#[derive(Clone)]
pub struct Mirror {
    /// From the lab's root: empty, or a submodule's folder with its `/`.
    pub prefix: String,
    pub root: PathBuf,
    pub git_dir: PathBuf,
}

impl Mirror {
    pub fn git(&self, subcommand: &'static str) -> Git {
        Git::new(&self.root, &[], subcommand)
            .envs([("GIT_DIR", &self.git_dir), ("GIT_WORK_TREE", &self.root)])
    }

    /// Rewrites only the files that differ from `commit`.
    /// `settings` are the outermost repository's, since a submodule's may name programs.
    /// Returns the folders from which git in the lab reads objects.
    pub fn check_out(
        &self,
        source: &Repo,
        commit: Oid,
        settings: &git2::Config,
    ) -> Result<Vec<PathBuf>> {
        source.trees.fetch_changed_blobs(None, commit)?;
        self.prepare_git_dir(commit, &own_settings(source, settings)?)?;
        let theirs = source.store.git.commondir();
        fs::write(
            self.git_dir.join("objects/info/alternates"),
            theirs.join("objects").as_os_str().as_encoded_bytes(),
        )?;
        fs::write(
            self.git_dir.join("HEAD"),
            format!("{}\n", head(source, commit)),
        )?;
        fs::write(self.git_dir.join("packed-refs"), references(source)?)?;
        for name in ["shallow", "info/exclude"]
            .into_iter()
            .filter(|name| theirs.join(name).is_file())
        {
            files::write_atomically(&self.git_dir.join(name), &fs::read(theirs.join(name))?)?;
        }
        fs::create_dir_all(&self.root)?;
        self.git("read-tree")
            .args(["--reset", "-u", "--no-recurse-submodules", "HEAD"])
            .run()?;
        let mut objects = vec![
            self.git_dir.join("objects"),
            lfs_dir(source).join("objects"),
        ];
        add_with_alternates(&mut objects, theirs.join("objects"));
        Ok(objects)
    }

    /// Of an earlier one, only the index and the settings are worth keeping. A killed git leaves its lock there.
    fn prepare_git_dir(&self, commit: Oid, settings: &[(String, String)]) -> Result<()> {
        let mark = format!("made-{}", digest(format!("{settings:?}")));
        let is_made = self.git_dir.join(&mark).exists();
        let kept: &[&str] = if is_made {
            &["index", "config", &mark]
        } else {
            &["index"]
        };
        for entry in fs::read_dir(&self.git_dir).into_iter().flatten().flatten() {
            if !kept.iter().any(|name| entry.file_name() == *name) {
                files::remove(&entry.path())?;
            }
        }
        if is_made {
            fs::create_dir(self.git_dir.join("refs"))?;
            return Ok(fs::create_dir_all(self.git_dir.join("objects/info"))?);
        }
        let mut options = RepositoryInitOptions::new();
        options
            .bare(true)
            .external_template(false)
            .object_format(commit.object_format());
        let mut config = Repository::init_opts(&self.git_dir, &options)?.config()?;
        for (name, value) in settings {
            config.set_str(name, value)?;
        }
        Ok(fs::write(self.git_dir.join(mark), "")?)
    }

    /// From now on `paths` count as tracked, as they are.
    pub fn track(&self, paths: &[&str]) -> Result<()> {
        let (present, gone): (Vec<&str>, Vec<_>) = paths
            .iter()
            .partition(|path| files::is_reachable(&self.root, path));
        for (options, paths) in [
            (&["--force-remove"][..], gone),
            (&["--add", "--replace"], present),
        ] {
            if !paths.is_empty() {
                self.git("update-index")
                    .args(options)
                    .args(["-z", "--stdin"])
                    .list(paths)
                    .run()?;
            }
        }
        Ok(())
    }

    /// In the index alone. Returns those of `paths` that were not.
    pub fn make_executable(&self, paths: &[&str]) -> Result<Vec<String>> {
        let listed = if paths.is_empty() {
            Vec::new()
        } else {
            self.list(&["--stage"])?
        };
        let plain = listed
            .iter()
            .filter_map(|line| line.strip_prefix("100644")?.split_once('\t'));
        let plain = Vec::from_iter(plain.filter(|(_, path)| paths.contains(path)));
        if !plain.is_empty() {
            let entries = plain
                .iter()
                .map(|(about, path)| format!("100755{about}\t{path}"));
            self.git("update-index")
                .args(["-z", "--index-info"])
                .list(entries)
                .run()?;
        }
        Ok(plain.into_iter().map(|(_, path)| path.to_owned()).collect())
    }

    pub fn renew_dot_git(&self) -> Result<()> {
        let dot_git = self.root.join(".git");
        files::remove(&dot_git)?;
        ["refs", "hooks", "info"]
            .iter()
            .try_for_each(|folder| fs::create_dir_all(dot_git.join(folder)))?;
        for name in [
            "HEAD",
            "config",
            "index",
            "packed-refs",
            "shallow",
            "info/exclude",
        ] {
            let from = Some(self.git_dir.join(name)).filter(|from| from.exists());
            from.map(|from| files::copy(&from, &dot_git.join(name)))
                .transpose()?;
        }
        let objects = self.git_dir.join("objects");
        files::write_atomically(
            &dot_git.join("objects/info/alternates"),
            objects.as_os_str().as_encoded_bytes(),
        )
    }

    /// Gives the child's `.git` a copy of the latest `count` commits, in place of the way to all the others.
    pub fn cut_history(&self, count: usize) -> Result<()> {
        let dot_git = self.root.join(".git");
        let latest = [format!("--max-count={count}"), "HEAD".into()];
        let commits = self.git("rev-list").args(&latest).run()?;
        let objects = self
            .git("rev-list")
            .args(["--objects", "--missing=allow-any"])
            .args(&latest)
            .bytes()?;
        let pack = self
            .git("pack-objects")
            .args(["--quiet", "--stdout"])
            .input(objects)
            .bytes()?;
        files::remove(&dot_git.join("objects/info/alternates"))?;
        fs::create_dir_all(dot_git.join("objects/pack"))?;
        self.git("index-pack")
            .envs([("GIT_DIR", &dot_git)])
            .args(["--stdin"])
            .input(pack)
            .run()?;
        let references = fs::read(self.git_dir.join("packed-refs"))?;
        let is_kept = |line: &&[u8]| {
            commits
                .lines()
                .any(|commit| line.starts_with(commit.as_bytes()))
        };
        let kept = Vec::from_iter(
            references
                .split_inclusive(|byte| *byte == b'\n')
                .filter(is_kept),
        );
        fs::write(dot_git.join("packed-refs"), kept.concat())?;
        Ok(fs::write(
            dot_git.join("shallow"),
            format!("{}\n", commits.lines().last().unwrap_or_default()),
        )?)
    }

    /// Lines of `git ls-files`.
    pub fn list(&self, options: &[&str]) -> Result<Vec<String>> {
        let listed = names::text(&self.git("ls-files").args(["-z"]).args(options).bytes()?);
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn submodules(&self) -> Result<Vec<String>> {
        let all = self.list(&["--stage"])?;
        Ok(all
            .iter()
            .filter_map(|line| Some(line.strip_prefix("160000")?.split_once('\t')?.1.to_owned()))
            .collect())
    }

    /// Writes them anew, whether or not they differ.
    pub fn restore(&self, paths: &[&str]) -> Result<()> {
        for path in paths {
            files::remove(&clear_way_to(&self.root, &names::path(path))?)?;
        }
        self.git("checkout-index")
            .args(["--force", "--index", "-z", "--stdin"])
            .list(paths)
            .run()
            .map(drop)
    }

    pub fn file(&self, path: &str) -> PathBuf {
        self.root.join(names::path(path))
    }
}

/// Those of the lab's git folder, each as its name and value.
fn own_settings(source: &Repo, theirs: &git2::Config) -> Result<Vec<(String, String)>> {
    let mut all = Vec::from_iter(TURNED_OFF.map(|name| (name.to_owned(), "false".to_owned())));
    all.push((
        "lfs.storage".into(),
        lfs_dir(source).to_string_lossy().into(),
    ));
    // A large file that the clone never downloaded stays a pointer, as in the checkout.
    all.push(("lfs.skipDownloadErrors".into(), "true".into()));
    let mut conversions = theirs.entries(Some(CONVERSIONS))?;
    while let Some(setting) = conversions.next().transpose()? {
        let value = if setting.has_value() {
            setting.value()?
        } else {
            "true"
        };
        all.push((setting.name()?.into(), value.into()));
    }
    if let Some(url) = source.store.remote_url() {
        let without_login = regex!(r"://[^/]*@").replace(&url, "://");
        all.push(("remote.origin.url".into(), without_login.into()));
    }
    Ok(all)
}

/// On a branch that is at `commit`, and on the checkout's own before any other.
fn head(source: &Repo, commit: Oid) -> String {
    let git = &source.store.git;
    let mut branches = git.head().into_iter().chain(
        git.references_glob("refs/heads/*")
            .into_iter()
            .flatten()
            .flatten(),
    );
    let found = branches.find(|branch| branch.is_branch() && branch.target() == Some(commit));
    found
        .and_then(|branch| Some(format!("ref: {}", branch.name().ok()?)))
        .unwrap_or_else(|| commit.to_string())
}

/// Builds take their version from tags, and checks compare with `origin/main`.
fn references(source: &Repo) -> Result<Vec<u8>> {
    let all = source.store.git.references()?.flatten();
    let line = |found: git2::Reference| {
        Some(
            [
                format!("{} ", found.target()?).as_bytes(),
                found.name_bytes(),
                b"\n",
            ]
            .concat(),
        )
    };
    let is_shared =
        |found: &git2::Reference| found.is_branch() || found.is_remote() || found.is_tag();
    Ok(all.filter(is_shared).filter_map(line).flatten().collect())
}

/// Each mirror with those of `paths` that are its own, counted from its root. `mirrors` has the outer ones first.
pub fn by_mirror<'m, 'p>(
    mirrors: &'m [Mirror],
    mut paths: Vec<&'p str>,
) -> Vec<(&'m Mirror, Vec<&'p str>)> {
    let mut all = Vec::new();
    for mirror in mirrors.iter().rev() {
        let own = paths.extract_if(.., |path| path.starts_with(&mirror.prefix));
        all.push((
            mirror,
            own.map(|path| &path[mirror.prefix.len()..]).collect(),
        ));
    }
    all
}

fn add_with_alternates(folders: &mut Vec<PathBuf>, objects: PathBuf) {
    if !folders.contains(&objects) {
        folders.push(objects.clone());
        let listed = fs::read_to_string(objects.join("info/alternates")).unwrap_or_default();
        let others = listed
            .lines()
            .filter(|line| !line.is_empty())
            .filter_map(|line| objects.join(line).canonicalize().ok());
        others.for_each(|other| add_with_alternates(folders, other));
    }
}
