//! The test support itself: other tests mean nothing unless its proof and its assertions can fail.

use crate::support::*;

#[test]
fn the_sample_proof_passes_only_on_the_right_greeting() {
    for (script, code) in [("write_code", 0), ("write_code goodbye", 1)] {
        let project = Project::new()
            .with_call(Implementer, 1, script)
            .fresh_clone();
        let agent = project.machine.path("agent");
        let mut command = project.machine.command("sh");
        command
            .current_dir(project.root())
            .arg(agent.join("agent.sh"))
            .arg(agent);
        command.envs([("CAF_ROLE", "implementer"), ("CAF_TASK_DIR", ".")]);
        Run::of(command, "the prompt").exits(0);
        assert_eq!(project.prompt(Implementer, 1), "the prompt");

        let mut proof = project.machine.command("sh");
        proof.current_dir(project.root()).arg("tests/greeting.sh");
        Run::of(proof, "").exits(code);
    }
}

/// `refuses` knows the fall-back by its words, so it would accept any hint if they changed unseen.
#[test]
#[should_panic(expected = "expected a hint of its own")]
fn the_fallback_hint_does_not_count_as_a_hint() {
    let project = Project::new();
    project.write(".git/index", "damaged");
    project
        .run()
        .refuses_with_fallback_hint("index")
        .refuses("index");
}
