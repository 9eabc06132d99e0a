//! Where Ruby and Bundler keep their files.

use crate::sys::tools::{Tooling, Tools};

pub struct Ruby;

impl Tooling for Ruby {
    fn tools(&self) -> Tools {
        Tools {
            extensions: &["rb"],
            manifests: &["Gemfile"],
            dependency_files: &["*.gemspec", ".ruby-version"],
            default_places: &[
                ("BUNDLE_USER_HOME", "~/.bundle"),
                ("BUNDLE_USER_CONFIG", "$BUNDLE_USER_HOME/config"),
            ],
            toolchains: &[
                "~/.rbenv",
                "$RBENV_ROOT",
                "~/.rvm",
                "~/.rubies",
                "$GEM_HOME",
                "$GEM_PATH",
                "$RUBYLIB",
                "~/.gem/ruby",
                "$XDG_DATA_HOME/gem/ruby",
            ],
            settings: &["$BUNDLE_USER_CONFIG", "~/.gemrc"],
            install_variables: &["RBENV_VERSION"],
            downloads: &[".bundle/cache"],
            ..Tools::default()
        }
    }
}
