//! The person's servers. Each listener here is the test's own.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use super::*;

on_every_system!(
    no_server_of_the_persons_is_reached,
    a_server_is_reached_once_it_is_listed_but_never_by_a_mutant,
    a_suite_serves_itself_beside_the_persons_server,
);

fn with_perl(system: System) -> Project {
    let project = Project::new().on(system);
    project.machine.add_system_program("perl");
    project
}

fn listener() -> (TcpListener, u16) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let port = server.local_addr().unwrap().port();
    (server, port)
}

/// `socket` is what follows `IO::Socket::` in Perl.
fn sending(socket: &str) -> String {
    format!(
        "perl -MIO::Socket -e '$s = IO::Socket::{socket} or exit 1; $s->send(\"FLUSHALL\") or exit 1'"
    )
}

fn sending_to(port: u16) -> String {
    sending(&format!("INET->new(\"127.0.0.1:{port}\")"))
}

fn no_server_of_the_persons_is_reached(system: System) {
    let project = with_perl(system);
    let (tcp, port) = listener();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let path = project.machine.path("home/server.sock");
    let unix = UnixListener::bind(&path).unwrap();
    udp.set_nonblocking(true).unwrap();
    unix.set_nonblocking(true).unwrap();
    let lines = [
        sending_to(port),
        sending(&format!(
            "INET->new(Proto => \"udp\", PeerAddr => \"{}\")",
            udp.local_addr().unwrap()
        )),
        sending(&format!("UNIX->new({path:?})")),
    ];
    let project = project.with_every_child_running(
        &lines
            .each_ref()
            .map(|line| format!("{line} || :\n"))
            .concat(),
    );
    let heard = || {
        [
            tcp.accept().is_ok(),
            udp.recv(&mut [0; 8]).is_ok(),
            unix.accept().is_ok(),
        ]
    };
    assert_eq!(heard(), [false; 3]);
    project.as_the_person(&lines.join("\n"));
    assert_eq!(heard(), [true; 3]);
}

fn a_server_is_reached_once_it_is_listed_but_never_by_a_mutant(system: System) {
    let (server, port) = listener();
    let project = with_perl(system);
    project.change_that_tests("denied", &sending_to(port));
    project.concludes("", "UNPROVED", &format!("network: [\"localhost:{port}\"]"));
    project.git(&["switch", "main"]);
    let project = project.with_config("sandbox.network", [format!("localhost:{port}")]);

    project.change_that_tests("dry-run", "sh wipe.sh 1");
    project.commit_file(
        "wipe.sh",
        "if [ \"$1\" -gt 1 ]; then . tests/helper/send; fi\n",
    );
    project.commit_file(
        "tests/helper/send",
        &format!(
            "touch {:?}\n{}",
            project.machine.path("agent/calls/tried"),
            sending_to(port)
        ),
    );
    project.concludes("", "PROVED", "");
    assert!(project.machine.path("agent/calls/tried").exists() && server.accept().is_err());

    project
        .change_that_tests("listed", &sending_to(port))
        .concludes("", "PROVED", "");
    assert!(server.accept().is_ok());
}

fn a_suite_serves_itself_beside_the_persons_server(system: System) {
    let serving = |port: u16| {
        format!(
            r#"perl -MIO::Socket -e '$s = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1:{port}") or exit 1;
            IO::Socket::INET->new("127.0.0.1:" . $s->sockport) or exit 1; $s->accept or exit 1'"#
        )
    };
    let project = with_perl(system);
    project
        .change_that_tests("any-port", &serving(0))
        .concludes("", "PROVED", "");
    let (server, port) = listener();
    let (verdict, reason) = if system.has_namespaces {
        ("PROVED", "")
    } else {
        ("UNPROVED", "is taken")
    };
    project
        .change_that_tests("same-port", &serving(port))
        .concludes("", verdict, reason);
    assert!(server.accept().is_err());
}
