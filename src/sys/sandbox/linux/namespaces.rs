//! Gives a child its own users, network, mounts and processes.
//!
//! That takes three processes. The helper stays outside and ends as the child did. The first one inside collects
//! orphans, and takes all the others with it when it ends. The third becomes the child.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::process::{
    Pid, Signal, WaitOptions, getegid, geteuid, set_parent_process_death_signal, wait, waitpid,
};
use rustix::thread::{UnshareFlags, move_into_link_name_space, unshare_unsafe};

use super::link::Order;
use super::mounts;

/// Some programs want an address that is not loopback's. This one is reserved for documentation, and leads nowhere.
pub const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 51, 100, 1);

/// Returns only in the process that is to become the child, with its user and network namespaces.
/// `shared` are those of an earlier program of the same run.
pub fn enter(
    shared: &[OwnedFd],
    order: &Order,
    scratch: &Path,
    socket: &UnixStream,
) -> Result<Vec<OwnedFd>> {
    if shared.is_empty() {
        make_users_and_network().context("this system refuses user namespaces")?;
    }
    for namespace in shared {
        move_into_link_name_space(namespace.as_fd(), None)?;
    }
    let own = ["user", "net"]
        .iter()
        .map(|kind| Ok(File::open(format!("/proc/self/ns/{kind}"))?.into()));
    let own = own.collect::<Result<_>>()?;
    unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC)?;
    // caf signals the whole group, and it is for the child to end.
    block_signals();
    set_parent_process_death_signal(Some(Signal::KILL))?;

    let (mut ending, mut tell_ending) = io::pipe()?;
    if let Some(first) = fork()? {
        drop(tell_ending);
        leave(socket);
        let mut status = [0; 4];
        let is_known = ending.read_exact(&mut status).is_ok();
        let _ = waitpid(Some(first), WaitOptions::empty());
        end_like(if is_known {
            i32::from_ne_bytes(status)
        } else {
            libc::SIGKILL
        });
    }
    set_parent_process_death_signal(Some(Signal::KILL))?;
    mounts::build(order, scratch)?;
    if let Some(child) = fork()? {
        leave(socket);
        while let Ok(Some((ended, status))) = wait(WaitOptions::empty()) {
            if ended == child {
                let _ = tell_ending.write_all(&status.as_raw().to_ne_bytes());
                break;
            }
        }
        std::process::exit(0);
    }
    Ok(own)
}

fn make_users_and_network() -> Result<()> {
    let user = geteuid().as_raw();
    let group = getegid().as_raw();
    unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNET)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    bring_loopback_up().context("cannot set the network up")
}

fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: the helper has one thread, and the table of descriptors is not among the flags.
    Ok(unsafe { unshare_unsafe(flags) }?)
}

fn bring_loopback_up() -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    let mut up = interface(b"lo");
    up.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    control(&socket, libc::SIOCSIFFLAGS, &mut up)?;

    let mut second = interface(b"lo:1");
    second.ifr_ifru.ifru_addr = address(OWN_ADDRESS);
    control(&socket, libc::SIOCSIFADDR, &mut second)?;
    // SAFETY: all zeroes is a valid route.
    let mut everywhere: libc::rtentry = unsafe { std::mem::zeroed() };
    everywhere.rt_dst = address(Ipv4Addr::UNSPECIFIED);
    everywhere.rt_genmask = address(Ipv4Addr::UNSPECIFIED);
    everywhere.rt_flags = libc::RTF_UP;
    everywhere.rt_dev = c"lo:1".as_ptr().cast_mut();
    control(&socket, libc::SIOCADDRT, &mut everywhere)
}

fn interface(name: &[u8]) -> libc::ifreq {
    // SAFETY: all zeroes is a valid request.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    for (place, letter) in request.ifr_name.iter_mut().zip(name) {
        *place = *letter as libc::c_char;
    }
    request
}

fn address(ip: Ipv4Addr) -> libc::sockaddr {
    let mut address = libc::sockaddr {
        sa_family: libc::AF_INET as libc::sa_family_t,
        sa_data: [0; 14],
    };
    address.sa_data[2..6].copy_from_slice(&ip.octets().map(|byte| byte as libc::c_char));
    address
}

fn control<T>(socket: &UdpSocket, request: libc::c_ulong, argument: &mut T) -> io::Result<()> {
    // SAFETY: each caller passes the structure that its request takes.
    match unsafe {
        libc::ioctl(
            socket.as_raw_fd(),
            request as _,
            std::ptr::from_mut(argument),
        )
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// `None` in the new process.
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the helper has one thread, so the new process can do whatever this one can.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        id => Ok(Pid::from_raw(id)),
    }
}

/// caf takes the socket's closing for the child's start.
fn leave(socket: &UnixStream) {
    // SAFETY: the caller exits without using or dropping the socket.
    unsafe { libc::close(socket.as_raw_fd()) };
}

fn block_signals() {
    // SAFETY: the set is filled in before it is used.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
    }
}

/// `status` is as `wait` gives it.
fn end_like(status: i32) -> ! {
    if libc::WIFSIGNALED(status) {
        // This leaves no core file of the helper's.
        let _ =
            rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
        let _ = signal_hook::low_level::emulate_default_handler(libc::WTERMSIG(status));
    }
    std::process::exit(libc::WEXITSTATUS(status))
}
