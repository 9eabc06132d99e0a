use super::*;
use crate::tickets::pipeline::Gate;
use crate::tickets::spec::tasks::Area;

#[test]
fn a_section_is_empty_only_if_that_is_all_it_says() {
    for (content, has_work) in [
        ("", false),
        ("(none)", false),
        ("- (none) — nothing\n  to do", false),
        ("_Tidak ada._", false),
        ("<!-- fill in -->\n### API\n(None)", false),
        ("Tidak ada cache, so add one", true),
        ("None of the routes check the length", true),
        ("### API\n- [x] T1 check it", true),
        ("(none)\n- T1 check it", true),
    ] {
        let tasks = read(
            Tasks::parse,
            &format!("## 2. BACKEND Tasks\n{content}\n## Coverage\n- AC-1 → T1\n"),
        );
        assert_eq!(tasks.areas == [Area::Backend], has_work, "{content:?}");
    }
}

#[test]
fn areas_keep_their_order_unless_skipped() {
    for docs in ["Docs", "Documentation"] {
        let text = format!(
            "## Tasks\n- a\n## {docs} Tasks\n- a\n## Backend Tasks\n- a\n## Frontend Tasks\n- a\n"
        );
        assert_eq!(
            Tasks::parse(&text).areas,
            [Area::Frontend, Area::Backend, Area::Documentation]
        );
        let skipped = Tasks::parse(&format!(
            "{text}## Skip Agents\n- caf-frontend: no UI\n- backend\n"
        ));
        assert_eq!(skipped.areas, [Area::Backend, Area::Documentation]);
    }
}

#[test]
fn a_skip_needs_a_known_name_and_a_reason() {
    for (line, gate, ignored) in [
        ("- QA: only docs", Some(Gate::Validate), 0),
        ("* **CAF-Validator:** only\n  docs", Some(Gate::Validate), 0),
        ("• `reviewer` — only docs", Some(Gate::Reviewer), 0),
        ("- QA", None, 1),
        ("- Reviewer: <reason>", None, 1),
        ("- planner: only docs", None, 1),
        ("- (none)", None, 0),
        ("<!-- - QA: only docs -->", None, 0),
        ("## Notes\n- QA: only docs", None, 0),
    ] {
        let tasks = read(Tasks::parse, &format!("## Skip Agents\n{line}\n"));
        let skips = Vec::from_iter(gate.map(|gate| Skip {
            gate,
            reason: "only docs".to_owned(),
        }));
        assert_eq!(
            (tasks.skips, tasks.ignored_skips.len()),
            (skips, ignored),
            "{line:?}"
        );
    }
}
