//! Keeps `.caf/` away from formatters and linters, or a task file would fail the repository's own checks.

use anyhow::Result;

use super::writer::Writer;
use crate::judge::languages::Folder;
use crate::sys::config::CONFIG_FILE;

const BIOME: &str = "{ \"root\": false, \"files\": { \"includes\": [\"!**\"] } }\n";
const WHY: &str = "# caf's task files follow no style.\n";

pub fn keep_away(root: &Folder, with_workflows: bool, writer: &mut Writer) -> Result<()> {
    let manifests = regex!(
        r"^(package\.json|pyproject\.toml|[^/]*requirements[^/]*\.txt|\.pre-commit-config\.yaml)$"
    );
    let manifests = root.read_all(|path| manifests.is_match(path));
    let settings = |tool: &str| {
        root.files()
            .find(|path| !path.contains('/') && path.trim_start_matches('.').starts_with(tool))
    };
    let uses = |tool: &str| manifests.contains(tool) || settings(tool).is_some();

    // prettier reads only the ignore file in the folder where it starts. oxfmt reads the same one.
    if uses("prettier") || uses("oxfmt") {
        writer.append(".prettierignore", "/.caf/")?;
        writer.append(".prettierignore", &format!("/{CONFIG_FILE}"))?;
        if with_workflows {
            writer.append(".prettierignore", "/.github/workflows/caf*.yml")?;
        }
    }
    // Unless it is told to, markdownlint-cli enters no hidden folder. markdownlint-cli2 does.
    if uses("markdownlint") {
        writer.create(".caf/.markdownlint.yaml", &format!("{WHY}default: false\n"));
        if regex!(r"markdownlint .*(--dot|-d)\b").is_match(&manifests) {
            writer.append(".markdownlintignore", "/.caf/")?;
        }
    }
    // ruff formats the Python code blocks in Markdown.
    if uses("ruff") {
        writer.create(".caf/ruff.toml", &format!("{WHY}exclude = [\"*\"]\n"));
    }

    let mut edits = Vec::new();
    if let Some(file) = settings("biome.json") {
        // Version 1 has no nested settings.
        match regex!(r#"biomejs\.dev/schemas/1\.|"@biomejs/biome":\s*"\D*1\."#)
            .is_match(&(root.read(file) + &manifests))
        {
            true => edits.push((file, "files.ignore")),
            false => drop(writer.create(".caf/biome.json", BIOME)),
        }
    }
    edits.extend(settings("dprint.json").map(|file| (file, "excludes")));
    let reads_more_than_code =
        |file: &&str| regex!(r"markdown|jsonc|eslint/json|@antfu").is_match(&root.read(file));
    edits.extend(
        settings("eslint.config.")
            .filter(reads_more_than_code)
            .map(|file| (file, "ignores")),
    );
    for (file, key) in edits
        .into_iter()
        .filter(|(file, _)| !root.read(file).contains(".caf"))
    {
        writer.next(format!(
            "add \".caf\" to `{key}` in {file}, or caf's task files will fail that tool"
        ));
    }
    Ok(())
}
