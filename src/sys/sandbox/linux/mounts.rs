//! Builds a child's file system: an empty one, with only what it is granted mounted at its usual path.

use std::ffi::{CStr, CString};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::mount::{
    MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_bind_recursive, mount_change,
    unmount,
};

use super::link::Order;
use crate::sys::sandbox::grants::{Right, inside};
use crate::sys::sandbox::permissions::OWN_TEMPS;

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];
/// Root may write these with no privilege.
const KERNEL_SETTINGS: [&str; 4] = ["proc/sys", "proc/sysrq-trigger", "proc/irq", "proc/bus"];

pub fn build(order: &Order, scratch: &Path) -> Result<()> {
    mount_change(
        "/",
        MountPropagationFlags::PRIVATE | MountPropagationFlags::REC,
    )?;
    let root = Root(scratch.join("root"));
    fs::create_dir_all(&root.0)?;
    root.mount_new("/", "tmpfs", c"mode=755")?;
    // On the disk and not in memory, and shared with the run's other programs.
    for (own, place) in OWN_TEMPS {
        fs::create_dir_all(scratch.join(own))?;
        fs::set_permissions(scratch.join(own), Permissions::from_mode(0o1777))?;
        root.bind(&scratch.join(own), place.as_ref(), Right::Write)?;
    }
    root.add_devices().context("cannot make /dev")?;
    root.mount_new("/proc", "proc", c"")
        .context("cannot mount /proc")?;
    for path in KERNEL_SETTINGS
        .map(|path| Path::new("/").join(path))
        .iter()
        .filter(|path| root.at(path).exists())
    {
        root.bind(&root.at(path), path, Right::Read)?;
    }

    for (path, right) in order.grants.steps() {
        let mounted = match right {
            Right::Hidden if path.is_dir() => root.mount_new(path, "tmpfs", c"mode=755"),
            Right::Hidden => root.bind("/dev/null".as_ref(), path, Right::Read),
            Right::Read | Right::Write => root.bind(path, path, right),
        };
        mounted.with_context(|| format!("cannot mount {}", path.display()))?;
    }
    for (link, target) in &order.grants.links {
        // It fails where a granted folder has the link already.
        let _ = root
            .make_parent(link)
            .and_then(|()| symlink(target, root.at(link)));
    }
    if let Some((path, folder)) = &order.alias {
        root.bind(folder, path, Right::Write)?;
        // The lab reads git's objects from there.
        for (granted, right) in
            inside(&order.grants.rights, path).filter(|(_, right)| **right > Right::Hidden)
        {
            root.bind(granted, granted, *right)
                .with_context(|| format!("cannot mount {}", granted.display()))?;
        }
    }
    // A test may count on not being allowed to write there.
    fs::set_permissions(&root.0, Permissions::from_mode(0o555))?;
    std::env::set_current_dir(&root.0)?;
    rustix::process::pivot_root(".", ".")?;
    unmount(".", UnmountFlags::DETACH)?;
    Ok(std::env::set_current_dir("/")?)
}

/// Where the new file system is while it is built.
struct Root(PathBuf);

impl Root {
    fn at(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0
            .join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
    }

    fn make_parent(&self, path: &Path) -> io::Result<()> {
        path.parent()
            .map_or(Ok(()), |folder| fs::create_dir_all(self.at(folder)))
    }

    fn mount_new(&self, path: impl AsRef<Path>, kind: &str, options: &CStr) -> io::Result<()> {
        let place = self.at(path);
        fs::create_dir_all(&place)?;
        Ok(mount(kind, &place, kind, MountFlags::NOSUID, options)?)
    }

    fn bind(&self, source: &Path, path: &Path, right: Right) -> io::Result<()> {
        let place = self.at(path);
        if source.is_dir() {
            fs::create_dir_all(&place)?;
        } else if !place.exists() {
            self.make_parent(path)?;
            File::create(&place)?;
        }
        mount_bind_recursive(source, &place)?;
        if right == Right::Write {
            Ok(())
        } else {
            make_read_only(&place)
        }
    }

    fn add_devices(&self) -> io::Result<()> {
        for device in DEVICES
            .map(|name| Path::new("/dev").join(name))
            .iter()
            .filter(|device| device.exists())
        {
            // A device can be written on a read-only mount, but its mode cannot be changed.
            self.bind(device, device, Right::Read)?;
        }
        self.mount_new("/dev/pts", "devpts", c"newinstance,ptmxmode=666,mode=620")?;
        DEVICE_LINKS
            .iter()
            .try_for_each(|(name, target)| symlink(target, self.at("/dev").join(name)))
    }
}

/// With all the mounts beneath it.
fn make_read_only(place: &Path) -> io::Result<()> {
    let place = CString::new(place.as_os_str().as_bytes())?;
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: the path is a C string, and the structure is passed with its size.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            place.as_ptr(),
            libc::AT_RECURSIVE,
            &change,
            size_of_val(&change),
        )
    };
    if result == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}
