//! A system call that waits for the supervisor's answer, and what can be read of the process that made it.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use rustix::fs::OFlags;

/// No read crosses a multiple of this, so none fails for what lies behind the text.
const PIECE: u64 = 256;

pub enum Answer {
    /// The kernel carries the call out.
    Proceed,
    Succeed,
    Fail(i32),
}

pub struct Call {
    source: Arc<OwnedFd>,
    notice: libc::seccomp_notif,
}

impl Call {
    /// `None` if its process has gone meanwhile.
    pub fn receive(source: &Arc<OwnedFd>) -> Option<Self> {
        // SAFETY: all zeroes is a valid notice, as the kernel wants it.
        let mut notice = unsafe { std::mem::zeroed() };
        control(source, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice).ok()?;
        Some(Self {
            source: source.clone(),
            notice,
        })
    }

    pub fn answer(self, answer: Answer) {
        let (error, flags) = match answer {
            Answer::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Succeed => (0, 0),
            Answer::Fail(number) => (-number, 0),
        };
        let mut reply = libc::seccomp_notif_resp {
            id: self.notice.id,
            val: 0,
            error,
            flags,
        };
        // It fails only if the process has gone.
        let _ = control(&self.source, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply);
    }

    pub fn number(&self) -> libc::c_long {
        self.notice.data.nr.into()
    }

    pub fn argument(&self, at: usize) -> u64 {
        self.notice.data.args[at]
    }

    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        let ours = libc::iovec {
            iov_base: bytes.as_mut_ptr().cast(),
            iov_len: length,
        };
        let theirs = libc::iovec {
            iov_base: address as *mut _,
            iov_len: length,
        };
        // SAFETY: the kernel writes at most `length` bytes, into a buffer of that length.
        let read =
            unsafe { libc::process_vm_readv(self.notice.pid as i32, &ours, 1, &theirs, 1, 0) };
        (read == length as isize).then_some(bytes)
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        Some(u64::from_ne_bytes(self.bytes(address, 8)?.try_into().ok()?))
    }

    /// The path at `address`, as it is written.
    pub fn path(&self, address: u64) -> Option<PathBuf> {
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            let start = address.checked_add(text.len() as u64)?;
            let piece = self.bytes(start, (PIECE - start % PIECE) as usize)?;
            let end = memchr::memchr(0, &piece);
            text.extend(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                return Some(OsString::from_vec(text).into());
            }
        }
        None
    }

    /// `path` from the root. A relative one counts from the descriptor `folder`.
    pub fn absolute(&self, folder: i32, path: PathBuf) -> Option<PathBuf> {
        if path.is_absolute() {
            return Some(path);
        }
        let start = if folder == libc::AT_FDCWD {
            self.about("cwd")
        } else {
            self.descriptor(folder)
        };
        let start = fs::read_link(start)
            .ok()
            .filter(|start| start.is_absolute())?;
        Some(if path.as_os_str().is_empty() {
            start
        } else {
            start.join(path)
        })
    }

    pub fn about(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.notice.pid).into()
    }

    fn descriptor(&self, number: i32) -> PathBuf {
        self.about(&format!("fd/{number}"))
    }

    /// The socket is the first argument of every call about one.
    fn socket(&self) -> i32 {
        self.argument(0) as i32
    }

    pub fn socket_inode(&self) -> Option<u64> {
        Some(fs::metadata(self.descriptor(self.socket())).ok()?.ino())
    }

    /// Such as `TCP` or `UDPv6`.
    pub fn socket_protocol(&self) -> Option<String> {
        let mut name = [0; 32];
        let length = rustix::fs::getxattr(
            self.descriptor(self.socket()),
            "system.sockprotoname",
            &mut name[..],
        )
        .ok()?;
        Some(
            String::from_utf8_lossy(&name[..length])
                .trim_end_matches('\0')
                .to_owned(),
        )
    }

    /// Puts `other` in the place of the call's socket, with the same flags.
    pub fn replace_socket(&self, other: BorrowedFd) -> io::Result<()> {
        let about = fs::read_to_string(self.about(&format!("fdinfo/{}", self.socket())))?;
        let flags = about
            .lines()
            .find_map(|line| u32::from_str_radix(line.strip_prefix("flags:")?.trim(), 8).ok());
        let flags = OFlags::from_bits_retain(flags.unwrap_or_default());
        rustix::io::ioctl_fionbio(other, flags.contains(OFlags::NONBLOCK))?;
        let mut request = libc::seccomp_notif_addfd {
            id: self.notice.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: other.as_raw_fd() as u32,
            newfd: self.socket() as u32,
            newfd_flags: (flags & OFlags::CLOEXEC).bits(),
        };
        control(&self.source, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request)
    }
}

/// Has the kernel switch straight between a child and the supervisor, which is several times as fast. From Linux 6.6.
pub fn take_turns(source: &OwnedFd) {
    const SYNC_WAKE_UP: libc::c_ulong = 1;
    // SAFETY: this request takes a number.
    unsafe {
        libc::ioctl(
            source.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
            SYNC_WAKE_UP,
        )
    };
}

fn control<T>(source: &OwnedFd, request: libc::Ioctl, argument: &mut T) -> io::Result<()> {
    loop {
        // SAFETY: each caller passes the structure that its request takes.
        if unsafe { libc::ioctl(source.as_raw_fd(), request, std::ptr::from_mut(argument)) } >= 0 {
            return Ok(());
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}
