//! Which system calls go to the supervisor, as a seccomp filter.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{c_long, sock_filter};

use super::paths::{METADATA_CALLS, PATH_CALLS};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;
#[cfg(target_arch = "riscv64")]
const ARCHITECTURE: u32 = 0xc000_00f3;
/// The calls of x32 programs have this bit in their number.
const OTHER_NUMBERING: u32 = 0x4000_0000;

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const ASK: u32 = libc::SECCOMP_RET_USER_NOTIF;
const PRETEND: u32 = libc::SECCOMP_RET_ERRNO;
const UNKNOWN: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

/// Filters the calling thread for good, and returns the descriptor from which its calls are read.
pub fn install(has_namespaces: bool, watched: bool) -> io::Result<OwnedFd> {
    let mut program = program(has_namespaces, watched);
    let program = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_mut_ptr(),
    };
    // With the second flag, no signal breaks a call off once the supervisor has it. Linux has it from 5.19.
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: the program outlives the call, whose result is a new descriptor.
    unsafe {
        match libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &program,
        ) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor as i32)),
        }
    }
}

fn program(has_namespaces: bool, watched: bool) -> Vec<sock_filter> {
    let foreign = if has_namespaces { ALLOW } else { UNKNOWN };
    let mut program = vec![
        load(4),
        jump(libc::BPF_JEQ, ARCHITECTURE, 1, 0),
        end(foreign),
    ];
    program.extend([
        load(0),
        jump(libc::BPF_JGE, OTHER_NUMBERING, 0, 1),
        end(foreign),
    ]);
    for call in [libc::SYS_connect, libc::SYS_bind] {
        program.extend(always(call, ASK));
    }
    // The supervisor could not read the memory of a process that has hidden it.
    program.extend(by_argument(
        libc::SYS_prctl,
        0,
        libc::BPF_JEQ,
        libc::PR_SET_DUMPABLE as u32,
        [PRETEND, ALLOW],
    ));
    // The kernel's keyrings hold logins too.
    for call in [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key] {
        program.extend(always(call, UNKNOWN));
    }
    if watched || !has_namespaces {
        // It would do all of these behind the supervisor's back.
        program.extend(always(libc::SYS_io_uring_setup, UNKNOWN));
        // With this flag they ask about a file that is open already.
        for (call, flags) in [(libc::SYS_newfstatat, 3), (libc::SYS_statx, 2)] {
            program.extend(by_argument(
                call,
                flags,
                libc::BPF_JSET,
                libc::AT_EMPTY_PATH as u32,
                [ALLOW, ASK],
            ));
        }
        program.extend(PATH_CALLS.iter().flat_map(|call| always(call.number, ASK)));
    }
    if !has_namespaces {
        program.extend(
            METADATA_CALLS
                .iter()
                .flat_map(|call| always(call.number, ASK)),
        );
        for call in [
            libc::SYS_listen,
            libc::SYS_sendmsg,
            libc::SYS_sendmmsg,
            libc::SYS_kill,
        ] {
            program.extend(always(call, ASK));
        }
        // By the length of its address.
        program.extend(by_argument(
            libc::SYS_sendto,
            5,
            libc::BPF_JEQ,
            0,
            [ALLOW, ASK],
        ));
    }
    program.push(end(ALLOW));
    program
}

fn always(call: c_long, action: u32) -> [sock_filter; 2] {
    [jump(libc::BPF_JEQ, call as u32, 0, 1), end(action)]
}

/// The first action holds if the lower half of the argument passes the test.
fn by_argument(
    call: c_long,
    argument: u32,
    test: u32,
    value: u32,
    [then, otherwise]: [u32; 2],
) -> [sock_filter; 5] {
    [
        jump(libc::BPF_JEQ, call as u32, 0, 4),
        load(16 + 8 * argument),
        jump(test, value, 0, 1),
        end(then),
        end(otherwise),
    ]
}

fn load(offset: u32) -> sock_filter {
    sock_filter {
        code: (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16,
        jt: 0,
        jf: 0,
        k: offset,
    }
}

fn jump(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter {
        code: (libc::BPF_JMP | test | libc::BPF_K) as u16,
        jt: if_true,
        jf: if_false,
        k: value,
    }
}

fn end(action: u32) -> sock_filter {
    sock_filter {
        code: (libc::BPF_RET | libc::BPF_K) as u16,
        jt: 0,
        jf: 0,
        k: action,
    }
}
