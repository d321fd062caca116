// A shader is given as a source file, as a crate's manifest, or as the folder that holds one. These
// say which it is, and what follows from that.
#pragma once

#include <string>
#include <string_view>

namespace gpuc {

inline constexpr std::string_view kManifestName = "Cargo.toml";

bool is_manifest(std::string_view path);

/// The file that is read first for an input, which for a folder on disk is its manifest.
std::string input_file(const std::string& path);

/// A crate or a `.rs` file is Rust that may be shared with a host, and meets it as rust-gpu does.
bool is_rust(std::string_view input_file);

/// What outputs are named after: a source file's stem, or the name of a crate's folder.
std::string shader_name(std::string_view input_file);

}  // namespace gpuc
