//! What a process under test sees of the world: a temporary HOME, a PATH that holds only what
//! the test put there, and no other variable.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

const EVERYDAY_PROGRAMS: &[&str] = &[
    "git", "sh", "cat", "chmod", "cp", "echo", "env", "false", "grep", "ln", "ls", "mkdir", "mv",
    "printf", "rm", "sed", "sleep", "test", "touch", "true",
];

/// Without its housekeeping, git starts fewer programs.
const GIT_CONFIG: &str = "[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n\
    [maintenance]\nauto = false\n[receive]\nautogc = false\n[core]\nfsync = none\n";

pub struct Machine {
    root: PathBuf,
    _removed_on_drop: TempDir,
}

impl Machine {
    /// With git, sh and a few coreutils.
    pub fn new() -> Self {
        Self::with_only(EVERYDAY_PROGRAMS)
    }

    pub fn with_only(programs: &[&str]) -> Self {
        let dir = tempfile::Builder::new()
            .prefix("caf-test-")
            .tempdir()
            .unwrap();
        let machine = Self {
            root: dir.path().canonicalize().unwrap(),
            _removed_on_drop: dir,
        };
        for folder in ["bin", "home", "tmp"] {
            fs::create_dir(machine.path(folder)).unwrap();
        }
        fs::write(machine.path("home/.gitconfig"), GIT_CONFIG).unwrap();
        programs
            .iter()
            .for_each(|program| machine.add_system_program(program));
        machine
    }

    /// A place beside `bin`, `home` and `tmp`, outside every work tree.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// Links a program from the PATH that the tests were started with.
    pub fn add_system_program(&self, name: &str) {
        self.link(
            name,
            &which::which(name).unwrap_or_else(|_| panic!("this test needs `{name}` on PATH")),
        );
    }

    /// Links a program from `$CAF_TEST_TOOLS/bin`, or `cargo` from the toolchain that built the tests.
    pub fn add_tool(&self, name: &str) {
        if name == "cargo" {
            // The toolchain's own binaries, unlike rustup's proxies, work without the real HOME.
            for program in ["cargo", "rustc", "rustdoc"] {
                self.link(program, &Path::new(env!("CARGO")).with_file_name(program));
            }
            return ["cc", "ld"]
                .into_iter()
                .for_each(|program| self.add_system_program(program));
        }
        self.link(name, &Self::tools().join("bin").join(name));
    }

    /// Where `.ci/run` installs the outside programs that some tests need.
    pub fn tools() -> PathBuf {
        let default = || {
            env::home_dir()
                .expect("a home folder")
                .join(".cache/caf-test-tools")
        };
        env::var_os("CAF_TEST_TOOLS").map_or_else(default, PathBuf::from)
    }

    /// Puts `target` on PATH as `name`, replacing what was there.
    pub fn link(&self, name: &str, target: &Path) {
        assert!(
            target.exists(),
            "this test needs {}; .ci/run installs it",
            target.display()
        );
        let link = self.path("bin").join(name);
        if link.is_symlink() {
            fs::remove_file(&link).unwrap();
        }
        std::os::unix::fs::symlink(target, link).unwrap();
    }

    /// `program` is a name on this machine's PATH, or an absolute path.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.path("bin").join(program));
        command.env_clear().current_dir(&self.root);
        command.envs([
            ("PATH", self.path("bin")),
            ("HOME", self.path("home")),
            ("TMPDIR", self.path("tmp")),
        ]);
        command
    }

    pub fn caf(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_caf"))
    }
}
