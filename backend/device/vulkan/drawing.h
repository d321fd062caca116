// The two ways to run a shader that draws: with its vertices captured, and into offscreen pixels.
#pragma once

#include "backend/device/job/job.h"
#include "backend/device/vulkan/pipeline.h"

namespace gpuc::vulkan {

/// Gives the outputs of each of the job's vertices.
run::Outputs capture_vertices(const Context& context, const Shader& vertex, const run::Job& job);

/// Draws triangles, and gives the fragment shader's outputs for each of the job's pixels.
run::Outputs rasterise(const Context& context, const Shader& vertex, const Shader& fragment,
                       const run::Job& job, uint32_t vertex_count, bool depth_test);

}  // namespace gpuc::vulkan
