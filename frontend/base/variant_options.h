// One source builds into many shaders. These options, which are Cargo's, rustc's and glslc's, say
// which of them is wanted.
#pragma once

#include <string>
#include <vector>

namespace gpuc {

/// Each string is as it follows its flag on the command line.
struct VariantOptions {
  /// `--features`: names with commas or spaces between them.
  std::vector<std::string> features;
  bool no_default_features = false;
  /// `--extern NAME=PATH`.
  std::vector<std::string> externs;
  /// `--cfg NAME[=VALUE]`.
  std::vector<std::string> cfgs;
  /// `-D NAME[=VALUE]`.
  std::vector<std::string> defines;
  /// A `-D` may be meant for another input alone, such as a GLSL twin, and need name nothing here.
  bool shares_defines = false;
  /// As under `cargo test`: the root crate has `cfg(test)`, and each has `debug_assertions`.
  bool with_tests = false;
};

}  // namespace gpuc
