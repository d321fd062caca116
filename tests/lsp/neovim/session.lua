-- Edits a shader in Neovim, whose own client does the talking and converts the positions.
-- .ci/editor runs it. It quits with status 0 only if every step holds.

local PATIENCE_MS = 30000
local EXIT_ROW = 10

local SHADER = {
  "mod keys;",
  "#[spirv(compute(threads(8)))]",
  "pub fn main(",
  "    #[spirv(global_invocation_id)] id: UVec3,",
  "    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],",
  ") {",
  "    /* größe 😀 */ let key = keys::of(id.x);",
  "    loop {",
  "        if subgroup_broadcast_first(key) == key {",
  "            /* größe 😀 */ data[0] = subgroup_i_add(1u32);",
  "            break;",
  "        }",
  "    }",
  "}",
}

---@param what string
---@param holds fun(): boolean
local function await(what, holds)
  assert(vim.wait(PATIENCE_MS, holds, 10), "no " .. what)
end

---@param count integer
---@return vim.Diagnostic[]
local function await_diagnostics(count)
  await(count .. " diagnostics", function() return #vim.diagnostic.get(0) == count end)
  return vim.diagnostic.get(0)
end

--- Puts the cursor where the text first stands.
---@param text string
local function go_to(text)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search("\\V" .. text, "c") > 0, text)
end

---@return string
local function text_from_cursor()
  return vim.api.nvim_get_current_line():sub(vim.api.nvim_win_get_cursor(0)[2] + 1)
end

--- Asks about the cursor's place.
---@param method string
---@return table
local function ask(method)
  local here = vim.lsp.util.make_position_params(0, "utf-16")
  local replies = vim.lsp.buf_request_sync(0, "textDocument/" .. method, {
    textDocument = here.textDocument,
    position = here.position,
    range = { start = here.position, ["end"] = here.position },
    context = { diagnostics = {} },
  }, PATIENCE_MS)
  local _, reply = next(replies or {})
  return assert(reply and reply.result, "no answer to " .. method)
end

local function open_shader_with_crlf()
  local folder = vim.fn.tempname() .. " é"
  vim.fn.mkdir(folder)
  vim.fn.writefile({ "/* 😀 */ pub fn of(n: u32) -> u32 { n / 2 }" }, folder .. "/keys.gpu")
  vim.fn.writefile(vim.tbl_map(function(line) return line .. "\r" end, SHADER), folder .. "/main.gpu")
  vim.cmd("edit " .. vim.fn.fnameescape(folder .. "/main.gpu"))
end

local function mend_early_exit()
  local fault = await_diagnostics(1)[1]
  assert(fault.code == "subgroup_op_in_early_exit", fault.code)
  assert(SHADER[EXIT_ROW]:sub(fault.col + 1, fault.end_col) == "subgroup_i_add(1u32)")
  go_to("subgroup_i_add")
  vim.lsp.util.apply_workspace_edit(ask("codeAction")[1].edit, "utf-16")
  await_diagnostics(0)
  go_to("#[spirv(maximal")
  assert(vim.api.nvim_get_current_line() == "    #[spirv(maximal_reconvergence)]")
end

local function look_around()
  go_to("key =")
  local hover = ask("hover").contents.value
  assert(hover:find("let key: u32") and hover:find("Varies"), hover)
  assert(#ask("documentSymbol") == 2)
  if not vim.lsp.inlay_hint then return end
  await("inlay hint", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) == 1 end)
  local label = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label
  assert(label == "LoopMerge (unroll: default, maximal_reconvergence)")
end

local function complete_while_typing()
  go_to("let key")
  vim.cmd("normal! o/* 😀 */ let half = id.;")
  await("syntax error", function() return #vim.diagnostic.get(0) > 0 end)
  local labels = vim.tbl_map(function(item) return item.label end, ask("completion"))
  assert(vim.tbl_contains(labels, "z") and vim.tbl_contains(labels, "max_element"))
  vim.cmd("normal! dd")
  await_diagnostics(0)
end

---@param name string
---@param file string
local function visit_definition(name, file)
  local shader = vim.api.nvim_get_current_buf()
  go_to(name)
  vim.lsp.buf.definition()
  await("jump to " .. name, function() return vim.api.nvim_get_current_buf() ~= shader end)
  assert(vim.endswith(vim.api.nvim_buf_get_name(0), file), vim.api.nvim_buf_get_name(0))
  assert(vim.startswith(text_from_cursor(), name), text_from_cursor())
  vim.api.nvim_set_current_buf(shader)
end

local function run()
  open_shader_with_crlf()
  mend_early_exit()
  assert(vim.bo.syntax == "rust" and vim.bo.fileformat == "dos")
  look_around()
  complete_while_typing()
  visit_definition("of(", "keys.gpu")
  visit_definition("subgroup_i_add", "subgroup.gpu")
end

local is_done, fault = xpcall(run, debug.traceback)
io.stdout:write(is_done and "ok" or fault, "\n")
vim.cmd(is_done and "qall!" or "cquit")
