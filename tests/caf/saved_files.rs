//! Tickets, specs, reports and caf.yaml as people and editors save them.

use regex::{Captures, Regex};

use crate::support::*;

const FILES: [(&str, &str); 5] = [
    ("ticket.md", "# Greet the world\n\nSay it to everyone.\n"),
    (
        "requirements.md",
        "# Greet the world\nStatus: DRAFT\n\n## 5. Open Questions\n\
         - Q-1 [BLOCKING] Which language? — Answer: English\n\n## 6. Acceptance Criteria\n\
         - AC-1: It's for everyone. Verify: automated test `tests/greeting.sh`\n\
         - AC-2: Shown. Verify: command: `cat greeting.txt` | expect: exit 0 and output contains \"hello, world\"\n\
         - AC-3: It is tested. Verify: automated test\n\
         - AC-4: It sounds friendly. Verify: manual: read it aloud\n",
    ),
    (
        "tasks.md",
        "## Backend Tasks\n- T1: Greet everyone.\n\n## Skip Agents\n- Planner: no need\n",
    ),
    (
        "verify-report.md",
        "Status: SUCCESS\n\n## Evidence\n- AC-3: automated-test — `tests/greeting.sh`\n",
    ),
    (
        "review-notes.md",
        "## Review\n- Verdict: APPROVE\n- It is for everyone.\n",
    ),
];

type Saving = fn(&str) -> String;

/// Runs a ticket whose agents hand in `FILES`. Those and caf.yaml are saved by `save`, which is told their names.
fn run_with(save: impl Fn(&str, &str) -> Vec<u8>) -> Run {
    let hand_in = |names: &str| {
        format!("for name in {names}; do cp \"../saved/$name\" \"$CAF_TASK_DIR\"; done")
    };
    let project = Project::new()
        .with_config("agents.validator.allowedCommands", json!(["cat *"]))
        .with_config("sandbox.readable", ["../saved"])
        .with_agent(Planner, &hand_in("requirements.md tasks.md"))
        .with_agent(
            Implementer,
            &format!("write_code; {}", hand_in("verify-report.md")),
        )
        .with_agent(Reviewer, &hand_in("review-notes.md"));
    let (folder, config) = (project.machine.path("saved"), project.read("caf.yaml"));
    std::fs::create_dir(&folder).unwrap();
    for (name, text) in FILES.into_iter().chain([("caf.yaml", &*config)]) {
        std::fs::write(folder.join(name), save(name, text)).unwrap();
    }
    project.json("--config ../saved/caf.yaml run T-1 --ticket ../saved/ticket.md")
}

/// Paths, commands and expected output keep their case.
fn recased(text: &str, recase: Saving) -> String {
    let parts = Regex::new(r#"(`.*?`|".*?")|[^`"]+"#).unwrap();
    parts
        .replace_all(text, |part: &Captures| {
            part.get(1)
                .map_or(recase(&part[0]), |kept| kept.as_str().into())
        })
        .into()
}

#[test]
#[ignore = "slow"]
fn every_way_of_saving_gives_the_same_result() {
    // Each says whether YAML allows it too.
    let savings: [(&str, bool, Saving); 7] = [
        ("CRLF and a BOM", true, |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
        }),
        ("trailing spaces", true, |text| {
            text.replace('\n', " \t\u{a0}\n")
        }),
        ("non-breaking spaces", true, |text| {
            text.replace(' ', "\u{a0}")
                .replace(",\u{a0}world", ", world")
        }),
        ("upper case, stars", false, |text| {
            recased(text, str::to_uppercase).replace("\n- ", "\n* ")
        }),
        ("lower case, numbers", false, |text| {
            recased(text, str::to_lowercase).replace("\n- ", "\n1) ")
        }),
        ("a word processor", false, |text| {
            text.replace("\"hello, world\"", "“hello, world”")
                .replace('\'', "’")
                .replace("\n- ", "\n•\t")
        }),
        ("non-Latin text", false, |text| {
            text.replace("everyone", "皆さん, всех, الجميع 🌍")
                .replace("English", "中文")
        }),
    ];
    for (saving, for_yaml, save) in savings {
        println!("{saving}");
        let run = run_with(|name, text| {
            if for_yaml || name != "caf.yaml" {
                save(text)
            } else {
                text.into()
            }
            .into()
        });
        let criteria = [PASS, PASS, PASS, UNVERIFIED].map(|status| json!({"status": status}));
        let run = run
            .exits(0)
            .stands("done", None)
            .has(json!({"criteria": criteria}))
            .warns("skip-ignored");
        assert_eq!(
            run.json()["pullRequest"]["title"]
                .as_str()
                .unwrap()
                .to_lowercase(),
            "t-1: greet the world"
        );
    }
}

#[test]
#[ignore = "slow"]
fn a_file_that_is_not_utf8_is_refused_by_name() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    for spoilt in FILES.map(|(name, _)| name).into_iter().chain(["caf.yaml"]) {
        let run = run_with(|name, text| {
            if name == spoilt {
                utf16(text)
            } else {
                text.into()
            }
        });
        run.says(&format!("{spoilt} is not UTF-8"));
    }
}

#[test]
fn expected_output_is_taken_as_written_and_an_odd_character_is_named() {
    for (written, cause) in [
        ("hello,\u{a0}world", "a non-breaking space"),
        ("hello, world’s", "a curly quote"),
    ] {
        run_with(|_, text| text.replace("hello, world", written).into())
            .exits(5)
            .says(cause);
    }
}
