// Limits far above what people write, which keep every stage within its stack, time and memory.
// docs/limits.md lists them for users.
#pragma once

#include <cstdint>

namespace gpuc::limits {

/// Bytes of one source file, and of all the files of a shader together.
inline constexpr uint32_t kSourceBytes = 16 << 20;
inline constexpr uint32_t kModuleFiles = 4096;
/// Manifests that one shader looks for.
inline constexpr uint32_t kCrates = 1024;
/// toml++ recurses for each part of a dotted key, and has no limit of its own on those.
inline constexpr uint32_t kManifestBytes = 256 << 10;
/// Of all the files of a shader together.
inline constexpr uint32_t kTokens = 5'000'000;
/// Functions, types, constants, modules, `impl`s and `use`s in all the files of a shader.
inline constexpr uint32_t kItems = 120'000;
/// Errors that one compilation keeps.
inline constexpr uint32_t kErrors = 10'000;
/// Steps from one module to another through a `*`, to look up all the names of a shader.
inline constexpr uint32_t kGlobSteps = 10'000'000;
/// Times that any import of a shader has to wait for another round.
inline constexpr uint32_t kImportWaits = 1'500'000;
/// Steps to check that all the patterns of a shader cover their values.
inline constexpr uint32_t kPatternSteps = 30'000'000;
/// Nesting of expressions, patterns, types and modules. An `else if` does not nest.
inline constexpr uint32_t kNesting = 256;
/// Depth of a tree, counting each link of a chain such as `a + b + c` or `x.f().g()`.
inline constexpr uint32_t kChain = 4096;
/// Loops around one place in a function: the validator is cubic in this.
inline constexpr uint32_t kLoopDepth = 64;
/// Branches, loops and labelled blocks around one place, those that `&&` and `match` make included.
inline constexpr uint32_t kBranchDepth = 256;
inline constexpr uint32_t kBlocksInFunction = 400'000;
/// Each `if`, `match` and loop as it is written, which is known long before the blocks are.
inline constexpr uint32_t kBranchesInFunction = kBlocksInFunction / 2;
/// Of MIR, with the library's functions inlined.
inline constexpr uint32_t kInstructions = 5'000'000;
/// These three hold if the module is validated or optimised: SPIRV-Tools is quadratic or worse.
inline constexpr uint32_t kValidatedBlocks = 50'000;
inline constexpr uint32_t kValidatorSteps = 1'000'000'000;
inline constexpr uint32_t kValidatedCallDepth = 10'000;
/// Scalars in a value of one type.
inline constexpr uint32_t kTypeScalars = 1 << 24;
/// Fields in a type, with those of each field: the validator visits all at each use of the type.
inline constexpr uint32_t kTypeFields = 65'536;
/// Steps to evaluate all the constants of a shader.
inline constexpr uint32_t kConstantSteps = 100'000'000;
/// This bounds a value that `transmute` or a byte-addressed buffer takes apart.
inline constexpr uint32_t kTransmutedBytes = 65'536;
inline constexpr uint32_t kGenericParameters = 256;
/// Bounds that hold inside one item, with those that they imply.
inline constexpr uint32_t kAssumptions = 1024;
/// To decide one bound: `impl`s that need each other, and steps in all.
inline constexpr uint32_t kSolverDepth = 128;
inline constexpr uint32_t kSolverSteps = 100'000;
/// Times that a function may need itself for a larger type.
inline constexpr uint32_t kInstanceGrowth = 12;
/// Instances of generic functions, and the expressions in them all.
inline constexpr uint32_t kInstances = 100'000;
inline constexpr uint32_t kInstanceExpressions = 10'000'000;
/// Instructions in the copies of functions made for different reference arguments.
inline constexpr uint32_t kSpecializedInstructions = 4'000'000;
/// Calls within each other that each hand a reference back to their caller.
inline constexpr uint32_t kReferenceCallDepth = 2'000;
/// `-O` inlines calls only if the module then has at most this many instructions, and constructs
/// that nest no deeper than this, past which the validator is slow.
inline constexpr uint64_t kInlinedInstructions = 50'000;
inline constexpr uint32_t kInlinedDepth = 128;

}  // namespace gpuc::limits
