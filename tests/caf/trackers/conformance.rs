//! Holds caf and the fake trackers to what Linear and Atlassian publish.

use std::collections::BTreeSet;

use super::*;
use crate::support::descriptions::{GraphQl, Rest};
use crate::support::http::{Reply, Request};

/// Makes caf send each kind of request that it has.
fn tour(kind: Kind) -> Vec<(Request, Reply)> {
    let project = Project::new()
        .with_call(Planner, 1, ASK_QUESTION)
        .with_call(Planner, 2, "set_status DRAFT");
    let team = Team::new(kind, project.with_agent(Implementer, WRONG_CODE));
    for change in [
        Change::Edit,
        Change::Label("bug".into()),
        Change::State(READY_STATE.into()),
    ] {
        team.tracker.change(TICKET, Who::Member, change);
    }
    team.laptop().caf("doctor").exits(0);
    team.poll(&[TICKET]);
    team.tracker.comment(Who::Member, "/caf-answer English");
    team.poll(&[TICKET]);
    // A failed run's comment has a code block.
    team.tracker.comment(Who::Member, "/caf-retry-pipeline");
    let given = team.given(TICKET);
    let unable = Actions {
        write_token: READ_TOKEN.into(),
        ..team.actions(&given)
    };
    unable
        .publishing_job(&schedule(), &unable.agent_job(&schedule()).bundle)
        .exits(1);
    team.tracker.board().answered.clone()
}

fn operations(
    calls: &[(Request, Reply)],
    check: impl Fn(&Request, &Reply) -> anyhow::Result<String>,
) -> Vec<String> {
    let name = |(request, reply): &(Request, Reply)| {
        check(request, reply).unwrap_or_else(|error| {
            panic!(
                "{}: {error:#}\n{}\n{}",
                request.url,
                request.fields(),
                reply.fields()
            )
        })
    };
    Vec::from_iter(calls.iter().map(name).collect::<BTreeSet<_>>())
}

#[test]
#[ignore = "needs Linear's schema"]
fn every_request_and_reply_is_as_linear_describes_it() {
    let (schema, calls) = (GraphQl::load("trackers/linear.graphql"), tour(Kind::Linear));
    assert_eq!(
        operations(&calls, |request, reply| schema
            .check(&request.fields(), &reply.fields()))
        .join(" "),
        "attachmentCreate commentCreate issue/comments issue/history issue/id issues/pageInfo viewer/id workflowStates/pageInfo"
    );
    let (search, reply) = calls
        .iter()
        .find(|(request, _)| request.fields().to_string().contains("eqIgnoreCase"))
        .unwrap();
    let misspelt = search
        .fields()
        .to_string()
        .replace("eqIgnoreCase", "eqAnyCase")
        .parse()
        .unwrap();
    assert_contains(
        &format!(
            "{:#}",
            schema.check(&misspelt, &reply.fields()).unwrap_err()
        ),
        "no field eqAnyCase",
    );
}

#[test]
#[ignore = "needs Atlassian's descriptions and check-jsonschema"]
fn every_request_and_reply_is_as_atlassian_describes_it() {
    let (api, mut calls) = (Rest::load("trackers/jira.json", ""), tour(Kind::Jira));
    // The published copy is older than this path. Its parameters are those of the search that it replaced.
    for (request, reply) in calls
        .iter_mut()
        .filter(|(request, _)| request.path().ends_with("/search/jql"))
    {
        (request.url, *reply) = (
            request.url.replace("/jql", ""),
            Reply::json(200, json!({"issues": reply.fields()["issues"]})),
        );
    }
    // The copy was made with JavaScript, which lost the field of this name.
    for (_, reply) in &mut calls {
        reply.body = reply
            .fields()
            .to_string()
            .replace("\"toString\"", "\"to\"")
            .into();
    }
    assert_eq!(
        operations(&calls, |request, reply| api.check(request, reply)).join(" "),
        "addComment createOrUpdateRemoteIssueLink findAssignableUsers getAllStatuses getChangeLogs getComments \
         getCurrentUser getIssue searchForIssuesUsingJql"
    );

    let machine = Machine::new();
    machine.add_tool("check-jsonschema");
    let validate = |documents: &[Value]| {
        let mut check = machine.command("check-jsonschema");
        check
            .arg("--schemafile")
            .arg(Machine::tools().join("trackers/adf.json"));
        for (index, document) in documents.iter().enumerate() {
            std::fs::write(machine.path(&format!("{index}.json")), document.to_string()).unwrap();
            check.arg(format!("{index}.json"));
        }
        Run::of(check, "")
    };
    let posted = calls
        .iter()
        .map(|(request, _)| request.fields()["body"].clone())
        .filter(|body| !body.is_null());
    let documents = Vec::from_iter(posted.chain([rich_text::description()]));
    ["codeBlock", "bulletList", "link", "strong"]
        .iter()
        .for_each(|kind| {
            assert_contains(&json!(documents[..documents.len() - 1]).to_string(), kind);
        });
    validate(&documents).exits(0);
    validate(&[documents[0]
        .to_string()
        .replace("❓ CAF-CLARIFY", "")
        .parse()
        .unwrap()])
    .exits(1);
}
