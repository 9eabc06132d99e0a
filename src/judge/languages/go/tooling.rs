//! Where Go keeps its files.

use crate::sys::tools::{Tooling, Tools};

pub struct Go;

impl Tooling for Go {
    fn tools(&self) -> Tools {
        Tools {
            extensions: &["go"],
            manifests: &["go.mod"],
            dependency_files: &["go.sum", "go.work*"],
            search_paths: &["GOPATH", "GOWORK"],
            default_places: &[
                ("GOCACHE", "$XDG_CACHE_HOME/go-build"),
                ("GOPATH", "~/go"),
                ("GOMODCACHE", "$GOPATH/pkg/mod"),
                ("GOBIN", "$GOPATH/bin"),
                ("GOENV", "$XDG_CONFIG_HOME/go/env"),
                ("GOTMPDIR", "~"),
            ],
            fixed_places: &[
                ("GOCACHE", "$GOCACHE"),
                ("GOMODCACHE", "$GOMODCACHE"),
                ("GOENV", "$GOENV"),
            ],
            toolchains: &["$GOROOT", "~/.goenv"],
            settings: &["$GOENV"],
            registry_variables: &["GOPROXY"],
            downloads: &["go/pkg"],
            kept_at_home: &[".cache/go-build"],
            ..Tools::default()
        }
    }
}
