#include "tests/compare/glsl_rows.h"

#include <fmt/format.h>

#include <array>
#include <sstream>

#include "frontend/base/error.h"

namespace gpuc::test {
namespace {

/// In both languages `put` writes a value where `compare` sees it, and `get` makes one up.
constexpr std::string_view kGlslFrame = R"(#version 460
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_ARB_shader_clock : require
#extension GL_ARB_shader_stencil_export : require
#extension GL_ARB_shader_viewport_layer_array : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_fragment_shader_barycentric : require
#extension GL_EXT_fragment_shading_rate : require
#extension GL_EXT_integer_dot_product : enable
#extension GL_EXT_multiview : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_realtime_clock : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
struct Values { mat4 m; mat4x3 r; vec4 w; vec3 u; float x; vec3 v; float y; vec2 uv; ivec2 p;
                uvec2 q; double d; float t; int i; uint n; uint k; };
layout(binding = 0) readonly buffer In { Values values[]; };
layout(binding = 1) buffer Reals { float reals[]; };
layout(binding = 2) buffer Words { uint words[]; };
layout(binding = 3) buffer Data { uint data[]; };
const ivec2 O = ivec2(1, -1);
const ivec2 FOUR[4] = ivec2[](ivec2(1, 0), ivec2(0, 2), ivec2(-1, 1), ivec2(2, -2));
uint at, cursor, made;
void put(float a) { reals[cursor++] = a; }
void put(uint a) { words[cursor++] = a; }
void put(int a) { put(uint(a)); }
void put(bool a) { put(uint(a)); }
void put(uint64_t a) { put(uint(a)); put(uint(a >> 32)); }
void put(int64_t a) { put(uint64_t(a)); }
void put(double a) { put(doubleBitsToUint64(a)); }
void put(uint8_t a) { put(uint(a)); }
void put(int8_t a) { put(int(a)); }
void put(uint16_t a) { put(uint(a)); }
void put(int16_t a) { put(int(a)); }
void put(float16_t a) { put(float(a)); }
void get(out uint a) { a = ++made; }
void get(out int a) { a = int(++made); }
void get(out float a) { a = values[at].x + float(++made); }
)";

constexpr std::string_view kGpuFrame = R"(#![allow(warnings)]
pub struct Values { m: Mat4, r: Mat4x3, w: Vec4, u: Vec3, x: f32, v: Vec3, y: f32, uv: Vec2, p: IVec2,
                    q: UVec2, d: f64, t: f32, i: i32, n: u32, k: u32 }
pub struct Frame<'a> {
    #[spirv(storage_buffer, binding = 0)] values: &'a [Values],
    #[spirv(storage_buffer, binding = 1)] reals: &'a mut [f32],
    #[spirv(storage_buffer, binding = 2)] words: &'a mut [u32],
    #[spirv(storage_buffer, binding = 3)] data: &'a mut [u32],
}
struct Out<'a> { reals: &'a mut [f32], words: &'a mut [u32], cursor: usize, made: u32, x: f32 }
const O: IVec2 = ivec2(1, -1);
const FOUR: [IVec2; 4] = [ivec2(1, 0), ivec2(0, 2), ivec2(-1, 1), ivec2(2, -2)];
trait Put: Copy { fn put(self, o: &mut Out); }
impl Put for f32 { fn put(self, o: &mut Out) { o.reals[o.cursor] = self; o.cursor += 1; } }
impl Put for u32 { fn put(self, o: &mut Out) { o.words[o.cursor] = self; o.cursor += 1; } }
impl Put for i32 { fn put(self, o: &mut Out) { (self as u32).put(o) } }
impl Put for usize { fn put(self, o: &mut Out) { (self as u32).put(o) } }
impl Put for bool { fn put(self, o: &mut Out) { (self as u32).put(o) } }
impl Put for u64 { fn put(self, o: &mut Out) { (self as u32).put(o); ((self >> 32) as u32).put(o) } }
impl Put for i64 { fn put(self, o: &mut Out) { (self as u64).put(o) } }
impl Put for f64 { fn put(self, o: &mut Out) { self.to_bits().put(o) } }
impl Put for u8 { fn put(self, o: &mut Out) { (self as u32).put(o) } }
impl Put for i8 { fn put(self, o: &mut Out) { (self as i32).put(o) } }
impl Put for u16 { fn put(self, o: &mut Out) { (self as u32).put(o) } }
impl Put for i16 { fn put(self, o: &mut Out) { (self as i32).put(o) } }
impl Put for f16 { fn put(self, o: &mut Out) { (self as f32).put(o) } }
impl<T: Put, const N: usize> Put for [T; N] { fn put(self, o: &mut Out) { for a in self { a.put(o); } } }
fn put<T: Put>(a: T, o: &mut Out) { a.put(o) }
trait Get { fn get(&mut self, o: &mut Out); }
impl Get for u32 { fn get(&mut self, o: &mut Out) { o.made += 1; *self = o.made; } }
impl Get for i32 { fn get(&mut self, o: &mut Out) { o.made += 1; *self = o.made as i32; } }
impl Get for f32 { fn get(&mut self, o: &mut Out) { o.made += 1; *self = o.x + o.made as f32; } }
)";

constexpr std::string_view kGlslImages = R"(layout(location = 0) in vec2 uv;
layout(set = 1, binding = 0) uniform sampler2D tex;
layout(set = 1, binding = 1) uniform sampler2DShadow shadow;
layout(set = 1, binding = 2) uniform texture2D image;
layout(set = 1, binding = 3) uniform sampler filtering;
layout(set = 1, binding = 4) uniform sampler2DMS samples;
layout(set = 1, binding = 5, rgba32f) uniform image2D target;
layout(set = 1, binding = 6, rgba32f) uniform image2DMS layered;
layout(set = 1, binding = 7, r32ui) uniform uimage2D counts;
layout(set = 1, binding = 8, r32i) uniform iimage2D depths;
layout(set = 1, binding = 9, r32f) uniform image2D heat;
)";

constexpr std::string_view kGpuImages = R"(uv: Vec2, #[spirv(frag_coord)] pixel: Vec4,
#[spirv(descriptor_set = 1, binding = 0)] tex: &SampledImage<Image2d>,
#[spirv(descriptor_set = 1, binding = 1)] shadow: &SampledImage<Image!(2D, type=f32, sampled, depth)>,
#[spirv(descriptor_set = 1, binding = 2)] image: &Image2d,
#[spirv(descriptor_set = 1, binding = 3)] filtering: &Sampler,
#[spirv(descriptor_set = 1, binding = 4)] samples: &SampledImage<Image!(2D, type=f32, sampled, multisampled)>,
#[spirv(descriptor_set = 1, binding = 5)] target: &Image!(2D, format=rgba32f, sampled=false),
#[spirv(descriptor_set = 1, binding = 6)] layered: &Image!(2D, format=rgba32f, sampled=false, multisampled),
#[spirv(descriptor_set = 1, binding = 7)] counts: &Image!(2D, format=r32ui, sampled=false),
#[spirv(descriptor_set = 1, binding = 8)] depths: &Image!(2D, format=r32i, sampled=false),
#[spirv(descriptor_set = 1, binding = 9)] heat: &Image!(2D, format=r32f, sampled=false),
)";

constexpr std::string_view kGpuOrders = R"(const DEVICE: u32 = Scope::Device as u32;
const WORKGROUP: u32 = Scope::Workgroup as u32;
const BUFFERS: u32 = Semantics::ACQUIRE_RELEASE.union(Semantics::UNIFORM_MEMORY).bits();
const SHARED: u32 = Semantics::ACQUIRE_RELEASE.union(Semantics::WORKGROUP_MEMORY).bits();
const IMAGES: u32 = Semantics::ACQUIRE_RELEASE.union(Semantics::IMAGE_MEMORY).bits();
const ALL: u32 = BUFFERS | SHARED | IMAGES;
)";

/// A stage, and how each language numbers its invocations. The `.gpu` side uses the names that the
/// page gives the built-ins.
struct RowStage {
  std::string_view extension, attribute, glsl_at, gpu_at, options;
};
constexpr RowStage kComputeRows = {"comp", "compute(threads(4, 2))",
                                   "gl_GlobalInvocationID.x + 8 * gl_GlobalInvocationID.y",
                                   "global.x + 8 * global.y", "--groups 2,2"};
constexpr RowStage kVertexRows = {"vert", "vertex", "gl_VertexIndex - gl_BaseVertex",
                                  "vertex - first_vertex", "--vertices 4"};
constexpr RowStage kFragmentRows = {"frag", "fragment",
                                    "uint(gl_FragCoord.x) + 4 * uint(gl_FragCoord.y)",
                                    "pixel.x as u32 + 4 * pixel.y as u32", "--size 4x4"};

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The name that ends at `end`.
std::string name_before(std::string_view text, size_t end) {
  const size_t begin = text.find_last_of(" {", end - 1) + 1;
  return std::string(text.substr(begin, end - begin));
}

/// The parts of one pair, which rows add to.
class TwinWriter {
 public:
  explicit TwinWriter(const RowStage& stage) : stage_(stage) {
    for (int count = 2; count <= 4; ++count) {
      for (const auto& [glsl, gpu] : {std::pair{"", ""},
                                      {"i", "I"},
                                      {"u", "U"},
                                      {"d", "D"},
                                      {"b", "B"},
                                      {"u8", "U8"},
                                      {"i16", "I16"},
                                      {"f16", "F16"},
                                      {"u64", "U64"}}) {
        add_type(fmt::format("{}vec{}", glsl, count), fmt::format("{}Vec{}", gpu, count), count,
                 "xyzw");
      }
      glsl_items += fmt::format(
          "void get(out vec{0} a) {{ for (int j = 0; j < {0}; j++) get(a[j]); }}\n", count);
      gpu_items += fmt::format(
          "impl Get for Vec{0} {{ fn get(&mut self, o: &mut Out) {{ for j in 0..{0} {{ "
          "self[j].get(o); }} }} }}\n",
          count);
    }
    for (int size = 0; size < 9; ++size) {
      const int columns = 2 + size / 3;
      const int rows = 2 + size % 3;
      const std::string shape =
          columns == rows ? std::to_string(rows) : fmt::format("{}x{}", columns, rows);
      add_type("mat" + shape, "Mat" + shape, columns, "");
      add_type("dmat" + shape, "DMat" + shape, columns, "");
    }
    glsl_items +=
        "void put(float a[4]) { for (int j = 0; j < 4; j++) put(a[j]); }\n"
        "void put(vec2 a[2][3]) { for (int j = 0; j < 6; j++) put(a[j / 3][j % 3]); }\n";
  }

  void put(std::string_view glsl, std::string_view gpu) {
    glsl_body += fmt::format("put({});\n", glsl);
    gpu_body += fmt::format("put({}, o);\n", gpu);
  }

  RowTwins finish() const {
    const std::string_view size =
        stage_.extension == "comp" ? "layout(local_size_x = 4, local_size_y = 2) in;\n" : "";
    return {std::string(stage_.extension),
            fmt::format("{}{}{}void main() {{\nat = uint({}); cursor = 512 * at; made = 0;\n{}}}\n",
                        kGlslFrame, size, glsl_items, stage_.glsl_at, glsl_body),
            fmt::format(
                "{}{}#[spirv({})] pub fn main(\n{}#[spirv(descriptor_set = 0)] frame: Frame) {{\n"
                "let Frame {{ values, reals, words, data }} = frame;\nlet at = ({}) as usize;\n"
                "let o = &mut Out {{ reals, words, cursor: 512 * at, made: 0, x: values[at].x "
                "}};\n{}}}\n",
                kGpuFrame, gpu_items, stage_.attribute, gpu_parameters, stage_.gpu_at, gpu_body),
            std::string(stage_.options)};
  }

  std::string glsl_items, gpu_items, gpu_parameters, glsl_body, gpu_body;

 private:
  /// A type without names for its parts is indexed.
  void add_type(const std::string& glsl, const std::string& gpu, int parts,
                std::string_view names) {
    std::string puts;
    for (int i = 0; i < parts; ++i) {
      puts += names.empty() ? fmt::format("self[{}].put(o); ", i)
                            : fmt::format("self.{}.put(o); ", names[i]);
    }
    glsl_items +=
        fmt::format("void put({} a) {{ for (int j = 0; j < {}; j++) put(a[j]); }}\n", glsl, parts);
    gpu_items +=
        fmt::format("impl Put for {} {{ fn put(self, o: &mut Out) {{ {}}} }}\n", gpu, puts);
  }

  RowStage stage_;
};

template <class Each>
void for_each_spelling(const GlslSection& section, Each each) {
  for (const GlslRow& row : section.rows) {
    if (row.glsl.size() != row.gpu.size())
      throw Failure("the row does not pair up: " + row.glsl[0]);
    for (size_t i = 0; i < row.glsl.size(); ++i) each(row.glsl[i], row.gpu[i]);
  }
}

TwinWriter compute_writer() {
  TwinWriter twins(kComputeRows);
  twins.gpu_parameters = "#[spirv(global_invocation_id)] global: UVec3,\n";
  return twins;
}

/// Each type is read from the second element of a buffer, so its stride counts too.
RowTwins type_twins(const GlslSection& section) {
  TwinWriter twins = compute_writer();
  int binding = 0;
  for_each_spelling(section, [&](const std::string& glsl, const std::string& gpu) {
    twins.glsl_items += fmt::format(
        "layout(set = 1, binding = {0}) readonly buffer T{0} {{ {1} t{0}[2]; }};\n", binding, glsl);
    twins.gpu_parameters += fmt::format(
        "#[spirv(storage_buffer, descriptor_set = 1, binding = {0})] t{0}: &[{1}; 2],\n", binding,
        gpu);
    const std::string element = fmt::format("t{}[1]", binding++);
    twins.put(element, element);
  });
  return twins.finish();
}

RowTwins image_type_twins(const GlslSection& section) {
  TwinWriter twins = compute_writer();
  int binding = 0;
  for_each_spelling(section, [&](const std::string& glsl, const std::string& gpu) {
    twins.glsl_items +=
        fmt::format("layout(set = 1, binding = {0}) uniform {1} t{0};\n", binding, glsl);
    twins.gpu_parameters +=
        fmt::format("#[spirv(descriptor_set = 1, binding = {0})] t{0}: &{1},\n", binding, gpu);
    const std::string_view form = has_text(glsl, "image") ? "imageSize(t{})"
                                  : has_text(glsl, "MS") || has_text(glsl, "Buffer")
                                      ? "textureSize(t{})"
                                      : "textureSize(t{}, 0)";
    twins.put(fmt::format(fmt::runtime(form), binding), fmt::format("t{}.query_size()", binding));
    ++binding;
  });
  return twins.finish();
}

std::vector<RowTwins> entry_twins(const GlslSection& section) {
  std::vector<RowTwins> all;
  for_each_spelling(section, [&](const std::string& glsl, const std::string& gpu) {
    const bool is_vertex = glsl == "void main()";
    const auto [stage, glsl_body, parameter, gpu_body] =
        has_text(glsl, "local_size")
            ? std::array{"comp", "data = gl_WorkGroupSize.y;",
                         "storage_buffer, descriptor_set = 0, binding = 0)] a: &mut u32, "
                         "#[spirv(workgroup_size)] size: UVec3",
                         "size.y"}
        : is_vertex
            ? std::array{"vert", "gl_Position = vec4(1);", "position)] a: &mut Vec4", "Vec4::ONE"}
            : std::array{"frag", "gl_FragDepth = 0.25;", "frag_depth)] a: &mut f32", "0.25"};
    all.push_back(
        {stage,
         fmt::format("#version 460\nlayout(binding = 0) buffer Data {{ uint data; }};\n{}\nvoid "
                     "main() {{ {} }}\n",
                     is_vertex ? "" : glsl, glsl_body),
         fmt::format("{} pub fn main(#[spirv({}) {{ *a = {}; }}\n", gpu, parameter, gpu_body),
         "--allow data_race"});
  });
  return all;
}

/// The `.gpu` cell may have a struct, has a parameter, and may have the way to read that. An input
/// is put and an output made up; of a block its last member, and of an array its last element.
void add_declaration(TwinWriter& twins, const GlslRow& row) {
  const std::string& glsl = row.glsl.at(0);
  const bool has_struct = row.gpu.at(0).starts_with("struct");
  const std::string& parameter = row.gpu.at(has_struct ? 1 : 0);
  const size_t colon = parameter.find(": ");
  const std::string name = name_before(parameter, colon);
  const std::string type = parameter.substr(colon + 2);
  const bool is_built_in = glsl.starts_with("gl_");
  if (!is_built_in) twins.glsl_items += glsl + "\n";
  if (has_struct) twins.gpu_items += row.gpu[0] + "\n";
  twins.gpu_parameters += parameter + ",\n";

  const bool is_shared =
      has_text(parameter, "storage_buffer") || has_text(parameter, "(workgroup)");
  std::string part;
  if (const size_t end = glsl.find("; } "); end != std::string::npos) {
    part = (glsl.ends_with("];") ? "[1]." : ".") + name_before(glsl, end);
  } else if (type.ends_with("]")) {
    part = is_shared ? "[at]" : fmt::format("[{}]", std::stoi(type.substr(type.rfind(' '))) - 1);
  }
  std::string glsl_use = (is_built_in ? glsl : name) + part;
  if (has_text(glsl, "subpassInput")) glsl_use = "subpassLoad(" + name + ")";
  const std::string gpu_use = &row.gpu.back() != &parameter           ? row.gpu.back()
                              : part.empty() && type.starts_with("&") ? "(*" + name + ")"
                                                                      : name + part;
  if (type.starts_with("&mut")) {
    twins.glsl_body += fmt::format("get({});\n", glsl_use);
    twins.gpu_body += fmt::format("{}.get(o);\n", gpu_use);
  }
  if (is_shared || !type.starts_with("&mut")) twins.put(glsl_use, gpu_use);
}

RowTwins declaration_twins(const GlslSection& section, const RowStage& stage) {
  TwinWriter twins(stage);
  for (const GlslRow& row : section.rows) add_declaration(twins, row);
  return twins.finish();
}

/// Each row starts from the same variables. After a statement, those that it may change are put.
RowTwins code_twins(const GlslSection& section, bool is_fragment) {
  TwinWriter twins = is_fragment ? TwinWriter(kFragmentRows) : compute_writer();
  twins.glsl_body =
      "Values a = values[at]; mat4 m = a.m; mat4x3 r = a.r; vec3 u = a.u, v = a.v;\n"
      "uvec2 q = a.q; double d = a.d; float x = a.x;\n";
  twins.gpu_body =
      "let a = &values[at]; let (m, r, u, v, q, d, x) = (a.m, a.r, a.u, a.v, a.q, a.d, a.x);\n";
  if (is_fragment) {
    twins.glsl_items += kGlslImages;
    twins.gpu_parameters = kGpuImages;
    twins.glsl_body += "ivec2 p = ivec2(gl_FragCoord.xy);\n";
    twins.gpu_body += "let p = pixel.xy().as_ivec2();\n";
  } else {
    twins.glsl_body += "ivec2 p = a.p; vec2 uv = a.uv;\n";
    twins.gpu_body += "let (p, uv) = (a.p, a.uv);\n";
  }
  for_each_spelling(section, [&](const std::string& glsl, const std::string& gpu) {
    twins.glsl_body +=
        "{ vec4 w = a.w; float y = a.y, t = a.t; int i = a.i; uint n = a.n, k = a.k % 8; bool c = "
        "a.u.x < a.v.y;\n";
    twins.gpu_body +=
        "{ let (mut w, mut y, mut t, mut i, mut n, mut k, mut c) = (a.w, a.y, a.t, a.i, a.n, a.k % "
        "8, a.u.x < a.v.y);\n";
    if (glsl.ends_with(";") || glsl.ends_with("}")) {
      twins.glsl_body += glsl + " put(w); put(y); put(t); put(i); put(n); put(k);\n";
      twins.gpu_body += gpu + " put(w, o); put([y, t], o); put(i, o); put([n, k], o);\n";
    } else {
      twins.put(glsl, gpu);
    }
    twins.glsl_body += "}\n";
    twins.gpu_body += "}\n";
  });
  return twins.finish();
}

RowTwins barrier_twins(const GlslSection& section) {
  RowTwins twins{"comp",
                 "#version 460\n#extension GL_KHR_shader_subgroup_basic : require\nvoid main() {\n",
                 std::string(kGpuOrders) + "#[spirv(compute(threads(1)))] pub fn main() {\n", ""};
  for_each_spelling(section, [&](const std::string& glsl, const std::string& gpu) {
    twins.glsl += glsl + "\n";
    twins.gpu += gpu + "\n";
  });
  twins.glsl += "}\n";
  twins.gpu += "}\n";
  return twins;
}

/// Each row is a statement, and `k` is written out after it.
RowTwins address_twins(const GlslSection& section) {
  RowTwins twins{"comp", R"(#version 460
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Node { uint key; uint value; };
layout(buffer_reference, buffer_reference_align = 4) buffer List { uint items[]; };
layout(push_constant) uniform Push { Node node; List list; };
layout(binding = 0) buffer Data { uint data[]; };
void main() { const uint n = 4; uint k = data[0];
)",
                 R"(pub struct Node { key: u32, value: u32 }
pub struct Push { node: DevicePtr<Node>, list: DevicePtr<[u32]> }
#[spirv(compute(threads(1)))]
pub fn main(#[spirv(push_constant)] push: &Push,
            #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32]) {
let (node, list, n, mut k) = (push.node, push.list, 4u32, data[0]);
)",
                 "--groups 1"};
  int at = 0;
  for_each_spelling(section, [&](const std::string& glsl, const std::string& gpu) {
    twins.glsl += fmt::format("{} data[{}] = k;\n", glsl, at);
    twins.gpu += fmt::format("{} data[{}] = k;\n", gpu, at++);
  });
  twins.glsl += "}\n";
  twins.gpu += "}\n";
  return twins;
}

/// Each row is a statement, and `c` is written out after it.
RowTwins matrix_twins(const GlslSection& section) {
  RowTwins twins{"comp", R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#define Sums coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
#define Factor(use) coopmat<float16_t, gl_ScopeSubgroup, 8, 8, use>
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Source { float source[256]; };
layout(binding = 1) buffer Target { float target[64]; };
layout(binding = 2) buffer Steps { float steps[1024]; };
void main() {
Factor(gl_MatrixUseA) a = Factor(gl_MatrixUseA)(2.0);
Factor(gl_MatrixUseB) b = Factor(gl_MatrixUseB)(3.0);
Sums c;
)",
                 R"(type Sums = CooperativeMatrix<f32, MATRIX_ACCUMULATOR, 8, 8>;
#[spirv(compute(threads(8)))]
pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] source: &[f32; 256],
            #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] target: &mut [f32; 64],
            #[spirv(storage_buffer, descriptor_set = 0, binding = 2)] steps: &mut [f32; 1024]) {
let a = CooperativeMatrix::<f16, MATRIX_A, 8, 8>::splat(2.0);
let b = CooperativeMatrix::<f16, MATRIX_B, 8, 8>::splat(3.0);
let mut c;
)",
                 "--groups 1 --subgroup-size 8"};
  int at = 0;
  for_each_spelling(section, [&](const std::string& glsl, const std::string& gpu) {
    twins.glsl += fmt::format("{} coopMatStore(c, steps, {}, 8, 0);\n", glsl, at);
    twins.gpu += fmt::format("{} c.store(&mut steps[{}..], ROW_MAJOR, 8);\n", gpu, at);
    at += 64;
  });
  twins.glsl += "}\n";
  twins.gpu += "}\n";
  return twins;
}

std::vector<std::string> code_in(const std::string& cell) {
  std::istringstream text(cell);
  std::vector<std::string> pieces;
  for (std::string prose, code; std::getline(text, prose, '`') && std::getline(text, code, '`');) {
    std::erase(code, '\\');
    pieces.push_back(code);
  }
  return pieces;
}

}  // namespace

std::vector<GlslSection> read_glsl_sections(const std::string& page) {
  std::vector<GlslSection> sections;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("## ")) sections.push_back({line.substr(3), {}});
    if (!line.starts_with("| ") || line.starts_with("| GLSL")) continue;
    const size_t second = line.find(" | ") + 2;
    sections.back().rows.push_back(
        {code_in(line.substr(0, second)),
         code_in(line.substr(second, line.find(" |", second) - second))});
  }
  return sections;
}

std::vector<RowTwins> twins_of(const GlslSection& section) {
  const std::string& title = section.title;
  if (title == "Types") return {type_twins(section)};
  if (title == "Image types") return {image_type_twins(section)};
  if (title == "Entry points") return entry_twins(section);
  if (title.ends_with("compute shaders")) return {declaration_twins(section, kComputeRows)};
  if (title == "Vertex shaders") return {declaration_twins(section, kVertexRows)};
  if (title == "Fragment shaders") return {declaration_twins(section, kFragmentRows)};
  if (title == "Device addresses") return {address_twins(section)};
  if (title == "Cooperative matrices") return {matrix_twins(section)};
  if (title == "Barriers") return {barrier_twins(section)};
  return {code_twins(section,
                     title == "Sampling" || title == "Storage images" || title == "Fragments")};
}

}  // namespace gpuc::test
