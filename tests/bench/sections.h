// The parts of the benchmark. Each prints Markdown tables, and throws if what it compares turns out
// not to be alike. A missed target is only marked.
#pragma once

#include <string>
#include <vector>

#include "tests/bench/measure.h"

namespace gpuc::bench {

// compilers.cpp
void bench_compile();
void bench_floors();
void bench_scaling();
void bench_batch();
// against_rustc.cpp
void bench_crate();
// refusals.cpp
void bench_refusals();
// code.cpp
void bench_amd();
void bench_run_time();
void bench_portable();
void bench_simulator();

/// The program that `--released` names, which gets a column of its own. It is empty if none does.
std::string& released_program();
/// The same command of that program.
CommandLine as_released(CommandLine command);

/// Each compiles for Vulkan 1.2.
CommandLine gpuc_command(const std::string& input, const std::string& output,
                         const CommandLine& options = {});
CommandLine glslang_command(const std::string& input, const std::string& output);
CommandLine glslc_command(const std::string& input, const std::string& output,
                          const CommandLine& options = {});

void print_head(const std::vector<std::string>& columns);
void print_row(const std::vector<std::string>& cells);
std::string milliseconds(double seconds);
std::string mebibytes(double amount);
std::string times(double ratio);
/// These put a figure in bold if it misses its target.
std::string marked(const std::string& figure, bool is_met);
std::string at_least(double ratio, double target);
std::string at_most(double ratio, double target);

/// These score `gpuc compare` on the shaders of some files and folders, or else of `examples`.
int bench_planted(size_t changes_each, const std::vector<std::string>& paths);
int bench_itself(const std::vector<std::string>& paths);

}  // namespace gpuc::bench
