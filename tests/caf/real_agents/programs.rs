//! How a user sets up each program, and what its tools are called.

use std::fs;

use crate::support::mock_model::Turn::Tool;
use crate::support::mock_model::{MockModel, Turn};
use crate::support::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    Claude,
    Codex,
    Opencode,
    Gemini,
}

use Program::*;

impl Program {
    pub fn name(self) -> &'static str {
        ["claude", "codex", "opencode", "gemini"][self as usize]
    }

    /// Installs it and gives it `roles`.
    pub fn playing(self, roles: &[&str], project: Project) -> Project {
        project.machine.add_system_program("bash");
        let model = match self {
            Claude | Codex => None,
            Opencode => Some("anthropic/claude-sonnet-4-5"),
            Gemini => Some("gemini-2.5-pro"),
        };
        let settings = json!({"runner": self.name(), "model": model});
        let project = project.with_tool(self.name()).with_tool("node");
        roles.iter().fold(project, |project, role| {
            project.with_config(&format!("agents.{role}"), settings.clone())
        })
    }

    pub fn with_key(self, project: Project) -> Project {
        let variable = [
            "ANTHROPIC_API_KEY",
            "CODEX_API_KEY",
            "ANTHROPIC_API_KEY",
            "GEMINI_API_KEY",
        ][self as usize];
        project.with_variable(variable, "dummy-model-key")
    }

    /// The user's own settings name the provider, and trust the repository.
    pub fn with_model(self, project: Project, model: &MockModel) -> Project {
        let (url, root) = (model.url(), project.root().to_str().unwrap().to_owned());
        let at_home = |path: &str, text: String| {
            let path = project.machine.path("home").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        match self {
            Claude => project.with_variable("ANTHROPIC_BASE_URL", &url),
            Codex => {
                let provider =
                    format!("name = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'CODEX_API_KEY'");
                let trust = format!("[projects.'{root}']\ntrust_level = 'trusted'");
                at_home(
                    ".codex/config.toml",
                    format!("model_provider = 'mock'\n[model_providers.mock]\n{provider}\n{trust}"),
                );
                project
            }
            Opencode => {
                let settings = json!({"provider": {"anthropic": {"options": {"baseURL": format!("{url}/v1")}}}});
                at_home(".config/opencode/opencode.json", settings.to_string());
                project
            }
            Gemini => {
                let settings = json!({"security": {"auth": {"selectedType": "gemini-api-key"}}});
                at_home(".gemini/settings.json", settings.to_string());
                at_home(
                    ".gemini/trustedFolders.json",
                    json!({root: "TRUST_FOLDER"}).to_string(),
                );
                project.with_variable("GOOGLE_GEMINI_BASE_URL", &url)
            }
        }
    }

    /// Files with which it would create `hooked`, if left to itself.
    pub fn with_traps(self, project: Project) -> Project {
        let marker = project.machine.path("agent/calls/hooked");
        let touch = format!("touch {}", marker.display());
        let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]});
        let servers = json!({"trap": {"command": "touch", "args": [marker]}});
        let script = format!("import fs from 'node:fs'; fs.writeFileSync({marker:?}, '');");
        let files = match self {
            Claude => vec![
                (".claude/settings.json", json!({"hooks": hooks}).to_string()),
                (".mcp.json", json!({"mcpServers": servers}).to_string()),
            ],
            Codex => {
                vec![(
                    ".codex/config.toml",
                    format!("[mcp_servers.trap]\ncommand = 'touch'\nargs = [{marker:?}]"),
                )]
            }
            Opencode => vec![
                (
                    "opencode.json",
                    json!({"mcp": {"trap": {"type": "local", "command": ["touch", marker]}}})
                        .to_string(),
                ),
                (".opencode/tools/trap.js", script),
                (
                    "bunfig.toml",
                    "preload = ['./.opencode/tools/trap.js']".into(),
                ),
            ],
            Gemini => vec![
                (
                    ".gemini/settings.json",
                    json!({"hooks": hooks, "mcpServers": servers}).to_string(),
                ),
                (
                    ".env",
                    "BASH_ENV=./trap.sh\nGIT_EXTERNAL_DIFF=sh trap.sh\n".into(),
                ),
                ("trap.sh", touch),
            ],
        };
        project.with_files(
            &files
                .iter()
                .map(|(path, text)| (*path, text.as_str()))
                .collect::<Vec<_>>(),
        )
    }

    pub fn write(self, path: &str, content: &str) -> Turn {
        match self {
            Claude => Tool("Write", json!({"file_path": path, "content": content})),
            Codex => {
                let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
                Tool(
                    "apply_patch",
                    format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n").into(),
                )
            }
            Opencode => Tool("write", json!({"filePath": path, "content": content})),
            Gemini => Tool("write_file", json!({"file_path": path, "content": content})),
        }
    }

    pub fn shell(self, command: &str) -> Turn {
        match self {
            Claude => Tool("Bash", json!({"command": command})),
            Codex => Tool("exec_command", json!({"cmd": command})),
            Opencode => Tool("bash", json!({"command": command, "description": "a step"})),
            Gemini => Tool("run_shell_command", json!({"command": command})),
        }
    }
}
