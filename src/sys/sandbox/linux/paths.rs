//! The calls that name a path. They are noted, and without namespaces they get the answers that mounts would give.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use libc::c_long;

use self::Use::*;
use super::call::{Answer, Call};
use crate::sys::files::paths::{normalised, resolve};
use crate::sys::sandbox::grants::Right;
use crate::sys::sandbox::lookups::{Access, Lookups};
use crate::sys::sandbox::permissions::Permissions;

/// Every process needs these, and they hold the person's terminals and shared memory too.
const SHARED: [&str; 2] = ["/dev/shm", "/dev/pts"];

pub struct PathCall {
    pub number: c_long,
    paths: &'static [PathArgument],
}

/// The places of the folder's descriptor and of the path among the arguments, and what is done with that path.
struct PathArgument(Option<usize>, Option<usize>, Use);

#[derive(Clone, Copy)]
enum Use {
    Plain(Access),
    /// With the place of its flags.
    Open(usize),
    /// With the place of the pointer to its flags.
    OpenHow(usize),
    /// With the place of its mode.
    AskRight(usize),
    /// A change to its mode, owner or times, which Landlock does not guard. With the place of the flags, if any.
    Metadata(Option<usize>),
    /// The same for a link itself.
    LinkMetadata,
}

const LOOK: Use = Plain(Access::Look);
const READ: Use = Plain(Access::Read);
const CREATE: Use = Plain(Access::Create);
const WRITE: Use = Plain(Access::Write);

const fn at(place: usize, how: Use) -> PathArgument {
    PathArgument(Some(place), Some(place + 1), how)
}

const fn path(place: usize, how: Use) -> PathArgument {
    PathArgument(None, Some(place), how)
}

const OPEN_FILE: &[PathArgument] = &[PathArgument(Some(0), None, Metadata(None))];

macro_rules! calls {
    ($($(#[$only:meta])* $number:path => $paths:expr,)*) => {
        &[$($(#[$only])* PathCall { number: $number, paths: $paths },)*]
    };
}

pub const PATH_CALLS: &[PathCall] = calls! {
    libc::SYS_openat => &[at(0, Open(2))],
    libc::SYS_newfstatat => &[at(0, LOOK)],
    libc::SYS_statx => &[at(0, LOOK)],
    libc::SYS_openat2 => &[at(0, OpenHow(2))],
    libc::SYS_faccessat => &[at(0, AskRight(2))],
    libc::SYS_faccessat2 => &[at(0, AskRight(2))],
    libc::SYS_readlinkat => &[at(0, LOOK)],
    libc::SYS_chdir => &[path(0, LOOK)],
    libc::SYS_execve => &[path(0, READ)],
    libc::SYS_mkdirat => &[at(0, CREATE)],
    libc::SYS_mknodat => &[at(0, CREATE)],
    libc::SYS_symlinkat => &[at(1, CREATE)],
    libc::SYS_unlinkat => &[at(0, WRITE)],
    libc::SYS_linkat => &[at(0, READ), at(2, CREATE)],
    libc::SYS_renameat2 => &[at(0, WRITE), at(2, WRITE)],
    #[cfg(not(target_arch = "riscv64"))] libc::SYS_renameat => &[at(0, WRITE), at(2, WRITE)],
    #[cfg(target_arch = "x86_64")] libc::SYS_open => &[path(0, Open(1))],
    #[cfg(target_arch = "x86_64")] libc::SYS_creat => &[path(0, WRITE)],
    #[cfg(target_arch = "x86_64")] libc::SYS_stat => &[path(0, LOOK)],
    #[cfg(target_arch = "x86_64")] libc::SYS_lstat => &[path(0, LOOK)],
    #[cfg(target_arch = "x86_64")] libc::SYS_access => &[path(0, AskRight(1))],
    #[cfg(target_arch = "x86_64")] libc::SYS_readlink => &[path(0, LOOK)],
    #[cfg(target_arch = "x86_64")] libc::SYS_mkdir => &[path(0, CREATE)],
    #[cfg(target_arch = "x86_64")] libc::SYS_symlink => &[path(1, CREATE)],
    #[cfg(target_arch = "x86_64")] libc::SYS_unlink => &[path(0, WRITE)],
    #[cfg(target_arch = "x86_64")] libc::SYS_rmdir => &[path(0, WRITE)],
    #[cfg(target_arch = "x86_64")] libc::SYS_link => &[path(0, READ), path(1, CREATE)],
    #[cfg(target_arch = "x86_64")] libc::SYS_rename => &[path(0, WRITE), path(1, WRITE)],
};

const FCHMODAT2: c_long = 452;

pub const METADATA_CALLS: &[PathCall] = calls! {
    libc::SYS_fchmod => OPEN_FILE,
    libc::SYS_fchown => OPEN_FILE,
    libc::SYS_fsetxattr => OPEN_FILE,
    libc::SYS_fremovexattr => OPEN_FILE,
    libc::SYS_fchmodat => &[at(0, Metadata(None))],
    FCHMODAT2 => &[at(0, Metadata(Some(3)))],
    libc::SYS_fchownat => &[at(0, Metadata(Some(4)))],
    libc::SYS_utimensat => &[at(0, Metadata(Some(3)))],
    libc::SYS_truncate => &[path(0, Metadata(None))],
    libc::SYS_setxattr => &[path(0, Metadata(None))],
    libc::SYS_removexattr => &[path(0, Metadata(None))],
    libc::SYS_lsetxattr => &[path(0, LinkMetadata)],
    libc::SYS_lremovexattr => &[path(0, LinkMetadata)],
    #[cfg(target_arch = "x86_64")] libc::SYS_chmod => &[path(0, Metadata(None))],
    #[cfg(target_arch = "x86_64")] libc::SYS_chown => &[path(0, Metadata(None))],
    #[cfg(target_arch = "x86_64")] libc::SYS_lchown => &[path(0, LinkMetadata)],
    #[cfg(target_arch = "x86_64")] libc::SYS_utime => &[path(0, Metadata(None))],
    #[cfg(target_arch = "x86_64")] libc::SYS_utimes => &[path(0, Metadata(None))],
    #[cfg(target_arch = "x86_64")] libc::SYS_futimesat => &[at(0, Metadata(None))],
};

pub struct Paths {
    lookups: Mutex<Lookups>,
    /// What was in the [`SHARED`] folders before the run.
    others: HashSet<PathBuf>,
}

impl Paths {
    pub fn new(permissions: &Permissions) -> Self {
        let folders = SHARED
            .iter()
            .filter(|_| !permissions.has_namespaces())
            .flat_map(std::fs::read_dir);
        let others = folders
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| !path.ends_with("ptmx"));
        Self {
            lookups: Mutex::default(),
            others: others.collect(),
        }
    }

    pub fn lookups(&self) -> MutexGuard<'_, Lookups> {
        self.lookups.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn decide(&self, permissions: &Permissions, call: &Call) -> Answer {
        let known = PATH_CALLS
            .iter()
            .chain(METADATA_CALLS)
            .find(|known| known.number == call.number());
        for PathArgument(folder, place, how) in known.iter().flat_map(|known| known.paths) {
            let folder = folder.map_or(libc::AT_FDCWD, |at| call.argument(at) as i32);
            let address = place
                .map(|at| call.argument(at))
                .filter(|address| *address != 0);
            let written = address.map_or(Some(PathBuf::new()), |address| call.path(address));
            // The kernel refuses what caf cannot read, and what is no path is a pipe or a socket.
            let Some(path) = written.and_then(|path| call.absolute(folder, path)) else {
                continue;
            };
            let access = access(call, *how);
            let refusal = if permissions.has_namespaces() {
                None
            } else {
                self.refusal(permissions, call, &path, *how, access)
            };
            self.lookups().add(path, access);
            if let Some(number) = refusal {
                return Answer::Fail(number);
            }
        }
        Answer::Proceed
    }

    /// A hidden file does not exist. Tools that search the folders above a project stop at one that they cannot read.
    fn refusal(
        &self,
        permissions: &Permissions,
        call: &Call,
        path: &Path,
        how: Use,
        access: Access,
    ) -> Option<i32> {
        let needs_write = match how {
            Metadata(_) | LinkMetadata => true,
            AskRight(mode) => call.argument(mode) as i32 & libc::W_OK != 0,
            // Landlock guards this only from Linux 6.2.
            Open(flags) => {
                call.argument(flags) as i32 & (libc::O_TRUNC | libc::O_ACCMODE) == libc::O_TRUNC
            }
            Plain(_) | OpenHow(_) => false,
        };
        if !needs_write && self.right_to(permissions, &normalised(path)) > Right::Hidden {
            return None;
        }
        let follows_link = match how {
            LinkMetadata => false,
            Metadata(Some(flags)) => call.argument(flags) as i32 & libc::AT_SYMLINK_NOFOLLOW == 0,
            _ => true,
        };
        // To caf, `self` would be caf.
        let path = path
            .strip_prefix("/proc/self")
            .map_or(path.to_owned(), |rest| call.about("").join(rest));
        let real = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !follows_link => resolve(folder).path.join(name),
            _ => resolve(&path).path,
        };
        match self.right_to(permissions, &real) {
            Right::Write => None,
            Right::Hidden if access <= Access::Read && !permissions.grants.shows(&real) => {
                Some(libc::ENOENT)
            }
            _ if needs_write && real.symlink_metadata().is_ok() => Some(libc::EACCES),
            Right::Hidden if real.starts_with("/dev") => Some(libc::EACCES),
            Right::Hidden | Right::Read => None,
        }
    }

    fn right_to(&self, permissions: &Permissions, path: &Path) -> Right {
        match permissions.grants.right_to(path) {
            Right::Hidden if path.starts_with("/proc") => Right::Read,
            Right::Hidden
                if path.starts_with("/dev")
                    && !path.ancestors().any(|part| self.others.contains(part)) =>
            {
                if super::landlock::DEVICES
                    .iter()
                    .any(|device| path.starts_with(device))
                {
                    Right::Write
                } else {
                    Right::Read
                }
            }
            right => right,
        }
    }
}

fn access(call: &Call, how: Use) -> Access {
    let flags = match how {
        Plain(access) => return access,
        AskRight(_) => return Access::Look,
        Metadata(_) | LinkMetadata => return Access::Write,
        Open(flags) => call.argument(flags),
        OpenHow(pointer) => call.word(call.argument(pointer)).unwrap_or_default(),
    };
    match flags as i32 {
        flags if flags & libc::O_PATH != 0 => Access::Look,
        flags if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != 0 => Access::Write,
        _ => Access::Read,
    }
}
