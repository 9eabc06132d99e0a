//! The files of C, C++ and CMake.

use crate::sys::tools::{Tooling, Tools};

pub struct C;

impl Tooling for C {
    fn tools(&self) -> Tools {
        Tools {
            extensions: &["c", "h", "cc", "cpp", "cxx", "hh", "hpp"],
            manifests: &["CMakeLists.txt"],
            dependency_files: &["CMakePresets.json", "vcpkg.json", "conanfile.txt"],
            toolchains: &["$CMAKE_PREFIX_PATH", "$VCPKG_ROOT"],
            install_variables: &["CC", "CXX", "CFLAGS", "CXXFLAGS", "CMAKE_GENERATOR"],
            ..Tools::default()
        }
    }
}
