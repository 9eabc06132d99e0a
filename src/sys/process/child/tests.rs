use super::*;
use crate::sys::process::capture::{KEPT_BYTES, LOGGED_BYTES, LONGEST_LINE};

const PATIENCE: Duration = Duration::from_secs(120);

struct Ran {
    finished: Finished,
    lines: Vec<(Stream, String)>,
    log: String,
}

struct Unconfined(tempfile::TempDir);

impl Confine for Unconfined {
    fn launch(&self, program: &Program) -> Result<Launch<'_>> {
        let mut command = Command::new(&program.argv[0]);
        command
            .args(&program.argv[1..])
            .current_dir(program.dir)
            .env_clear();
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        Ok(Launch::plain(command))
    }

    fn temp_dir(&self) -> &Path {
        self.0.path()
    }
}

fn sh(script: &str, stdin: &[u8], timeout: Duration) -> Ran {
    let confinement = Unconfined(tempfile::tempdir().unwrap());
    let dir = confinement.temp_dir();
    let log = dir.join("logs/child.log");
    let argv = ["sh", "-c", script].map(String::from).into();
    let child = Child {
        argv,
        dir,
        confinement: &confinement,
        env: Vec::new(),
        stdin,
        timeout,
        log: Some(&log),
    };
    let mut lines = Vec::new();
    let finished = child
        .run(&mut |stream, line| lines.push((stream, line.to_owned())))
        .unwrap();
    Ran {
        finished,
        lines,
        log: std::fs::read_to_string(log).unwrap(),
    }
}

#[test]
fn endings_are_told_apart() {
    for (script, timeout, ending) in [
        ("exit 3", PATIENCE, "exit 3"),
        ("kill -9 $$", PATIENCE, "killed by signal 9"),
        (
            "exec >&- 2>&-; sleep 1000",
            Duration::from_millis(50),
            "timed out after 50ms",
        ),
        ("yes", Duration::from_millis(50), "timed out after 50ms"),
    ] {
        assert_eq!(
            sh(script, b"", timeout).finished.ending.to_string(),
            ending,
            "{script}"
        );
    }
    assert_eq!(
        Ending::TimedOut(Duration::from_secs(600)).to_string(),
        "timed out after 10m"
    );
}

#[test]
fn lines_arrive_whole_whatever_their_bytes() {
    let ran = sh(
        r"printf 'a\303'; sleep 0.05; printf '\251\r\n\377\nlast'; printf oops >&2",
        b"",
        PATIENCE,
    );
    assert_eq!(ran.finished.output, "aé\r\n\u{fffd}\nlast\noops");
    assert_eq!(ran.log, "aé\r\n\u{fffd}\nlast\noops\n");
    assert_eq!(ran.lines[0], (Stream::Stdout, "aé".to_owned()));
    assert_eq!(ran.lines[3], (Stream::Stderr, "oops".to_owned()));
}

#[test]
fn a_large_input_never_blocks() {
    let input = "a line of the prompt\n".repeat(20_000);
    assert_eq!(sh("cat", input.as_bytes(), PATIENCE).finished.output, input);
    assert_eq!(
        sh("exit 4", input.as_bytes(), PATIENCE).finished.ending,
        Ending::Exit(4)
    );
    let brief = Duration::from_millis(50);
    assert_eq!(
        sh("sleep 1000", input.as_bytes(), brief).finished.ending,
        Ending::TimedOut(brief)
    );
}

#[test]
fn a_child_that_will_not_stop_gets_each_signal_in_turn() {
    let script = "trap 'echo INT' INT; trap 'echo TERM' TERM; while :; do sleep 0.05; done";
    let lines = sh(script, b"", Duration::from_secs(1)).lines;
    let printed: Vec<_> = lines
        .iter()
        .filter(|(stream, _)| *stream == Stream::Stdout)
        .map(|(_, line)| line)
        .collect();
    assert_eq!(printed, ["INT", "TERM"]);
}

#[test]
fn a_flood_keeps_its_head_and_tail() {
    let ran = sh(
        "echo first; yes $(printf %0999d 0) | head -n 20000; echo last",
        b"",
        PATIENCE,
    );
    let Finished { output, .. } = ran.finished;
    assert!(output.starts_with("first\n") && output.ends_with("0\nlast\n"));
    assert!(output.contains("0\n[") && output.len() < 2 * KEPT_BYTES + 100);
    assert_eq!(ran.lines.len(), 20_002);
    assert!(ran.log.len() < LOGGED_BYTES + 100 && ran.log.ends_with("was not logged]\n"));
}

#[test]
fn an_endless_line_is_cut() {
    let ran = sh("head -c 6000000 /dev/zero; echo; echo next", b"", PATIENCE);
    assert_eq!(
        ran.lines
            .iter()
            .map(|(_, line)| line.len())
            .collect::<Vec<_>>(),
        [LONGEST_LINE, 4]
    );
}

#[test]
fn the_cut_counts_what_stands_for_bad_bytes() {
    let ran = sh(
        r"head -c 3000000 /dev/zero | tr '\0' '\377'; echo; echo next",
        b"",
        PATIENCE,
    );
    let lengths: Vec<_> = ran.lines.iter().map(|(_, line)| line.len()).collect();
    assert_eq!(
        lengths,
        [LONGEST_LINE.next_multiple_of('\u{fffd}'.len_utf8()), 4]
    );
}

#[test]
fn the_text_is_the_same_wherever_a_read_ends() {
    let bytes = [
        "aé€😀\n".as_bytes(),
        b"\xff\xe2\x82x\xf0\x9f\x98\x80\x80\n\xf0\x9f",
    ]
    .concat();
    for length in 1..=bytes.len() {
        let mut ignore = |_, _: &str| {};
        let mut capture = Capture::new(None, &mut ignore).unwrap();
        bytes
            .chunks(length)
            .for_each(|read| capture.push(Stream::Stdout, read));
        assert_eq!(
            capture.finish(),
            String::from_utf8_lossy(&bytes),
            "{length} bytes a read"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_descendant_survives_or_is_waited_for() {
    let script = "sleep 1000 & echo $!
        setsid sh -c 'sleep 1000 & echo $$; echo $!; touch ready; wait' &
        until [ -e ready ]; do sleep 0.01; done";
    let ran = sh(script, b"", PATIENCE);
    assert_eq!((ran.finished.ending, ran.lines.len()), (Ending::Exit(0), 3));
    for (_, pid) in ran.lines {
        assert!(!Path::new("/proc").join(&pid).exists(), "{pid} survived");
    }
}

#[test]
fn an_orphan_that_ends_is_seen_to_be_gone() {
    let script =
        "pid=$(sleep 1000 >&- & echo $!); kill $pid; while kill -0 $pid; do sleep 0.05; done";
    assert_eq!(sh(script, b"", PATIENCE).finished.ending, Ending::Exit(0));
}
